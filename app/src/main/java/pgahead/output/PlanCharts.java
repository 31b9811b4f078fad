package pgahead.output;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.settings.Setting;
import pgahead.prove.result.BreakEven;
import pgahead.prove.result.ProveResult;
import pgahead.util.Units;

/** Each way of running one query, over its selectivity, with the points at which the planner turns to a full scan. */
final class PlanCharts {
    private PlanCharts() {}

    static List<Chart> of(BreakEven even, ProveResult result) {
        return Stream.of(true, false)
                .map(cold -> chart(even, result, cold))
                .filter(chart -> !chart.series().isEmpty())
                .toList();
    }

    private static Chart chart(BreakEven even, ProveResult result, boolean cold) {
        Map<String, List<Chart.Point>> byPlan = new LinkedHashMap<>();
        for (BreakEven.Rung rung : even.rungs()) {
            Map<String, Double> best = new LinkedHashMap<>();
            result.planStudy().queries().stream()
                    .filter(query -> query.name().equals(rung.query()))
                    .flatMap(query -> query.plans().stream())
                    .filter(plan -> !plan.cutShort())
                    .forEach(plan -> (cold ? plan.coldMs() : Optional.of(plan.warmMs()))
                            .ifPresent(ms -> best.merge(kind(plan.plan()), ms, Math::min)));
            best.forEach((plan, ms) -> byPlan.computeIfAbsent(plan, _ -> new ArrayList<>())
                    .add(Chart.Point.at(Units.significant(100 * rung.share()), ms)));
        }
        Set<String> costs = result.candidates().stream()
                .map(candidate -> candidate.settings().getOrDefault(Setting.RANDOM_PAGE_COST.settingName(), ""))
                .collect(Collectors.toSet());
        // Values with the same switch point share a line.
        Map<Double, String> switches = even.planner().stream()
                .filter(at -> costs.contains(Units.plain(at.randomPageCost()))
                        || (costs.isEmpty() && at.randomPageCost() == 4))
                .collect(Collectors.toMap(
                        BreakEven.Planners::share,
                        at -> Units.plain(at.randomPageCost()),
                        (one, other) -> one + ", " + other,
                        TreeMap::new));
        return new Chart(
                "Plans for a " + even.query() + ", " + (cold ? "cold (uncached)" : "warm (cached)"),
                Chart.Axis.log("Rows selected, %"),
                Chart.Axis.log("Time, ms"),
                byPlan.entrySet().stream()
                        .map(plan -> new Chart.Series(plan.getKey(), true, plan.getValue()))
                        .toList(),
                switches.entrySet().stream()
                        .map(at -> new Chart.Mark(
                                100 * at.getKey(),
                                "where the planner turns to a sequential scan at random_page_cost = " + at.getValue()))
                        .toList(),
                (cold ? even.coldShare() : even.warmShare())
                                .map(share -> "A sequential scan really wins from " + Units.number(100 * share)
                                        + "% of the rows.")
                                .orElse("A sequential scan never won.")
                        + " Runs that were cut off are left out.");
    }

    /** The topmost step tells the plans of one query apart. */
    private static String kind(String plan) {
        return plan.replaceFirst("( on |, ).*", "").replace("Parallel ", "");
    }
}
