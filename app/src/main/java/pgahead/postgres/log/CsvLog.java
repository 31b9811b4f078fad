package pgahead.postgres.log;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The {@code csvlog} format. A record is found by its time at the start of a line, and not by its quotes, since a parser that
 * follows those loses all the rest of a file after one cut line.
 */
final class CsvLog implements LogFormat {
    private static final Pattern START =
            Pattern.compile("\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d\\.\\d{3} [^\\s,]+,");
    private static final int ROLE = 1;
    private static final int DATABASE = 2;
    private static final int SESSION = 5;
    private static final int MESSAGE = 13;
    private static final int DETAIL = 14;
    /** 13 has the fewest, and later versions add two. */
    private static final int LEAST_FIELDS = 24;

    private static final int MOST_FIELDS = 30;

    private final LogMessages messages;
    private final LogTally tally;
    private final StringBuilder record = new StringBuilder();
    private boolean whole = true;

    CsvLog(LogMessages messages, LogTally tally) {
        this.messages = messages;
        this.tally = tally;
    }

    /** A plain log's prefix may have commas too, but no severity and SQLSTATE between them. */
    static boolean begins(String line) {
        return START.matcher(line).lookingAt() && line.matches("(?s).{0,1000}?,[^,\\d]+,[0-9A-Z]{5},\".*");
    }

    @Override
    public void take(String line, boolean wholeLine) {
        if (START.matcher(line).lookingAt()) {
            finish();
        }
        // The count of fields shows whether a last line was cut.
        whole &= record.length() + line.length() < MAX_CHARACTERS;
        record.append(record.isEmpty() ? "" : "\n").append(whole ? line : "");
    }

    @Override
    public void finish() {
        List<String> fields = whole ? fieldsOf(record.toString().stripTrailing()) : List.of();
        if (fields.size() >= LEAST_FIELDS && fields.size() <= MOST_FIELDS) {
            messages.take(
                    fields.get(MESSAGE),
                    fields.get(DETAIL),
                    new LoggedStatement.Sender(
                            Optional.of(fields.get(DATABASE)),
                            Optional.of(fields.get(ROLE)),
                            Optional.of(fields.get(SESSION))),
                    LoggedStatement.End.MARKED);
        } else if (!record.isEmpty()) {
            tally.damaged++;
        }
        record.setLength(0);
        whole = true;
    }

    /** None if a quote is out of place. */
    private static List<String> fieldsOf(String text) {
        List<String> fields = new ArrayList<>();
        for (int start = 0; start <= text.length(); ) {
            int end = start;
            while (text.startsWith("\"", end)) {
                end = text.indexOf('"', end + 1) + 1;
                if (end == 0) {
                    return List.of();
                }
            }
            if (end > start) {
                fields.add(text.substring(start + 1, end - 1).replace("\"\"", "\""));
                if (end < text.length() && text.charAt(end) != ',') {
                    return List.of();
                }
            } else {
                int comma = text.indexOf(',', start);
                end = comma < 0 ? text.length() : comma;
                fields.add(text.substring(start, end));
            }
            start = end + 1;
        }
        return fields;
    }
}
