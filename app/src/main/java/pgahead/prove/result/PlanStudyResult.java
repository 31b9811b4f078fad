package pgahead.prove.result;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Optional;
import pgahead.util.Checks;

/** What each {@code random_page_cost} does to the plans, and what those plans took. */
public record PlanStudyResult(
        @JsonProperty("queries") List<QueryPlans> queries,
        @JsonProperty("slowdowns") List<Slowdown> slowdowns,
        @JsonProperty("break_even") List<BreakEven> breakEven) {

    /** The values that are tried, in sequential pages. */
    public static final List<Double> PAGE_COSTS =
            List.of(1.1, 1.3, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0, 12.0, 15.0, 20.0, 25.0, 30.0, 40.0, 50.0);

    /** A plan that no value picks is there to show what the best one could be. */
    public record TimedPlan(
            @JsonProperty("plan") String plan,
            @JsonProperty("cold_ms") Optional<Double> coldMs,
            @JsonProperty("warm_ms") double warmMs,
            @JsonProperty("cut_short") boolean cutShort,
            @JsonProperty("picked_at") List<Double> pickedAt) {}

    public record QueryPlans(
            @JsonProperty("name") String name,
            @JsonProperty("plans") List<TimedPlan> plans) {}

    /** Each is the picked plans' time over the best plans'. The mean is weighted by time, so it compares totals. */
    public record Slowdown(
            @JsonProperty("random_page_cost") double randomPageCost,
            @JsonProperty("mean") double mean,
            @JsonProperty("worst_cold") Optional<Double> worstCold,
            @JsonProperty("worst_warm") double worstWarm) {
        public Slowdown {
            Checks.spread("random_page_cost", randomPageCost);
        }
    }
}
