package pgahead.benchmarks;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.ScratchTestbed;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;
import pgahead.prove.result.PlanStudyResult;
import pgahead.util.Units;

/**
 * Every combination of a version's settings, on the built-in queries. {@code random_page_cost} changes nothing but the
 * plan, and a plan of index scans alone reads nothing ahead, so combinations that share such a run share its time.
 */
final class SettingsGrid {
    static final Duration RUN_TIME = Duration.ofSeconds(20);

    private record Run(Query query, Plan plan, Optional<Settings> readingAhead) {}

    private final ScratchTestbed testbed;
    private final List<Query> queries;
    private final Map<Run, Timing> timings = new HashMap<>();

    SettingsGrid(ScratchTestbed testbed, List<Query> queries) {
        this.testbed = testbed;
        this.queries = queries;
    }

    /** Each way of reading ahead with each page cost, and its time for each query. */
    Map<Settings, List<Timing>> run(Settings defaults) throws IOException {
        Map<Double, List<Plan>> plansByCost = new LinkedHashMap<>();
        for (double cost : PlanStudyResult.PAGE_COSTS) {
            List<Plan> plans = new ArrayList<>();
            for (Query query : queries) {
                plans.add(testbed.plan(query.plannable(), defaults.with(Setting.RANDOM_PAGE_COST, Units.plain(cost))));
            }
            plansByCost.put(cost, plans);
        }
        Map<Settings, List<Timing>> grid = new LinkedHashMap<>();
        // Query by query, so that a slow spell of the machine does not fall on one combination alone.
        for (int index = 0; index < queries.size(); index++) {
            for (Settings way : waysOfReading(defaults)) {
                for (Map.Entry<Double, List<Plan>> cost : plansByCost.entrySet()) {
                    Settings settings = way.with(Setting.RANDOM_PAGE_COST, Units.plain(cost.getKey()));
                    Timing timing = time(queries.get(index), cost.getValue().get(index), way, settings);
                    grid.computeIfAbsent(settings, _ -> new ArrayList<>()).add(timing);
                }
            }
        }
        return grid;
    }

    private Timing time(Query query, Plan plan, Settings way, Settings settings) throws IOException {
        boolean readsAhead =
                plan.steps().stream().anyMatch(step -> step.startsWith("Seq Scan") || step.startsWith("Bitmap"));
        Run run = new Run(query, plan, Optional.of(way).filter(_ -> readsAhead));
        Timing timing = timings.get(run);
        if (timing == null) {
            timing = testbed.time(query, settings, RUN_TIME, RUN_TIME);
            timings.put(run, timing);
        }
        return timing;
    }

    /** 18 has no more than 64 reads in flight, whatever the concurrency. */
    private static List<Settings> waysOfReading(Settings defaults) {
        if (!defaults.has(Setting.IO_METHOD)) {
            return IntStream.of(0, 1, 4, 8, 16, 32, 64, 256)
                    .mapToObj(value -> withConcurrency(defaults, value))
                    .toList();
        }
        return Stream.concat(
                        Stream.of(defaults.with(Setting.IO_METHOD, "sync")),
                        IntStream.of(3, 8, 32).mapToObj(workers -> withWorkers(defaults, workers)))
                .flatMap(method -> IntStream.of(4, 16, 64).mapToObj(value -> withConcurrency(method, value)))
                .flatMap(way -> Stream.of("128kB", "1MB")
                        .map(limit ->
                                way.with(Setting.IO_COMBINE_LIMIT, limit).with(Setting.IO_MAX_COMBINE_LIMIT, limit)))
                .toList();
    }

    /** A pool keeps that many ready, and may still grow to its default size. */
    private static Settings withWorkers(Settings defaults, int workers) {
        return defaults.has(Setting.IO_WORKERS)
                ? defaults.with(Setting.IO_WORKERS, workers)
                : defaults.with(Setting.IO_MIN_WORKERS, workers)
                        .with(
                                Setting.IO_MAX_WORKERS,
                                Math.max(workers, Integer.parseInt(defaults.get(Setting.IO_MAX_WORKERS))));
    }

    private static Settings withConcurrency(Settings settings, int value) {
        return settings.with(Setting.EFFECTIVE_IO_CONCURRENCY, value).with(Setting.MAINTENANCE_IO_CONCURRENCY, value);
    }
}
