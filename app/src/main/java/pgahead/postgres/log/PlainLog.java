package pgahead.postgres.log;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The {@code stderr} format, with any {@code log_line_prefix}. A line that begins with a tab continues the one before. */
final class PlainLog implements LogFormat {
    private static final class Entry {
        final String prefix;
        final StringBuilder message = new StringBuilder();
        final StringBuilder detail = new StringBuilder();
        boolean whole = true;

        Entry(String prefix) {
            this.prefix = prefix;
        }
    }

    /** What follows a severity, in every language. */
    private static final String MARK = ":  ";
    /** Other sessions' lines may come between a statement and its parameters. */
    private static final int WAITING_ENTRIES = 32;

    private static final List<String> FURTHER_FIELDS = List.of("HINT", "CONTEXT", "STATEMENT", "QUERY", "LOCATION");
    private static final Pattern DIGITS = Pattern.compile("\\d{1,18}");

    private final LogMessages messages;
    private final LogTally tally;
    private final ArrayDeque<Entry> waiting = new ArrayDeque<>();
    private @Nullable Entry continued;
    private boolean inDetail;

    PlainLog(LogMessages messages, LogTally tally) {
        this.messages = messages;
        this.tally = tally;
    }

    @Override
    public void take(String line, boolean whole) {
        if (line.startsWith("\t")) {
            append("\n" + line.substring(1), whole);
            return;
        }
        int mark = line.indexOf(MARK);
        // A prefix may itself end in a colon and blanks.
        int known = Math.min(unsigned(line.indexOf("LOG" + MARK)), unsigned(line.indexOf("DETAIL" + MARK)));
        mark = known < line.length() && (mark < 1 || !Character.isUpperCase(line.charAt(mark - 1)))
                ? line.indexOf(MARK, known)
                : mark;
        continued = null;
        if (mark < 0) {
            tally.damaged++;
            return;
        }
        String lead = line.substring(0, mark);
        inDetail = lead.endsWith("DETAIL");
        String text = line.substring(mark + MARK.length());
        if (inDetail) {
            continued = ownerOf(lead.substring(0, lead.length() - "DETAIL".length()));
        } else if (lead.endsWith("LOG") || FURTHER_FIELDS.stream().noneMatch(lead::endsWith)) {
            continued = new Entry(lead.endsWith("LOG") ? lead.substring(0, lead.length() - "LOG".length()) : lead);
            waiting.addLast(continued);
            if (waiting.size() > WAITING_ENTRIES) {
                deliver(waiting.removeFirst());
            }
        }
        // With log_error_verbosity = verbose, the SQLSTATE comes first.
        append(text.startsWith("00000: ") ? text.substring("00000: ".length()) : text, whole);
    }

    @Override
    public void finish() {
        waiting.forEach(this::deliver);
    }

    private void append(String text, boolean whole) {
        if (continued != null) {
            StringBuilder field = inDetail ? continued.detail : continued.message;
            // A second severity means that a line was cut, and another session's written straight after it.
            continued.whole &= whole
                    && field.length() + text.length() <= MAX_CHARACTERS
                    && !text.contains("LOG" + MARK)
                    && !text.contains("DETAIL" + MARK);
            field.append(continued.whole ? text : "");
        }
    }

    private void deliver(Entry entry) {
        if (entry.whole) {
            messages.take(entry.message.toString(), entry.detail.toString(), Optional.empty(), Optional.empty());
        } else {
            tally.damaged++;
        }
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
        int start = 0;
        while (start < Math.min(earlier.length(), later.length()) && earlier.charAt(start) == later.charAt(start)) {
            start++;
        }
        while (start > 0 && Character.isDigit(earlier.charAt(start - 1))) {
            start--;
        }
        Matcher number = DIGITS.matcher(earlier).region(start, earlier.length());
        return number.lookingAt()
                && later.equals(earlier.substring(0, start)
                        + (Long.parseLong(number.group()) + 1)
                        + earlier.substring(number.end()));
    }

    private static int unsigned(int index) {
        return index < 0 ? Integer.MAX_VALUE : index;
    }
}
