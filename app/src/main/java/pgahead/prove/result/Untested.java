package pgahead.prove.result;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Locale;
import java.util.Optional;

/**
 * Why one of the user's queries got no verdict, or only part of one.
 *
 * @param mismatch if its replay cannot account for its logged time, of which {@code cause} is then only the likeliest cause
 */
public record Untested(
        @JsonProperty("cause") Cause cause,
        @JsonProperty("mismatch") Optional<Mismatch> mismatch) {

    /** A typical run in the log, and one of those that were compared. */
    public record Mismatch(
            @JsonProperty("logged_ms") double loggedMs,
            @JsonProperty("replay_ms") double replayMs) {}

    public enum Cause {
        NO_TIME,
        /** It waits for the disk, and the runs that could be compared found its pages cached. */
        CACHED,
        ROW_SECURITY,
        /** Another schema has a table of the same name. */
        SEARCH_PATH,
        PARAMETER_TYPES,
        OTHER_ROLE,
        /** Locks, a busy host, sending the rows, or the session's settings. */
        SURROUNDINGS,
        /** Its other plan reads a whole table, which would fill a running server's cache. */
        WHOLE_TABLE,
        /** A tablespace's own settings override those that a session can try. */
        TABLESPACE,
        /** It reads ahead and waits for the disk, and the I/O workers or the method were not varied. */
        READ_AHEAD;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    public static Untested because(Cause cause) {
        return new Untested(cause, Optional.empty());
    }
}
