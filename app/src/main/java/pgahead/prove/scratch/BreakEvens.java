package pgahead.prove.scratch;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.SelectivitySeries;
import pgahead.prove.result.BreakEven;
import pgahead.prove.trial.OutOfTime;
import pgahead.prove.trial.PageCosts;
import pgahead.prove.trial.QueryRunner;
import pgahead.prove.trial.Scoring;
import pgahead.util.Units;

/** Finds from which share of the rows a full scan beats look-ups. */
final class BreakEvens {
    private static final double LEAST_SHARE = 1e-5;
    private static final int HALVINGS = 9;

    private BreakEvens() {}

    static BreakEven of(
            SelectivitySeries sizes,
            Function<Query, Map<Plan, Timing>> timings,
            QueryRunner runner,
            Settings settings,
            List<Double> values)
            throws IOException, OutOfTime {
        List<BreakEven.Planners> planner = new ArrayList<>();
        for (double value : values) {
            planner.add(new BreakEven.Planners(value, plannersShare(sizes, runner, PageCosts.at(settings, value))));
        }
        List<Map<Plan, Timing>> rungs = sizes.queries().stream().map(timings).toList();
        return new BreakEven(
                sizes.name(),
                measuredShare(sizes, rungs, Scoring.COLD),
                measuredShare(sizes, rungs, Scoring.WARM),
                planner,
                sizes.shares().stream()
                        .map(share -> new BreakEven.Rung(sizes.at().apply(share).name(), share))
                        .toList());
    }

    private static double plannersShare(SelectivitySeries sizes, QueryRunner runner, Settings settings)
            throws IOException, OutOfTime {
        double low = LEAST_SHARE;
        double high = 1;
        for (int step = 0; step < HALVINGS; step++) {
            double middle = Math.sqrt(low * high);
            if (runner.plan(sizes.at().apply(middle), settings).orElseThrow().scansAllOf(sizes.table())) {
                high = middle;
            } else {
                low = middle;
            }
        }
        return Units.significant(high);
    }

    private static Optional<Double> measuredShare(
            SelectivitySeries sizes, List<Map<Plan, Timing>> rungs, Scoring state) {
        Predicate<Plan> scans = plan -> plan.scansAllOf(sizes.table());
        List<Double> lookUpOverScan = rungs.stream()
                .map(plans -> state.ms(best(plans, scans.negate(), state)) / state.ms(best(plans, scans, state)))
                .toList();
        for (int rung = 0; rung < rungs.size(); rung++) {
            if (lookUpOverScan.get(rung) >= 1) {
                boolean exact = state.equals(Scoring.WARM)
                        || !best(rungs.get(rung), scans.negate(), state).cutShort();
                return Optional.of(Units.significant(crossing(sizes.shares(), lookUpOverScan, rung, exact)));
            }
        }
        return Optional.empty();
    }

    /** Between two measured sizes, on logarithmic axes; from only one, by taking look-ups to cost in proportion. */
    static double crossing(List<Double> shares, List<Double> lookUpOverScan, int firstLost, boolean exact) {
        if (firstLost == 0) {
            return shares.getFirst() / lookUpOverScan.getFirst();
        }
        double won = shares.get(firstLost - 1);
        double lead = lookUpOverScan.get(firstLost - 1);
        double between = won
                * Math.pow(
                        shares.get(firstLost) / won, Math.log(lead) / Math.log(lead / lookUpOverScan.get(firstLost)));
        return exact ? between : Math.min(between, won / lead);
    }

    private static Timing best(Map<Plan, Timing> plans, Predicate<Plan> wanted, Scoring state) {
        return plans.entrySet().stream()
                .filter(entry -> wanted.test(entry.getKey()))
                .map(Map.Entry::getValue)
                .min(Comparator.comparingDouble(state::ms))
                .orElseThrow();
    }
}
