package pgahead.output.json;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Objects;
import java.util.Optional;

/**
 * How a result came to be; its {@code run} field.
 *
 * @param commandLine for a shell, without the options for output, and with placeholders for the connection and for files
 */
public record Provenance(
        @JsonProperty("command_line") String commandLine,
        @JsonProperty("pgahead_version") String pgaheadVersion,
        @JsonProperty("date") String date) {
    public static String version() {
        return Objects.requireNonNullElse(Provenance.class.getPackage().getImplementationVersion(), "(unpackaged)");
    }

    /** The fields that any result has. */
    public record Envelope(
            @JsonProperty("command") String command,
            @JsonProperty("run") Optional<Provenance> run) {}
}
