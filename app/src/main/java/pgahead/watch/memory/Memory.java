package pgahead.watch.memory;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Optional;
import pgahead.measure.Named;

/**
 * How far the kernel's cache could be judged.
 *
 * @param cachedBytes the mean of the tables and indexes in it
 * @param secondsNeeded about how long a watch would tell what twice the cache saves
 */
public record Memory(
        @JsonProperty("state") State state,
        @JsonProperty("cached_bytes") Optional<Long> cachedBytes,
        @JsonProperty("seconds_needed") Optional<Double> secondsNeeded) {
    public enum State {
        /** It is not in sight: on another host, as another user, on ZFS or under direct I/O. */
        NOT_SEEN,
        /** Pages came, and hardly any left. */
        FILLING,
        TOO_SHORT,
        MEASURED;

        @Override
        public String toString() {
            return Named.withHyphens(this);
        }
    }
}
