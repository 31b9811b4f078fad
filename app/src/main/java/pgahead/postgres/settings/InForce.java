package pgahead.postgres.settings;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * A setting's value, as SHOW gives it.
 *
 * @param source {@code default}, {@code file:line}, or the server's own word for where the value comes from
 */
public record InForce(
        @JsonProperty("value") String value,
        @JsonProperty("source") String source) {
    public static final String DEFAULT = "default";
    public static final String COMMAND_LINE = "command line";
}
