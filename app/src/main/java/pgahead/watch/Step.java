package pgahead.watch;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Optional;
import pgahead.measure.Named;
import pgahead.watch.disk.DiskLimit;

/**
 * One thing that would shorten the sessions' wait for reads.
 *
 * @param removedShare of that wait, by this step alone; empty where only trying can tell
 * @param atMost whether the share depends on something unknown, such as the disk's limit
 * @param settings to change; for a faster volume, those that it takes to use it
 * @param queries those that it helps, by their places in the result
 */
@RecordBuilder
public record Step(
        @JsonProperty("action") Action action,
        @JsonProperty("removed_share") Optional<Double> removedShare,
        @JsonProperty("at_most") boolean atMost,
        @JsonProperty("settings") List<Change> settings,
        @JsonProperty("extra_bytes") Optional<Long> extraBytes,
        @JsonProperty("limit") Optional<DiskLimit> limit,
        @JsonProperty("queries") List<Integer> queries) {

    public enum Action {
        RAISE_SETTINGS(Recommendation.SETTING),
        PROVE_PLANS(Recommendation.SETTING),
        TUNE_LONG_READS(Recommendation.SETTING),
        SLOW_AUTOVACUUM(Recommendation.SETTING),
        FOLLOW(Recommendation.FOLLOWER),
        ADD_MEMORY(Recommendation.MEMORY),
        FASTER_VOLUME(Recommendation.VOLUME),
        FIND_LIMIT(Recommendation.UNDETERMINED);

        public final Recommendation kind;

        Action(Recommendation kind) {
            this.kind = kind;
        }

        boolean costsMoney() {
            return this == ADD_MEMORY || this == FASTER_VOLUME;
        }

        @Override
        public String toString() {
            return Named.withHyphens(this);
        }
    }

    /** A setting as it is, and the value to give it. */
    public record Change(
            @JsonProperty("now") SettingAtFault now,
            @JsonProperty("value") String value) {}
}
