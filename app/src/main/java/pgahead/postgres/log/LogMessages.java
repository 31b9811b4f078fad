package pgahead.postgres.log;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Picks the statements out of a log's messages, whatever format those came in. */
final class LogMessages {
    private static final String DURATION = "duration: ";
    private static final String MILLISECONDS = " ms";

    /** The detail of an EXECUTE. */
    private static final String PREPARED_AS = "prepare: ";

    private static final List<String> STEPS = List.of("execute fetch from ", "execute ", "bind ", "parse ");
    private static final Pattern WITH_STATEMENT = Pattern.compile("duration: |statement:|execute |bind |parse ");
    /** A word, a colon and a time with three decimals. */
    private static final Pattern FOREIGN_DURATION = Pattern.compile("[^:\\d]{1,30}[:：] ?\\d{1,12}[.,]\\d{3}(?![\\d.])");

    private final LogTally tally;
    private final OpenCalls calls;

    LogMessages(LogTally tally, Consumer<LoggedStatement> sink) {
        this.tally = tally;
        calls = new OpenCalls(sink);
    }

    /** Whether it begins as a message with a statement does. */
    static boolean holdsStatement(CharSequence message) {
        return WITH_STATEMENT.matcher(message).lookingAt();
    }

    /** The detail is empty if there is none. */
    void take(String message, String detail, LoggedStatement.Sender sender, LoggedStatement.End end) {
        int at = 0;
        OptionalDouble ms = OptionalDouble.empty();
        if (message.startsWith(DURATION)) {
            int unit = message.indexOf(MILLISECONDS);
            ms = unit < 0 ? ms : number(message.substring(DURATION.length(), unit));
            at = unit + MILLISECONDS.length() + 2;
            if (ms.isEmpty()) {
                tally.damaged++;
                return;
            }
            if (at > message.length() || message.startsWith("plan:", at)) {
                tally.durationsOnly += at > message.length() && calls.takeDuration(sender, ms.getAsDouble()) ? 0 : 1;
                return;
            }
        }
        LoggedStatementBuilder statement = LoggedStatementBuilder.builder()
                .parameters(List.of())
                .ms(ms)
                .sender(sender)
                .end(end);
        if (message.startsWith("statement:", at)) {
            if (detail.startsWith(PREPARED_AS)) {
                calls.take(LoggedStatementBuilder.builder(statement
                                .sql(detail.substring(PREPARED_AS.length()))
                                .build())
                        .ms(OptionalDouble.empty())
                        .build());
            }
            calls.take(statement
                    .sql(message.substring(at + "statement:".length()).stripLeading())
                    .isRun(true)
                    .build());
            return;
        }
        for (String step : STEPS) {
            int colon = message.startsWith(step, at) ? endOfName(message, at) : -1;
            if (colon >= 0) {
                statement
                        .sql(message.substring(colon + 1).stripLeading())
                        .prepared(!message.startsWith("<unnamed>", at + step.length()));
                takeStep(step, statement, detail.stripTrailing());
                return;
            }
        }
        if (ms.isPresent()) {
            tally.damaged++;
        } else if (FOREIGN_DURATION.matcher(message).lookingAt()) {
            tally.translated++;
        }
    }

    void finish() {
        calls.finish();
    }

    /** A call that is slow to plan may have only its bind logged. Flaws in the values are counted with the execution. */
    private void takeStep(String step, LoggedStatementBuilder statement, String detail) {
        if (step.equals("execute ")) {
            parameters(detail, tally)
                    .ifPresent(values ->
                            calls.take(statement.parameters(values).isRun(true).build()));
        } else {
            parameters(detail, new LogTally())
                    .filter(_ -> step.equals("bind "))
                    .ifPresentOrElse(
                            values -> calls.takeBind(
                                    statement.parameters(values).isRun(true).build()),
                            () -> calls.take(statement.build()));
        }
    }

    /** The blank after it is gone where a statement begins on the next line and a daemon has trimmed the first. */
    private static int endOfName(String message, int from) {
        int colon = message.indexOf(':', from);
        while (colon >= 0 && colon + 1 < message.length() && !Character.isWhitespace(message.charAt(colon + 1))) {
            colon = message.indexOf(':', colon + 1);
        }
        return colon;
    }

    /** Reads {@code Parameters: $1 = 'it''s', $2 = NULL}. Empty, and counted, if they are cut or damaged. */
    private static Optional<List<Optional<String>>> parameters(String detail, LogTally tally) {
        String lead = "parameters: ";
        List<Optional<String>> values = new ArrayList<>();
        int at = detail.regionMatches(true, 0, lead, 0, lead.length()) ? lead.length() : detail.length();
        while (at < detail.length()) {
            String label = (values.isEmpty() ? "$" : ", $") + (values.size() + 1) + " = ";
            int start = at + label.length();
            boolean isNull = detail.startsWith("NULL", start);
            int end = isNull ? start + "NULL".length() : endOfQuote(detail, start);
            if (!detail.startsWith(label, at) || end < 0) {
                tally.damaged++;
                return Optional.empty();
            }
            if (detail.startsWith("...'", end - "...'".length())) {
                tally.cutValues++;
                return Optional.empty();
            }
            values.add(
                    isNull
                            ? Optional.empty()
                            : Optional.of(detail.substring(start + 1, end - 1).replace("''", "'")));
            at = end;
        }
        return Optional.of(values);
    }

    /** Negative if there is no quote at {@code start}, or it is never closed. */
    private static int endOfQuote(String text, int start) {
        int end = start;
        while (end >= 0 && text.startsWith("'", end)) {
            int closing = text.indexOf('\'', end + 1);
            end = closing < 0 ? -1 : closing + 1;
        }
        return end == start ? -1 : end;
    }

    private static OptionalDouble number(String text) {
        try {
            double value = Double.parseDouble(text);
            return value >= 0 && value < 1e12 ? OptionalDouble.of(value) : OptionalDouble.empty();
        } catch (NumberFormatException damaged) {
            return OptionalDouble.empty();
        }
    }
}
