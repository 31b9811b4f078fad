package pgahead.prove.result;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import pgahead.measure.Ratio;
import pgahead.postgres.testbed.SentTypes;

/**
 * What the winner's settings do to the user's workload, query by query.
 *
 * @param beforeMs the queries' total time under the present settings: what the log has for them, or else one run of each
 *     for each unit of its weight
 * @param afterMs in which a query that was not tested takes as long as before
 * @param pinnedMs with the pins too; empty without any
 * @param followedMs with {@code index follow} too; empty if it was not seen to help
 */
public record ChangeRequest(
        @JsonProperty("before_ms") double beforeMs,
        @JsonProperty("after_ms") double afterMs,
        @JsonProperty("pinned_ms") Optional<Double> pinnedMs,
        @JsonProperty("followed_ms") Optional<Double> followedMs,
        @JsonProperty("queries") List<Item> queries) {

    public enum Effect {
        FASTER,
        SLOWER,
        /** Its other plans were timed and none can be much faster, or the planner has no other. */
        NO_SETTING_HELPS,
        /** The winner makes no clear difference, though other settings may make one. */
        NO_DIFFERENCE,
        NOT_TESTED;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    /**
     * One query.
     *
     * @param share of {@code beforeMs}
     * @param ratio empty if it was not tested
     * @param untested what stands between its runs and a full verdict
     * @param samePlan whether every candidate was the same to it, so that it was timed once for all
     * @param firstReadsWaited empty if first reads were not compared
     * @param withFollower its best beside {@code index follow}, where that is better still. It may have no settings
     * @param madeUpValues whether its first reads used values near the logged ones, which were cached or used up
     */
    public record Item(
            @JsonProperty("name") String name,
            @JsonProperty("share") double share,
            @JsonProperty("effect") Effect effect,
            @JsonProperty("ratio") Optional<Ratio> ratio,
            @JsonProperty("untested") Optional<Untested> untested,
            @JsonProperty("same_plan") boolean samePlan,
            @JsonProperty("first_reads_waited") Optional<Boolean> firstReadsWaited,
            @JsonProperty("made_up_values") boolean madeUpValues,
            @JsonProperty("own_settings") Optional<OwnSettings> ownSettings,
            @JsonProperty("pin") Optional<Pin> pin,
            @JsonProperty("with_follower") Optional<Pin> withFollower,
            @JsonProperty("sent_types") Optional<SentTypes> sentTypes) {

        public Item {
            if (effect == Effect.NOT_TESTED ? untested.isEmpty() : ratio.isEmpty()) {
                throw new IllegalArgumentException("effect needs either ratio or untested");
            }
        }
    }

    /** What one query wants in place of the winner's values. The ratio is against the winner. */
    public record OwnSettings(
            @JsonProperty("settings") Map<String, String> settings,
            @JsonProperty("ratio") Ratio ratio) {
        public OwnSettings {
            settings.forEach(CandidateResult::requireValid);
        }
    }

    public List<Item> pinned() {
        return queries.stream().filter(query -> query.pin.isPresent()).toList();
    }

    public List<Item> with(Effect effect) {
        return queries.stream().filter(query -> query.effect == effect).toList();
    }
}
