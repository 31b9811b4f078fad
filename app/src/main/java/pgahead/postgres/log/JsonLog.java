package pgahead.postgres.log;

import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MappingIterator;
import tools.jackson.databind.json.JsonMapper;

/** The {@code jsonlog} format, and the envelopes in which CloudNativePG, Cloud SQL and Azure hand a log over. */
final class JsonLog implements LogFormat {
    /** An envelope's message that still has its prefix. */
    private record Text(String time, String lines) {}

    private static final Pattern OWN_FIELD = Pattern.compile("\"error_severity\"");
    private static final Pattern ENVELOPE_FIELD =
            Pattern.compile("\"(textPayload|errorLevel|ErrorLevel|errorLevel_s|logger)\"");
    private static final Pattern BEGINS_DOCUMENT = Pattern.compile("\\s*(\\[\\s*\\{|\\{\\s*\\n)");

    /** Exports have the newest first, so they are turned round, this much at a time. */
    private static final long MAX_HELD_CHARACTERS = 32L * MAX_CHARACTERS;

    private final LogMessages messages;
    private final LogTally tally;
    private final Function<String, LogFormat> textLogByHead;
    private final List<Text> held = new ArrayList<>();
    private long heldCharacters;
    private @Nullable LogFormat textLog;

    JsonLog(LogMessages messages, LogTally tally, Function<String, LogFormat> textLogByHead) {
        this.messages = messages;
        this.tally = tally;
        this.textLogByHead = textLogByHead;
    }

    static boolean begins(String head) {
        return isEnvelope(head)
                || head.lines()
                        .anyMatch(line ->
                                line.startsWith("{") && OWN_FIELD.matcher(line).find());
    }

    /** Then it is in UTF-8, whatever the database is in. */
    static boolean isEnvelope(String head) {
        return isDocument(head)
                || head.lines()
                        .anyMatch(line -> line.startsWith("{")
                                && ENVELOPE_FIELD.matcher(line).find());
    }

    /** An array, or objects of several lines each, and so for {@link #takeDocument}. */
    static boolean isDocument(String head) {
        return BEGINS_DOCUMENT.matcher(head).lookingAt();
    }

    @Override
    public void take(String line, boolean whole) {
        try {
            take(JsonMapper.shared().readTree(line));
        } catch (JacksonException damaged) {
            tally.damaged++;
        }
    }

    /** What comes before any damage is still good. */
    void takeDocument(Reader text, BooleanSupplier goOn) {
        try (MappingIterator<JsonNode> entries =
                JsonMapper.shared().readerFor(JsonNode.class).readValues(text)) {
            while (goOn.getAsBoolean() && entries.hasNextValue()) {
                tally.lines++;
                take(entries.nextValue());
            }
        } catch (JacksonException damaged) {
            tally.damaged++;
        }
    }

    @Override
    public void finish() {
        release();
        if (textLog != null) {
            textLog.finish();
        }
    }

    private void take(JsonNode entry) {
        if (entry.has("records")) {
            entry.path("records").forEach(this::take);
            return;
        }
        JsonNode fields =
                entry.has("record") ? entry.path("record") : entry.has("properties") ? entry.path("properties") : entry;
        String message = field(fields, "message", "Message", "textPayload").orElse("");
        String detail = field(fields, "detail", "Detail", "detail_s").orElse("");
        if (fields.has("error_severity") || LogMessages.holdsStatement(message)) {
            messages.take(
                    message,
                    detail,
                    new LoggedStatement.Sender(
                            field(fields, "dbname", "database_name"),
                            field(fields, "user", "user_name"),
                            field(fields, "session_id", "pid", "process_id", "processId", "ProcessId")),
                    LoggedStatement.End.MARKED);
        } else if (!message.isEmpty()) {
            String prefix = Severity.englishIn(message)
                    .map(severity -> message.substring(0, severity.start()))
                    .orElse("");
            held.add(new Text(
                    field(entry, "timestamp", "time", "TimeGenerated").orElse(""),
                    detail.isEmpty() ? message : message + "\n" + prefix + "DETAIL:  " + detail));
            heldCharacters += 100L + message.length() + detail.length();
            if (heldCharacters > MAX_HELD_CHARACTERS) {
                release();
            }
        }
    }

    private void release() {
        if (held.isEmpty()) {
            return;
        }
        List<Text> inOrder = held.getFirst().time.compareTo(held.getLast().time) > 0 ? held.reversed() : held;
        if (textLog == null) {
            textLog = textLogByHead.apply(
                    inOrder.stream().limit(100).map(Text::lines).collect(Collectors.joining("\n")));
        }
        LogFormat log = textLog;
        for (Text text : inOrder) {
            List<String> lines =
                    text.lines.lines().filter(line -> !line.isEmpty()).toList();
            // An envelope shows where its message ends, so its further lines may have lost their tabs.
            for (int at = 0; at < lines.size(); at++) {
                String line = lines.get(at);
                boolean goesOn = at > 0
                        && !line.startsWith("\t")
                        && Severity.englishIn(line).filter(Severity::isOfField).isEmpty();
                log.take(goesOn ? "\t" + line : line, true);
            }
        }
        held.clear();
        heldCharacters = 0;
    }

    private static Optional<String> field(JsonNode fields, String... names) {
        return Stream.of(names)
                .map(fields::path)
                .filter(value -> value.isValueNode() && !value.isNull())
                .map(JsonNode::asString)
                .filter(text -> !text.isEmpty())
                .findFirst();
    }
}
