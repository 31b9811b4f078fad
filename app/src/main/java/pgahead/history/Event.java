package pgahead.history;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import pgahead.measure.Named;

/**
 * Something that happened at one moment.
 *
 * @param setting only for {@link Kind#SETTING}
 * @param seconds how long loading took, or how far the clock jumped
 * @param bytes that were loaded
 */
public record Event(
        @JsonProperty("at") Instant at,
        @JsonProperty("kind") Kind kind,
        @JsonProperty("setting") Optional<Setting> setting,
        @JsonProperty("seconds") Optional<Double> seconds,
        @JsonProperty("bytes") Optional<Long> bytes) {
    public enum Kind {
        AGENT_STARTED,
        AGENT_STOPPED,
        SERVER_LOST,
        /** It has run on meanwhile. */
        SERVER_BACK,
        RESTART,
        /** The server has started its processes anew, after one of them crashed. */
        CRASH,
        PROMOTION,
        BECAME_STANDBY,
        SETTING,
        CACHE_LOADED,
        CLOCK_JUMP;

        @Override
        public String toString() {
            return Named.withHyphens(this);
        }
    }

    /** An empty value is the default. Both are empty for a setting that holds text, which may be a secret. */
    public record Setting(
            @JsonProperty("name") String name,
            @JsonProperty("before") Optional<String> before,
            @JsonProperty("after") Optional<String> after) {}

    static Event of(Instant at, Kind kind) {
        return new Event(at.truncatedTo(ChronoUnit.MILLIS), kind, Optional.empty(), Optional.empty(), Optional.empty());
    }

    static Event of(Instant at, Setting setting) {
        return new Event(
                at.truncatedTo(ChronoUnit.MILLIS),
                Kind.SETTING,
                Optional.of(setting),
                Optional.empty(),
                Optional.empty());
    }

    static Event clockJump(Instant at, double seconds) {
        return new Event(
                at.truncatedTo(ChronoUnit.MILLIS),
                Kind.CLOCK_JUMP,
                Optional.empty(),
                Optional.of(seconds),
                Optional.empty());
    }

    public static Event cacheLoaded(Instant at, double seconds, long bytes) {
        return new Event(
                at.truncatedTo(ChronoUnit.MILLIS),
                Kind.CACHE_LOADED,
                Optional.empty(),
                Optional.of(seconds),
                Optional.of(bytes));
    }

    /** Whether the server may have a cold cache after it. */
    public boolean beginsAfresh() {
        return kind == Kind.RESTART || kind == Kind.CRASH || kind == Kind.PROMOTION;
    }
}
