package pgahead.prove.trial;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import pgahead.postgres.client.Plan;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;
import pgahead.prove.result.BreakEven;
import pgahead.prove.result.PlanStudyResult;
import pgahead.util.Units;

/** The plan that each {@code random_page_cost} picks for each query, with one time for each plan. */
public final class PlanTimes {
    private record Studied(Map<Double, Plan> picks, Map<Plan, Timing> timings, double weight) {
        double pickedMs(double value, Scoring by) {
            return weight * by.ms(Objects.requireNonNull(timings.get(picks.get(value))));
        }

        double bestMs(Scoring by) {
            return weight * timings.values().stream().mapToDouble(by::ms).min().orElseThrow();
        }
    }

    private final List<Double> values;
    private final Map<Query, Studied> studied = new LinkedHashMap<>();

    public PlanTimes(List<Double> values) {
        this.values = values;
    }

    /** Every value has a pick, and every pick a timing. The weight multiplies the query's times in a total. */
    public void add(Query query, Map<Double, Plan> picks, Map<Plan, Timing> timings, double weight) {
        studied.put(query, new Studied(picks, timings, weight));
    }

    public Map<Plan, Timing> timingsOf(Query query) {
        return Objects.requireNonNull(studied.get(query)).timings();
    }

    public List<Query> replannedBetween(double value, double other) {
        return studied.entrySet().stream()
                .filter(entry -> !Objects.equals(
                        entry.getValue().picks().get(value),
                        entry.getValue().picks().get(other)))
                .map(Map.Entry::getKey)
                .toList();
    }

    public double totalMs(double value, Scoring by) {
        return studied.values().stream()
                .mapToDouble(query -> query.pickedMs(value, by))
                .sum();
    }

    public PlanStudyResult result(Scoring scoring, List<BreakEven> breakEvens) {
        double bestMs = studied.values().stream()
                .mapToDouble(query -> query.bestMs(scoring))
                .sum();
        boolean hasCold = studied.values().stream()
                .flatMap(query -> query.timings().values().stream())
                .anyMatch(Timing::comparableCold);
        return new PlanStudyResult(
                studied.entrySet().stream()
                        .map(entry -> describe(entry.getKey(), entry.getValue()))
                        .toList(),
                values.stream()
                        .filter(_ -> !studied.isEmpty())
                        .map(value -> new PlanStudyResult.Slowdown(
                                value,
                                Units.significant(totalMs(value, scoring) / bestMs),
                                Optional.of(worst(value, Scoring.COLD)).filter(_ -> hasCold),
                                worst(value, Scoring.WARM)))
                        .toList(),
                List.copyOf(breakEvens));
    }

    private double worst(double value, Scoring state) {
        return Units.significant(studied.values().stream()
                .mapToDouble(query -> query.pickedMs(value, state) / query.bestMs(state))
                .max()
                .orElseThrow());
    }

    private PlanStudyResult.QueryPlans describe(Query query, Studied found) {
        return new PlanStudyResult.QueryPlans(
                query.name(),
                found.timings().entrySet().stream()
                        .map(entry -> new PlanStudyResult.TimedPlan(
                                entry.getKey().summary(),
                                entry.getValue().coldMs().map(Units::significant),
                                Units.significant(entry.getValue().warmMs()),
                                entry.getValue().cutShort(),
                                values.stream()
                                        .filter(value -> entry.getKey()
                                                .equals(found.picks().get(value)))
                                        .toList()))
                        .toList());
    }
}
