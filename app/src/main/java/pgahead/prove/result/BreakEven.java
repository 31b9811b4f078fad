package pgahead.prove.result;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Optional;
import pgahead.util.Checks;

/**
 * The share of a table's rows from which scanning it all beats looking them up: as measured, and as the planner thinks.
 * A share is absent if looking up won at every size.
 */
public record BreakEven(
        @JsonProperty("query") String query,
        @JsonProperty("cold_share") Optional<Double> coldShare,
        @JsonProperty("warm_share") Optional<Double> warmShare,
        @JsonProperty("planner") List<Planners> planner,
        @JsonProperty("rungs") List<Rung> rungs) {
    public record Planners(
            @JsonProperty("random_page_cost") double randomPageCost,
            @JsonProperty("share") double share) {
        public Planners {
            Checks.spread("random_page_cost", randomPageCost);
        }
    }

    /** One of the sizes that were timed, and its name in the plan study. */
    public record Rung(
            @JsonProperty("query") String query,
            @JsonProperty("share") double share) {
        public Rung {
            Checks.share("share", share);
        }
    }
}
