package pgahead.prove;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.measure.Ratio;
import pgahead.postgres.testbed.Timing;

/**
 * How a candidate did on the fresh runs. Each ratio is against {@code default}, and absent before two rounds are done.
 *
 * @param advisable false for io_uring
 * @param overall what the winner is chosen by
 */
public record CandidateResult(
        @JsonProperty("name") String name,
        @JsonProperty("settings") Map<String, String> settings,
        @JsonProperty("advisable") boolean advisable,
        @JsonProperty("overall") Optional<Ratio> overall,
        @JsonProperty("cold") Optional<Ratio> cold,
        @JsonProperty("warm") Optional<Ratio> warm,
        @JsonProperty("queries") List<QueryResult> queries) {

    /**
     * Times are medians.
     *
     * @param planChange from the default's plan, in words
     * @param runs only on a running server
     */
    public record QueryResult(
            @JsonProperty("name") String name,
            @JsonProperty("cold_ms") Optional<Double> coldMs,
            @JsonProperty("cold_spread") Optional<Double> coldSpread,
            @JsonProperty("warm_ms") double warmMs,
            @JsonProperty("warm_spread") double warmSpread,
            @JsonProperty("rounds") int rounds,
            @JsonProperty("cut_short") boolean cutShort,
            @JsonProperty("cold") Optional<Ratio> cold,
            @JsonProperty("warm") Optional<Ratio> warm,
            @JsonProperty("plan") Optional<String> plan,
            @JsonProperty("plan_change") Optional<String> planChange,
            @JsonProperty("runs") List<Timing.Run> runs) {}
}
