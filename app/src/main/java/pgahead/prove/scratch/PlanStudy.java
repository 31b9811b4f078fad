package pgahead.prove.scratch;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QuerySet;
import pgahead.postgres.workload.SelectivitySeries;
import pgahead.prove.result.BreakEven;
import pgahead.prove.result.PlanStudyResult;
import pgahead.prove.trial.OutOfTime;
import pgahead.prove.trial.PageCosts;
import pgahead.prove.trial.PlanTimes;
import pgahead.prove.trial.Preference;
import pgahead.prove.trial.QueryRunner;
import pgahead.prove.trial.Scoring;
import pgahead.prove.trial.Search;

/**
 * Finds the {@code random_page_cost} whose plans are fastest. The setting changes nothing but the choice of plan, so
 * each distinct plan is timed once, and the planner is asked which it picks at each value.
 */
final class PlanStudy {
    /** Changing plans is a risk in itself, so the value that was advised stays unless it loses by more. */
    private static final double TOLERANCE = 1.03;

    /** A plan that nobody picks need only show whether it is the best. */
    private static final double UNPICKED_PATIENCE = 3;

    private final QueryRunner runner;
    private final Scoring scoring;
    private final List<Double> values;
    private final PlanTimes times;
    private final List<BreakEven> breakEvens = new ArrayList<>();

    PlanStudy(QueryRunner runner, Scoring scoring, List<Double> values) {
        this.runner = runner;
        this.scoring = scoring;
        this.values = values;
        times = new PlanTimes(values);
    }

    /** Times the plans of as many queries as fit. */
    void run(Settings start, QuerySet queries) throws IOException, OutOfTime {
        runner.announce("timing each plan");
        for (Query query :
                queries.all().stream().filter(Query::isPlannersChoice).toList()) {
            study(
                    query,
                    start,
                    queries.series().stream()
                            .filter(sizes -> sizes.queries().contains(query))
                            .flatMap(sizes -> sizes.alternatives().stream())
                            .toList());
        }
        for (SelectivitySeries sizes : queries.series()) {
            breakEvens.add(BreakEvens.of(sizes, times::timingsOf, runner, start, values));
        }
    }

    /** One timing of each plan shows no noise, so the best value still has to beat {@code start} in further runs. */
    Settings improve(Settings start, Settings current, Search search, double untilShare) throws IOException {
        double incumbent = PageCosts.valueOf(start);
        List<Double> allowed = values.stream()
                .filter(value -> !scoring.guardsCold()
                        || times.totalMs(value, Scoring.COLD)
                                <= Preference.COLD_TOLERANCE * times.totalMs(incumbent, Scoring.COLD))
                .toList();
        double leastMs = allowed.stream()
                .mapToDouble(value -> times.totalMs(value, scoring))
                .min()
                .orElseThrow();
        if (times.totalMs(incumbent, scoring) <= TOLERANCE * leastMs) {
            return start;
        }
        // Values that pick the same plans tie. The server's own needs no change; else the middle one is the safest.
        List<Double> tied = allowed.stream()
                .filter(value -> times.totalMs(value, scoring) == leastMs)
                .toList();
        Settings proposed = tied.contains(PageCosts.valueOf(current))
                ? start.with(Setting.RANDOM_PAGE_COST, current.get(Setting.RANDOM_PAGE_COST))
                : PageCosts.at(start, tied.get(tied.size() / 2));
        return search.choose(
                Setting.RANDOM_PAGE_COST.settingName(),
                start,
                List.of(proposed),
                times.replannedBetween(PageCosts.valueOf(proposed), incumbent),
                untilShare);
    }

    PlanStudyResult result() {
        return times.result(scoring, breakEvens);
    }

    private void study(Query query, Settings start, List<Map<String, String>> alternatives)
            throws IOException, OutOfTime {
        Map<Double, Plan> picks = new TreeMap<>();
        for (double value : values) {
            runner.plan(query, PageCosts.at(start, value)).ifPresent(plan -> picks.put(value, plan));
        }
        Map<Plan, Query> forced = new LinkedHashMap<>();
        for (Map<String, String> switches : alternatives) {
            runner.plan(query.with(switches), start).ifPresent(plan -> forced.put(plan, query.with(switches)));
        }
        if (forced.isEmpty() && Set.copyOf(picks.values()).size() < 2) {
            // No value makes a difference to this query.
            return;
        }
        Map<Plan, Timing> timings = new LinkedHashMap<>();
        for (Map.Entry<Double, Plan> pick : picks.entrySet()) {
            if (!timings.containsKey(pick.getValue())) {
                runner.time(query, PageCosts.at(start, pick.getKey()), runner.runLimit())
                        .ifPresent(timing -> timings.put(pick.getValue(), timing));
            }
        }
        forced.keySet().removeAll(timings.keySet());
        for (Map.Entry<Plan, Query> other : forced.entrySet()) {
            double bestMs =
                    timings.values().stream().mapToDouble(Timing::totalMs).min().orElseThrow();
            Duration patience = Duration.ofMillis(Math.min(
                    (long) (UNPICKED_PATIENCE * bestMs) + 100, runner.runLimit().toMillis()));
            runner.time(other.getValue(), start, patience).ifPresent(timing -> timings.put(other.getKey(), timing));
        }
        if (!runner.hasFailed(query)) {
            times.add(query, picks, timings, 1);
        }
    }
}
