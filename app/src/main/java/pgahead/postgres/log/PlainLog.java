package pgahead.postgres.log;

import com.google.common.base.Strings;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.log.LoggedStatement.End;

/**
 * The {@code stderr} format, with any {@code log_line_prefix}. A line that begins with a tab continues the one before. Nothing
 * marks where an entry ends, so one is damaged by any line after it that could be its own and is not in that form.
 */
final class PlainLog implements LogFormat {
    /** A message, with the prefix of its first line. */
    static final class Entry {
        final String prefix;
        final StringBuilder message = new StringBuilder();
        final StringBuilder detail = new StringBuilder();
        boolean whole = true;
        End end = End.IMPLIED;

        Entry(String prefix) {
            this.prefix = prefix;
        }
    }

    /** Other sessions' lines may come between a statement and its parameters. */
    private static final int WAITING_ENTRIES = 32;

    private static final Pattern DIGITS = Pattern.compile("\\d{1,18}");
    /** Of a syslog whose header is of no known form. */
    private static final Pattern FURTHER_CHUNK = Pattern.compile("\\[(\\d{1,18})-(?!1])\\d{1,9}] ");
    /** What shippers of logs put for a line's end and the tab after it. */
    private static final Pattern FOLDED_LINE_END = Pattern.compile("\t|#01[12]|\\\\n|\\\\01[12]|\\^[IJ]| {8}");

    private final Consumer<Entry> sink;
    private final LogTally tally;
    private final ArrayDeque<Entry> waiting = new ArrayDeque<>();
    private @Nullable Entry continued;
    private boolean inDetail;
    private boolean begun;
    private boolean beganInEntry;

    /** The sink gets damaged entries too. */
    PlainLog(Consumer<Entry> sink, LogTally tally) {
        this.sink = sink;
        this.tally = tally;
    }

    @Override
    public void take(String line, boolean whole) {
        Optional<Severity> severity = line.startsWith("\t") ? Optional.empty() : Severity.in(line);
        beganInEntry |= !begun && severity.isEmpty();
        begun = true;
        if (line.startsWith("\t")) {
            append("\n" + line.substring(1), whole);
        } else if (severity.isPresent()) {
            takeFirstLine(line, severity.get(), whole);
        } else if (!line.isBlank()) {
            takeStray(line);
        }
    }

    @Override
    public void finish() {
        if (continued != null && !inDetail) {
            continued.end = End.UNKNOWN;
        }
        flush();
    }

    /** Whether the first line was the rest of an entry, whose start may end another file. */
    boolean beganInEntry() {
        return beganInEntry;
    }

    /** Passes on all that waits, for when no further line can belong to it. */
    void flush() {
        while (!waiting.isEmpty()) {
            deliver(waiting.removeFirst());
        }
        continued = null;
    }

    private void takeFirstLine(String line, Severity severity, boolean whole) {
        String prefix = line.substring(0, severity.start());
        if (continued != null
                && (!severity.isEnglish() || (mayBeSql(prefix) && !mayBeSql(continued.prefix)))
                && LogMessages.holdsStatement(continued.message)) {
            damageContinued();
        }
        inDetail = severity.word().equals("DETAIL");
        continued = inDetail ? ownerOf(prefix) : null;
        if (!severity.isOfField()) {
            continued = new Entry(prefix);
            // An open quote means that the line is a field of JSON or CSV, with escapes of its own.
            continued.whole = prefix.indexOf('"') < 0
                    || prefix.chars().filter(next -> next == '"').count() % 2 == 0;
            waiting.addLast(continued);
            if (waiting.size() > WAITING_ENTRIES) {
                deliver(waiting.removeFirst());
            }
        }
        String text = line.substring(severity.textStart());
        // With log_error_verbosity = verbose, the SQLSTATE comes first.
        append(text.startsWith("00000: ") ? text.substring("00000: ".length()) : text, whole);
    }

    /** A line of a statement may have a severity's word in a string or a comment. */
    private static boolean mayBeSql(String prefix) {
        return prefix.contains("'") || prefix.contains("-- ") || prefix.contains("/*") || prefix.contains("$$");
    }

    /** It has lost its tab, or has a prefix of another program's, or is the rest of a line that another session broke into. */
    private void takeStray(String line) {
        tally.strayLines++;
        damageContinued();
        continued = null;
        Matcher chunk = FURTHER_CHUNK.matcher(line);
        if (chunk.find()) {
            String first = "[" + chunk.group(1) + "-1] ";
            waiting.forEach(entry -> entry.whole &= !entry.prefix.contains(first));
        }
    }

    /** Parameters show by their own quotes and numbers whether they are whole. */
    private void damageContinued() {
        if (continued != null && !inDetail) {
            continued.whole = false;
        }
    }

    private void append(String text, boolean whole) {
        if (continued != null) {
            StringBuilder field = inDetail ? continued.detail : continued.message;
            // A second severity means that a line was cut, and another session's written straight after it.
            continued.whole &= whole
                    && field.length() + text.length() <= MAX_CHARACTERS
                    && Severity.englishIn(text).isEmpty();
            // The start of a damaged one is kept, to tell whether it was a statement.
            field.append(continued.whole || field.isEmpty() ? text : "");
        }
    }

    /** Where lines were folded into one, a comment that ended its own line would swallow all the rest. */
    private void deliver(Entry entry) {
        int comment = entry.message.indexOf("--");
        if (comment >= 0 && entry.message.indexOf("\n") < 0) {
            entry.whole &= !FOLDED_LINE_END.matcher(entry.message).find(comment);
        }
        sink.accept(entry);
    }

    /** All lines of a message have the same prefix, but for the line number that {@code %l} puts in it. */
    private @Nullable Entry ownerOf(String prefix) {
        for (Entry entry : waiting.reversed()) {
            if (entry.prefix.equals(prefix)) {
                return entry.detail.isEmpty() ? entry : null;
            }
        }
        for (Entry entry : waiting.reversed()) {
            if (entry.detail.isEmpty() && isNextLine(entry.prefix, prefix)) {
                return entry;
            }
        }
        return null;
    }

    private static boolean isNextLine(String earlier, String later) {
        int start = Strings.commonPrefix(earlier, later).length();
        while (start > 0 && Character.isDigit(earlier.charAt(start - 1))) {
            start--;
        }
        Matcher number = DIGITS.matcher(earlier).region(start, earlier.length());
        return number.lookingAt()
                && later.equals(earlier.substring(0, start)
                        + (Long.parseLong(number.group()) + 1)
                        + earlier.substring(number.end()));
    }
}
