package pgahead.postgres.live;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * Enough to tell a server from its standbys and clones, which share its system identifier.
 *
 * @param systemIdentifier empty if the role may not see it
 * @param host {@code local} for a socket or the loopback interface, else as it was connected to
 */
public record ServerIdentity(
        @JsonProperty("host") String host,
        @JsonProperty("port") int port,
        @JsonProperty("system_identifier") String systemIdentifier,
        @JsonProperty("data_directory") String dataDirectory) {
    public static final String LOCAL = "local";

    @Override
    public String toString() {
        return dataDirectory + " (host " + host + ", port " + port + ")";
    }
}
