package pgahead.postgres.log;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.log.LoggedStatement.End;

/**
 * A log of lines: as the server wrote them to stderr, or as a syslog daemon or journalctl did, each behind a header that names
 * its process. Such lines are sorted by process and put together into messages, which are then read as stderr's.
 */
final class TextLog implements LogFormat {
    private static final Pattern PROCESS_ID = Pattern.compile("\\[\\d{1,10}]:(?: |$)");
    /** Message and chunk, or one of them, as {@code syslog_sequence_numbers} and {@code syslog_split_messages} have it. */
    private static final Pattern NUMBERS = Pattern.compile("\\[(\\d{1,18})(?:-(\\d{1,9}))?](?: |$)");

    private static final int MAX_HEADER_CHARACTERS = 200;
    private static final int MAX_OPEN_MESSAGES = 1024;
    private static final int MAX_OPEN_CHARACTERS = 8 * MAX_CHARACTERS;

    private final LogMessages messages;
    private final LogTally tally;
    private final FileEnds.OfFile ends;
    private final LinePrefixes prefixes;
    private final PlainLog plain;
    private final List<PlainLog.Entry> entries = new ArrayList<>();
    /** The latest of each process, the longest untouched first. */
    private final LinkedHashMap<String, SyslogMessage> open = new LinkedHashMap<>();

    private int openCharacters;
    private boolean begun;
    private boolean hasHeaders;
    private @Nullable SyslogMessage latest;
    private String latestHeader = "";

    TextLog(LogMessages messages, LogTally tally, FileEnds.OfFile ends, LinePrefixes prefixes) {
        this.messages = messages;
        this.tally = tally;
        this.ends = ends;
        this.prefixes = prefixes;
        plain = new PlainLog(entries::add, tally);
    }

    @Override
    public void take(String line, boolean whole) {
        Optional<String> header = headerOf(line);
        if (!hasHeaders
                && header.filter(found -> isServers(line.substring(found.length())))
                        .isPresent()) {
            hasHeaders = true;
            plain.flush();
        }
        if (!begun && Character.isWhitespace(line.charAt(0)) && !line.isBlank()) {
            ends.beginsInEntryOf(FileEnds.ANY_PROCESS);
        }
        begun |= !line.isBlank();
        if (!hasHeaders) {
            plain.take(line, whole);
        }
        deliverEntries();
        if (hasHeaders) {
            if (line.contains("due to rate-limiting")
                    || (line.contains(": Suppressed ") && line.contains(" messages"))) {
                open.values().forEach(SyslogMessage::damage);
            }
            header.ifPresentOrElse(found -> takeWithHeader(found, line), () -> takeWithoutHeader(line));
            if (!whole && latest != null) {
                latest.damage();
            }
        }
    }

    @Override
    public void finish() {
        if (plain.beganInEntry() && !hasHeaders) {
            ends.beginsInEntryOf(FileEnds.ANY_PROCESS);
        }
        plain.finish();
        deliverEntries();
        for (String process : List.copyOf(open.keySet())) {
            close(process, true);
        }
    }

    /** Up to the ident and process id. An ident's last letter tells it from the {@code [%p]: } of a prefix. */
    static Optional<String> headerOf(String line) {
        int opening = line.lastIndexOf('[', line.indexOf("]:"));
        if (opening < 1
                || opening > MAX_HEADER_CHARACTERS
                || Character.isWhitespace(line.charAt(0))
                || !Character.isLetterOrDigit(line.charAt(opening - 1))) {
            return Optional.empty();
        }
        return Optional.of(PROCESS_ID.matcher(line).region(opening, line.length()))
                .filter(Matcher::lookingAt)
                .map(id -> line.substring(0, id.end()))
                .filter(header -> Severity.englishIn(header).isEmpty());
    }

    private static boolean isServers(String text) {
        return Severity.in(text).isPresent() || NUMBERS.matcher(text).lookingAt() || isIndented(text);
    }

    private static boolean isIndented(String text) {
        return text.startsWith("#011") || text.startsWith("\t") || text.startsWith(SyslogMessage.JOURNAL_TAB);
    }

    private void takeWithHeader(String header, String line) {
        latestHeader = header;
        String process = processOf(header);
        String text = line.substring(header.length());
        Matcher numbers = NUMBERS.matcher(text);
        boolean numbered = numbers.lookingAt();
        text = numbered ? text.substring(numbers.end()) : text;
        Optional<Severity> severity = isIndented(text) ? Optional.empty() : Severity.in(text);
        boolean begins = severity.filter(found -> !found.isOfField()).isPresent();
        long first = numbered ? Long.parseLong(numbers.group(1)) : -1;
        if (numbered && numbers.group(2) != null) {
            takeChunk(process, first, Integer.parseInt(numbers.group(2)), text);
        } else if (numbered && (first == 1 || !begins)) {
            takeChunk(process, -1, (int) Math.min(first, Integer.MAX_VALUE), text);
        } else if (begins) {
            add(process, begin(process, first), 0, text);
        } else {
            goOn(process, open.get(process), 0, text);
        }
    }

    /** With its host, which tells two servers' processes apart. */
    private static String processOf(String header) {
        int ident = header.stripTrailing().lastIndexOf(' ');
        return header.substring(header.lastIndexOf(' ', ident - 1) + 1).strip();
    }

    private void takeChunk(String process, long sequence, int chunk, String text) {
        SyslogMessage current = open.get(process);
        // In a prefix such as [%l-1], the parameters have a number of their own.
        boolean isField = Severity.englishIn(text).filter(Severity::isOfField).isPresent();
        if (chunk == 1 && !isField) {
            add(process, begin(process, sequence), chunk, text);
        } else {
            goOn(
                    process,
                    current != null && (current.sequence == sequence || chunk == 1) ? current : null,
                    chunk,
                    text);
        }
    }

    /** If whole messages are missing, then the end of the one before them may be too. */
    private SyslogMessage begin(String process, long sequence) {
        SyslogMessage before = open.get(process);
        if (before != null && before.sequence >= 0 && sequence > before.sequence + 1 && !before.endsInField()) {
            before.damage();
        }
        close(process, false);
        while (open.size() >= MAX_OPEN_MESSAGES || openCharacters > MAX_OPEN_CHARACTERS) {
            close(open.firstEntry().getKey(), false);
        }
        return new SyslogMessage(sequence);
    }

    /** Without a message to go on with, the line is another program's, or its start is lost or in another file. */
    private void goOn(String process, @Nullable SyslogMessage message, int chunk, String text) {
        latest = message;
        if (message != null) {
            add(process, message, chunk, text);
            return;
        }
        tally.strayLines++;
        if (open.containsKey(process)) {
            open.get(process).damage();
        } else if (chunk > 0 || text.isEmpty() || isIndented(text)) {
            ends.beginsInEntryOf(process);
        }
    }

    /** journalctl indents a message's further lines as far as its header. The kernel's lines have a time, but no process. */
    private void takeWithoutHeader(String line) {
        String indent = " ".repeat(latestHeader.length());
        String text = line.startsWith(indent) ? line.substring(indent.length()) : line;
        Optional<Severity> severity = Character.isWhitespace(line.charAt(0)) ? Optional.empty() : Severity.in(line);
        if (severity.isPresent()) {
            if (severity.get().isOfField()) {
                goOn("", open.get(""), 0, line);
            } else {
                add("", begin("", -1), 0, line);
            }
        } else if (line.regionMatches(0, latestHeader, 0, "Dec ".length())) {
            latest = null;
        } else if (latest != null) {
            openCharacters -= latest.characters();
            latest.add(0, text);
            openCharacters += latest.characters();
        }
    }

    private void add(String process, SyslogMessage message, int chunk, String text) {
        openCharacters -= message.characters();
        message.add(chunk, text);
        openCharacters += message.characters();
        open.putLast(process, message);
        latest = message;
    }

    private void close(String process, boolean atEndOfFile) {
        SyslogMessage message = open.remove(process);
        if (message == null) {
            return;
        }
        openCharacters -= message.characters();
        message.lines().forEach(line -> plain.take(line, true));
        plain.flush();
        End end = message.endsInField() ? End.IMPLIED : End.UNKNOWN;
        for (PlainLog.Entry entry : entries) {
            entry.whole &= message.isWhole();
            entry.end = end;
            deliver(
                    entry,
                    Optional.of(process).filter(known -> !known.isEmpty()),
                    Optional.of(process).filter(_ -> atEndOfFile));
        }
        entries.clear();
    }

    private void deliverEntries() {
        entries.forEach(entry -> deliver(
                entry, Optional.empty(), Optional.of(FileEnds.ANY_PROCESS).filter(_ -> entry.end == End.UNKNOWN)));
        entries.clear();
    }

    /** The last entry of a process in a file waits for the other files, since one of them may begin with its rest. */
    private void deliver(PlainLog.Entry entry, Optional<String> process, Optional<String> lastOfProcess) {
        boolean isStatement = LogMessages.holdsStatement(entry.message);
        if (!entry.whole) {
            tally.damaged += isStatement ? 1 : 0;
            return;
        }
        Optional<LoggedStatement.Sender> sender =
                isStatement ? prefixes.senderOf(entry.prefix) : Optional.of(LoggedStatement.Sender.UNKNOWN);
        if (sender.isEmpty()) {
            tally.unclearDatabase++;
            return;
        }
        Runnable delivery = () -> messages.take(
                entry.message.toString(), entry.detail.toString(), sender.get().in(process), entry.end);
        if (isStatement && lastOfProcess.isPresent()) {
            ends.endsWith(lastOfProcess.get(), entry.message.length() + entry.detail.length(), delivery);
        } else {
            delivery.run();
        }
    }
}
