package pgahead.prove;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.settings.Versions;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QuerySet;
import pgahead.postgres.workload.SelectivitySeries;
import pgahead.util.Units;

/**
 * Finds the {@code random_page_cost} whose plans are fastest. The setting changes nothing but the choice of plan, so
 * each distinct plan is timed once, and the planner is asked which it picks at each value.
 */
public final class PlanStudy {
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
            @JsonProperty("worst_warm") double worstWarm) {}

    public record Outcome(
            @JsonProperty("queries") List<QueryPlans> queries,
            @JsonProperty("slowdowns") List<Slowdown> slowdowns,
            @JsonProperty("break_even") List<BreakEven> breakEven) {}

    /** Changing plans is a risk in itself, so the value that was advised stays unless it loses by more. */
    private static final double TOLERANCE = 1.03;
    /** A plan that nobody picks need only show whether it is the best. */
    private static final double UNPICKED_PATIENCE = 3;

    /** Past this, the planner scans whole tables, which on a running server would cache them and so spoil all later first reads. */
    private static final double MAX_COST_FOR_FIRST_READS = 12;

    /** From this gain on, a query may be worth a value of its own. */
    private static final double OWN_VALUE_GAIN = 1.5;

    private static final int MAX_OWN_VALUES = 2;

    /** For the user's queries, of the values that get this much, the one nearest to PostgreSQL's default is the safest for all others. */
    private static final double ENOUGH_OF_THE_GAIN = 0.75;

    private record Studied(Map<Double, Plan> picks, Map<Plan, Timing> timings, double weight) {
        double pickedMs(double value, Scoring by) {
            return weight * by.ms(Objects.requireNonNull(timings.get(picks.get(value))));
        }

        double bestMs(Scoring by) {
            return weight * timings.values().stream().mapToDouble(by::ms).min().orElseThrow();
        }
    }

    private final QueryRunner runner;
    private final Scoring scoring;
    private final double usualValue;
    private final Map<Query, Studied> studied = new LinkedHashMap<>();
    private final List<BreakEven> breakEvens = new ArrayList<>();
    private final Set<Double> values = new TreeSet<>();

    /** The values tried are multiples of the server's {@code seq_page_cost}. */
    PlanStudy(QueryRunner runner, Scoring scoring, double seqPageCost) {
        this.runner = runner;
        this.scoring = scoring;
        usualValue = seqPageCost * Double.parseDouble(Setting.RANDOM_PAGE_COST.defaultIn(Versions.NEWEST));
        boolean firstReads =
                runner.testbed().comparesCold() && !runner.testbed().controlsCache();
        PAGE_COSTS.stream()
                .filter(value -> !firstReads || value <= MAX_COST_FOR_FIRST_READS)
                .forEach(value -> values.add(Units.significant(value * seqPageCost)));
    }

    /** Times the plans of as many queries as fit. */
    void run(Settings start, Settings current, QuerySet queries) throws IOException, OutOfTime {
        values.addAll(List.of(valueOf(start), valueOf(current)));
        runner.announce("timing each plan");
        for (Query query :
                queries.all().stream().filter(Query::isPlannersChoice).toList()) {
            study(
                    query,
                    start,
                    valueOf(current),
                    queries.series().stream()
                            .filter(sizes -> sizes.queries().contains(query))
                            .flatMap(sizes -> sizes.alternatives().stream())
                            .toList());
        }
        for (SelectivitySeries sizes : queries.series()) {
            breakEvens.add(BreakEven.of(
                    sizes, query -> Objects.requireNonNull(studied.get(query)).timings(), runner, start, values));
        }
    }

    /** One timing of each plan shows no noise, so the best value still has to beat {@code start} in further runs. */
    Settings improve(Settings start, Settings current, Search search, double untilShare) throws IOException {
        double incumbent = valueOf(start);
        List<Double> allowed = values.stream()
                .filter(value -> !scoring.guardsCold()
                        || totalMs(value, Scoring.COLD) <= Preference.COLD_TOLERANCE * totalMs(incumbent, Scoring.COLD))
                .toList();
        double leastMs = allowed.stream()
                .mapToDouble(value -> totalMs(value, scoring))
                .min()
                .orElseThrow();
        if (totalMs(incumbent, scoring) <= TOLERANCE * leastMs) {
            return start;
        }
        if (studied.keySet().stream().anyMatch(query -> query.use().isPresent())) {
            // Single timings cannot tell near equals apart, and a race would use up the first reads that the fresh runs
            // need.
            double enoughMs = leastMs + (1 - ENOUGH_OF_THE_GAIN) * (totalMs(incumbent, scoring) - leastMs);
            return at(
                    start,
                    allowed.stream()
                            .filter(value -> totalMs(value, scoring) <= enoughMs)
                            .min(Comparator.comparingDouble(value -> Math.abs(Math.log(value / usualValue))))
                            .orElseThrow());
        }
        // Values that pick the same plans tie. The server's own needs no change; else the middle one is the safest.
        List<Double> tied = allowed.stream()
                .filter(value -> totalMs(value, scoring) == leastMs)
                .toList();
        double best = tied.contains(valueOf(current)) ? valueOf(current) : tied.get(tied.size() / 2);
        Settings proposed = best == valueOf(current)
                ? start.with(Setting.RANDOM_PAGE_COST, current.get(Setting.RANDOM_PAGE_COST))
                : at(start, best);
        List<Query> replanned = studied.entrySet().stream()
                .filter(entry -> !Objects.equals(
                        entry.getValue().picks().get(best),
                        entry.getValue().picks().get(incumbent)))
                .map(Map.Entry::getKey)
                .toList();
        return search.choose(Setting.RANDOM_PAGE_COST.settingName(), start, List.of(proposed), replanned, untilShare);
    }

    /** Values that some query seems to want instead of the one that suits the rest; the greatest saving first. */
    List<Double> valuesForSingleQueries(Settings chosen) {
        double common = valueOf(chosen);
        return studied.values().stream()
                .filter(query -> query.pickedMs(common, scoring) >= OWN_VALUE_GAIN * query.bestMs(scoring))
                .sorted(Comparator.comparingDouble(query -> query.bestMs(scoring) - query.pickedMs(common, scoring)))
                .map(query -> Collections.min(
                        values,
                        Comparator.comparingDouble((Double value) -> query.pickedMs(value, scoring))
                                .thenComparingDouble(value -> Math.abs(Math.log(value / common)))))
                .distinct()
                .limit(MAX_OWN_VALUES)
                .toList();
    }

    Outcome outcome() {
        List<QueryPlans> plans = studied.entrySet().stream()
                .map(entry -> describe(entry.getKey(), entry.getValue()))
                .toList();
        List<Slowdown> slowdowns = studied.isEmpty()
                ? List.of()
                : values.stream()
                        .map(value -> new Slowdown(
                                value,
                                Units.significant(meanSlowdown(value)),
                                Optional.of(value)
                                        .filter(_ -> runner.testbed().comparesCold())
                                        .map(_ -> worst(value, Scoring.COLD)),
                                worst(value, Scoring.WARM)))
                        .toList();
        return new Outcome(plans, slowdowns, List.copyOf(breakEvens));
    }

    static Settings at(Settings settings, double value) {
        return settings.with(Setting.RANDOM_PAGE_COST, Units.plain(value));
    }

    private void study(Query query, Settings start, double currentValue, List<Map<String, String>> alternatives)
            throws IOException, OutOfTime {
        Map<Double, Plan> picks = new TreeMap<>();
        for (double value : values) {
            runner.plan(query, at(start, value)).ifPresent(plan -> picks.put(value, plan));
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
                runner.time(query, at(start, pick.getKey()), runner.runLimit())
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
            if (!timings.values().stream().allMatch(Timing::comparableCold)) {
                timings.replaceAll((_, timing) -> timing.withoutComparableCold());
            }
            studied.put(
                    query,
                    new Studied(
                            picks,
                            timings,
                            query.weight(scoring.ms(Objects.requireNonNull(timings.get(picks.get(currentValue)))))));
        }
    }

    private double totalMs(double value, Scoring by) {
        return studied.values().stream()
                .mapToDouble(query -> query.pickedMs(value, by))
                .sum();
    }

    private double meanSlowdown(double value) {
        return totalMs(value, scoring)
                / studied.values().stream()
                        .mapToDouble(query -> query.bestMs(scoring))
                        .sum();
    }

    private double worst(double value, Scoring state) {
        return Units.significant(studied.values().stream()
                .mapToDouble(query -> query.pickedMs(value, state) / query.bestMs(state))
                .max()
                .orElseThrow());
    }

    private QueryPlans describe(Query query, Studied found) {
        return new QueryPlans(
                query.name(),
                found.timings().entrySet().stream()
                        .map(entry -> new TimedPlan(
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

    private static double valueOf(Settings settings) {
        return Double.parseDouble(settings.get(Setting.RANDOM_PAGE_COST));
    }
}
