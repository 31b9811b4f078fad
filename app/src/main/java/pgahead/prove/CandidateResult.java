package pgahead.prove;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.testbed.Timing;

/**
 * How a candidate did on the fresh runs. Each ratio is against {@code default}, and absent before two rounds are done.
 *
 * @param advisable false for io_uring
 * @param overall what the winner is chosen by
 */
public record CandidateResult(
        String name,
        Map<String, String> settings,
        boolean advisable,
        Optional<Ratio> overall,
        Optional<Ratio> cold,
        Optional<Ratio> warm,
        List<QueryResult> queries) {

    /**
     * Times are medians.
     *
     * @param planChange from the default's plan, in words
     * @param runs only on a running server
     */
    public record QueryResult(
            String name,
            Optional<Double> coldMs,
            Optional<Double> coldSpread,
            double warmMs,
            double warmSpread,
            int rounds,
            boolean cutShort,
            Optional<Ratio> cold,
            Optional<Ratio> warm,
            Optional<String> plan,
            Optional<String> planChange,
            List<Timing.Run> runs) {}
}
