package pgahead.prove.users;

import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.testbed.UsersServer;
import pgahead.postgres.workload.Query;
import pgahead.prove.result.PlanStudyResult;
import pgahead.prove.trial.InterleavedRuns;
import pgahead.prove.trial.OutOfTime;
import pgahead.prove.trial.PageCosts;
import pgahead.prove.trial.PlanTimes;
import pgahead.prove.trial.QueryRunner;
import pgahead.prove.trial.Scoring;
import pgahead.util.Units;

/**
 * What the planner says of the user's queries at each {@code random_page_cost}, before anything is run. It gives the candidates, and
 * the order in which the queries are likely to gain.
 */
final class PlanSurvey {
    /** Past this, a plan that reads a large table whole is seldom the best, and on a running server it would push the application's pages out of the cache. */
    private static final double WHOLE_TABLES_UP_TO = 12;

    static final long LARGE_TABLE_BYTES = 100 * Units.MB;

    /** Plans inside a function are out of sight, so its query is tried at these. */
    private static final List<Double> BLIND_VALUES = List.of(1.1, 4.0, 12.0);

    /** What a query's other plans could gain, the most first. */
    private enum Promise {
        NEW_READ_AHEAD,
        OTHER_PLAN,
        SAME_PLAN
    }

    private record Picks(Plan present, NavigableMap<Double, Plan> byValue) {}

    private final QueryRunner runner;
    private final UsersServer server;
    private final PageCosts costs;
    private final Settings current;
    private final Settings base;
    private final List<Double> allValues;
    private final Map<Query, Picks> picks = new LinkedHashMap<>();
    private double heldBackFrom = Double.POSITIVE_INFINITY;

    /** The page cost is varied in {@code base}. */
    PlanSurvey(QueryRunner runner, UsersServer server, PageCosts costs, Settings current, Settings base) {
        this.runner = runner;
        this.server = server;
        this.costs = costs;
        this.current = current;
        this.base = base;
        allValues = costs.valuesWith(current, base);
    }

    void add(Query query) throws IOException, OutOfTime {
        Optional<Plan> present = runner.plan(query, current);
        NavigableMap<Double, Plan> byValue = new TreeMap<>();
        fill(query, allValues, byValue);
        if (!runner.hasFailed(query)) {
            picks.put(query, new Picks(present.orElseThrow(), byValue));
            if (server.isInUse()) {
                holdBackLargeScans(query);
            }
        }
    }

    /** Those that have been surveyed and have not failed since. */
    List<Query> queries() {
        return picks.keySet().stream().filter(query -> !runner.hasFailed(query)).toList();
    }

    Plan presentPlan(Query query) {
        return picksOf(query).present();
    }

    /** The values that may be timed, ascending. */
    List<Double> values() {
        return allValues.stream().filter(value -> value < heldBackFrom).toList();
    }

    Plan planAt(Query query, double value) {
        return picksOf(query).byValue().floorEntry(value).getValue();
    }

    /** Whether it has a plan that only a value which may not be timed picks. */
    boolean hasPlanHeldBack(Query query) {
        return !plansOf(query).containsAll(picksOf(query).byValue().values());
    }

    /** Whether the candidate has it read a table whole. That leaves the table cached, and no later first read of it can wait. */
    boolean spoilsFirstReads(Settings candidate, Query query) {
        return server.isInUse()
                && server.hasColdRuns()
                && picks.containsKey(query)
                && PageCosts.valueOf(candidate) > PageCosts.valueOf(current)
                && !planAt(query, PageCosts.valueOf(candidate))
                        .wholeTablesBeyond(presentPlan(query))
                        .isEmpty();
    }

    /** One for each distinct way in which the queries are planned, the nearest to PostgreSQL's default first. */
    List<Settings> candidates() {
        Map<List<Object>, Double> byPlans = new LinkedHashMap<>();
        values().stream()
                // The present value needs no change, so it stands for those like it.
                .sorted(Comparator.comparing((Double value) -> value != PageCosts.valueOf(current))
                        .thenComparingDouble(costs::distanceFromUsual))
                .forEach(value -> byPlans.putIfAbsent(
                        queries().stream().map(query -> signAt(query, value)).toList(), value));
        return byPlans.values().stream()
                .map(value -> value == PageCosts.valueOf(current)
                        ? base.with(Setting.RANDOM_PAGE_COST, current.get(Setting.RANDOM_PAGE_COST))
                        : PageCosts.at(base, value))
                .toList();
    }

    /** The queries, the likeliest gain first. Of those that are alike in that, the heaviest stays first. */
    List<Query> byPromise() {
        return queries().stream().sorted(Comparator.comparing(this::promise)).toList();
    }

    /** Each plan's time is that of the candidate for the page costs which pick it. */
    PlanStudyResult study(InterleavedRuns runs, List<Query> timed, Scoring scoring) {
        PlanTimes times = new PlanTimes(values());
        for (Query query : timed) {
            Map<Double, Plan> picked = new TreeMap<>();
            values().forEach(value -> picked.put(value, planAt(query, value)));
            Map<Plan, Timing> timings = new LinkedHashMap<>();
            for (Settings candidate : candidates()) {
                List<Timing> turns = runs.timings(candidate, query).stream()
                        .sorted(Comparator.comparingDouble(scoring::ms))
                        .toList();
                if (!turns.isEmpty()) {
                    timings.putIfAbsent(planAt(query, PageCosts.valueOf(candidate)), turns.get(turns.size() / 2));
                }
            }
            if (timings.size() > 1 && timings.keySet().containsAll(picked.values())) {
                times.add(query, picked, timings, runs.weight(query));
            }
        }
        return times.result(scoring, List.of());
    }

    private Promise promise(Query query) {
        Set<Plan> plans = plansOf(query);
        Plan present = presentPlan(query);
        return !present.mayReadAhead()
                        && plans.stream()
                                .anyMatch(plan -> plan.mayReadAhead()
                                        && plan.wholeTablesBeyond(present).isEmpty())
                ? Promise.NEW_READ_AHEAD
                : plans.size() > 1 ? Promise.OTHER_PLAN : Promise.SAME_PLAN;
    }

    private void holdBackLargeScans(Query query) throws IOException {
        double safe = Math.max(
                costs.inServersUnits(WHOLE_TABLES_UP_TO),
                Math.max(PageCosts.valueOf(current), PageCosts.valueOf(base)));
        for (double value : allValues) {
            List<String> tables = planAt(query, value).wholeTablesBeyond(planAt(query, Math.min(value, safe)));
            if (value < heldBackFrom
                    && !tables.isEmpty()
                    && runner.attempt(query, () -> server.bytesOf(query, tables))
                                    .orElse(0L)
                            >= LARGE_TABLE_BYTES) {
                heldBackFrom = value;
            }
        }
    }

    private Set<Plan> plansOf(Query query) {
        return values().stream().map(value -> planAt(query, value)).collect(Collectors.toSet());
    }

    private Object signAt(Query query, double value) {
        return !server.hidesQueries(query)
                ? planAt(query, value)
                : List.of(
                        planAt(query, value),
                        Collections.min(
                                BLIND_VALUES,
                                Comparator.comparingDouble(
                                        blind -> Math.abs(Math.log(costs.inServersUnits(blind) / value)))));
    }

    /** A plan's cost grows in a line with the value, so one that is the cheapest at two values is the cheapest between them. */
    private void fill(Query query, List<Double> values, Map<Double, Plan> byValue) throws IOException, OutOfTime {
        for (double end : List.of(values.getFirst(), values.getLast())) {
            if (!byValue.containsKey(end)) {
                runner.plan(query, PageCosts.at(base, end)).ifPresent(plan -> byValue.put(end, plan));
            }
        }
        if (values.size() > 2 && !Objects.equals(byValue.get(values.getFirst()), byValue.get(values.getLast()))) {
            int middle = values.size() / 2;
            fill(query, values.subList(0, middle + 1), byValue);
            fill(query, values.subList(middle, values.size()), byValue);
        }
    }

    private Picks picksOf(Query query) {
        return Objects.requireNonNull(picks.get(query));
    }
}
