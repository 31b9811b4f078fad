package pgahead.benchmarks;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import pgahead.measure.Samples;
import pgahead.measure.Turns;
import pgahead.postgres.client.Plan;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.settings.PinSettings;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.ScratchTestbed;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.TpchSuite;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
        name = "best-plans",
        description = "What prove finds for TPC-H, against a wide search for each query's best plan.")
final class BestPlans implements Callable<Integer> {
    /** A server's settings, and each query's own. */
    private record Way(String name, Settings settings, Map<String, Map<String, String>> pins) {}

    private record Times(Samples cold, Samples warm) {}

    private static final List<String> PAGE_COSTS = List.of("4", "1.1", "2", "8", "16", "50");
    private static final Duration LIMIT = Duration.ofSeconds(30);

    /** Cold or warm, for the wide search's best plan with "no loss". */
    private static final double MOST_LOSS = 1.2;

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--scale", description = "Default: 0.02.")
    private double scale = 0.02;

    @Option(names = "--cache-hit", description = "Default: 0.9.")
    private double cacheHit = 0.9;

    @Option(names = "--time", description = "Of each proof (default: 5min).")
    private String time = "5min";

    @Option(names = "--rounds", description = "Of the final runs (default: 3).")
    private int rounds = 3;

    @Override
    public Integer call() throws Exception {
        try (ScratchCluster cluster = ScratchCluster.create(
                Installation.choose(Optional.empty(), Optional.of(18), System.getenv()), directory)) {
            TpchSuite suite = new TpchSuite(scale, 1);
            List<Query> queries = suite.queries().all();
            ScratchTestbed testbed = ScratchTestbed.load(cluster, suite, _ -> {});
            Settings defaults = Settings.defaults(18);
            List<Way> ways = new ArrayList<>();
            List<Way> starts = List.of(
                    new Way("defaults", defaults, Map.of()),
                    new Way(
                            "pgtune",
                            defaults.with(Setting.RANDOM_PAGE_COST, "1.1")
                                    .with(Setting.EFFECTIVE_IO_CONCURRENCY, "200"),
                            Map.of()));
            Settings ample = defaults.with(Setting.IO_WORKERS, "16").with(Setting.EFFECTIVE_IO_CONCURRENCY, "64");
            Way wide = new Way("wide search", ample, new HashMap<>());
            Map<Way, Map<String, Map<String, String>>> harmless = Maps.toMap(starts, _ -> new HashMap<>());
            for (Query query : queries) {
                Map<Way, Timing> before = new HashMap<>();
                for (Way start : starts) {
                    before.put(start, testbed.time(query, start.settings, LIMIT, LIMIT));
                }
                Map<Map<String, String>, Timing> plans = search(testbed, query, ample, before.values());
                wide.pins.put(query.name(), best(plans).orElseThrow());
                before.forEach((start, timing) -> Objects.requireNonNull(harmless.get(start))
                        .put(
                                query.name(),
                                best(Maps.filterValues(plans, plan -> isHarmless(plan, timing)))
                                        .orElse(Map.of(
                                                "random_page_cost", start.settings.get(Setting.RANDOM_PAGE_COST)))));
            }
            for (Way start : starts) {
                ways.add(start);
                testbed.refusal(start.settings);
                ways.add(proved(start, cluster, queries));
                ways.add(new Way("  no loss", ample, Objects.requireNonNull(harmless.get(start))));
            }
            ways.add(wide);
            compare(testbed, queries, ways);
            if (!testbed.isVerified()) {
                throw new IOException("the cold runs were not cold");
            }
        }
        return 0;
    }

    private Way proved(Way start, ScratchCluster cluster, List<Query> queries) throws Exception {
        cluster.stop();
        Path own = cluster.dataDirectory().resolve("postgresql.auto.conf");
        Files.write(
                own,
                start.settings.only(Setting::isPerSession).byName().entrySet().stream()
                        .map(setting -> setting.getKey() + " = " + setting.getValue())
                        .toList());
        Path file = Files.write(
                cluster.socketDirectory().resolve("tpch.sql"),
                queries.stream()
                        .map(query -> "-- name: " + query.name() + "\n" + query.sql() + ";")
                        .toList());
        JsonProgram proof = JsonProgram.pgahead(
                "prove",
                "-D",
                cluster.dataDirectory().toString(),
                "-U",
                ScratchCluster.USER,
                "--queries",
                file.toString(),
                "--yes",
                "--cache-hit",
                String.valueOf(cacheHit),
                "--time",
                time);
        Files.writeString(own, "");
        Map<String, Map<String, String>> pins = new TreeMap<>();
        for (JsonNode query : proof.output().at("/change_request/queries")) {
            query.at("/pin/settings")
                    .forEachEntry((name, value) -> pins.computeIfAbsent(
                                    query.get("name").asString(), _ -> new TreeMap<>())
                            .put(name, value.asString()));
        }
        System.out.println(Units.format(
                "From %s, in %.0f s: %s%n  %s",
                start.name, proof.seconds(), proof.output().get("verdict").asString(), pins));
        return new Way("  proved", Contestants.following(proof.output(), start.settings), pins);
    }

    /** Each page cost with each method turned off, and each pair of methods. A plan is timed once. */
    private Map<Map<String, String>, Timing> search(
            ScratchTestbed testbed, Query query, Settings settings, Collection<Timing> before) throws IOException {
        Map<Plan, Map<String, String>> byPlan = new LinkedHashMap<>();
        List<Map<String, String>> pins = new ArrayList<>();
        for (String cost : PAGE_COSTS) {
            pins.add(Map.of("random_page_cost", cost));
            PinSettings.METHODS.forEach(method -> pins.add(Map.of("random_page_cost", cost, method, "off")));
        }
        Sets.combinations(new LinkedHashSet<>(PinSettings.METHODS), 2)
                .forEach(pair -> pins.add(Maps.toMap(pair, _ -> "off")));
        for (Map<String, String> pin : pins) {
            byPlan.putIfAbsent(testbed.plan(query.with(pin), settings), pin);
        }
        // A plan that is slower in all than every start is of no use.
        double worstMs = before.stream().mapToDouble(this::score).max().orElseThrow();
        Map<Map<String, String>, Timing> timings = new LinkedHashMap<>();
        for (Map<String, String> pin : byPlan.values()) {
            timings.put(
                    pin, testbed.time(query.with(pin), settings, limit(worstMs / (1 - cacheHit)), limit(2 * worstMs)));
        }
        return Maps.filterValues(timings, timing -> !timing.cutShort());
    }

    private Optional<Map<String, String>> best(Map<Map<String, String>, Timing> plans) {
        return plans.entrySet().stream()
                .min(Comparator.comparingDouble(plan -> score(plan.getValue())))
                .map(Map.Entry::getKey);
    }

    private static boolean isHarmless(Timing plan, Timing before) {
        return plan.warmMs() <= MOST_LOSS * before.warmMs()
                && plan.coldMs().orElseThrow() <= MOST_LOSS * before.coldMs().orElseThrow();
    }

    /** Fresh runs, so that no way profits from the luck that it had while it was chosen. */
    private void compare(ScratchTestbed testbed, List<Query> queries, List<Way> ways) throws IOException {
        double[] totalMs = new double[ways.size()];
        for (Query query : queries) {
            List<Times> times = ways.stream()
                    .map(_ -> new Times(new Samples(), new Samples()))
                    .toList();
            for (int round = 0; round < rounds; round++) {
                for (int at :
                        Turns.inRound(IntStream.range(0, ways.size()).boxed().toList(), round)) {
                    Way way = ways.get(at);
                    Timing timing = testbed.time(
                            query.with(way.pins.getOrDefault(query.name(), Map.of())), way.settings, LIMIT, LIMIT);
                    times.get(at).cold.add(timing.coldMs().orElseThrow());
                    times.get(at).warm.add(timing.warmMs());
                }
            }
            Arrays.setAll(
                    totalMs,
                    at -> totalMs[at]
                            + score(
                                    times.get(at).cold.median(),
                                    times.get(at).warm.median()));
            System.out.println(Units.format("%-4s", query.name())
                    + times.stream()
                            .map(each -> Units.format("%8.0f /%6.1f", each.cold.median(), each.warm.median()))
                            .collect(Collectors.joining()));
        }
        System.out.println("Above are the ms cold / warm of each way, and these are their weighed totals:");
        for (int at = 0; at < ways.size(); at++) {
            System.out.println(Units.format(
                    "%-12s %6.0f ms, %.2f of the wide search's",
                    ways.get(at).name, totalMs[at], totalMs[at] / totalMs[ways.size() - 1]));
        }
    }

    private double score(Timing timing) {
        return score(timing.coldMs().orElseThrow(), timing.warmMs());
    }

    private double score(double coldMs, double warmMs) {
        return (1 - cacheHit) * coldMs + cacheHit * warmMs;
    }

    private static Duration limit(double ms) {
        return Duration.ofMillis((long) Math.min(ms + 1, (double) LIMIT.toMillis()));
    }
}
