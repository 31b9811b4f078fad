package pgahead.postgres.log;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;

/** The {@code jsonlog} format: one object a line. */
final class JsonLog implements LogFormat {
    private record Entry(
            @JsonProperty("message") Optional<String> message,
            @JsonProperty("detail") Optional<String> detail,
            @JsonProperty("dbname") Optional<String> database,
            @JsonProperty("user") Optional<String> role) {}

    private final ObjectReader reader = JsonMapper.shared().readerFor(Entry.class);
    private final LogMessages messages;
    private final LogTally tally;

    JsonLog(LogMessages messages, LogTally tally) {
        this.messages = messages;
        this.tally = tally;
    }

    static boolean begins(String line) {
        return line.startsWith("{") && line.contains("\"error_severity\"");
    }

    @Override
    public void take(String line, boolean whole) {
        try {
            Optional.<Entry>ofNullable(reader.readValue(line))
                    .ifPresent(entry -> messages.take(
                            entry.message().orElse(""),
                            entry.detail().orElse(""),
                            new LoggedStatement.Sender(entry.database(), entry.role()),
                            LoggedStatement.End.MARKED));
        } catch (JacksonException damaged) {
            tally.damaged++;
        }
    }

    @Override
    public void finish() {
        // Each line was dealt with as it came.
    }
}
