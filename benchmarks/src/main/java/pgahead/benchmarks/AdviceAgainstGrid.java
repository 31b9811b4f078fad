package pgahead.benchmarks;

import static pgahead.benchmarks.QueryRace.State.COLD;
import static pgahead.benchmarks.QueryRace.State.WARM;
import static pgahead.util.Units.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import pgahead.measure.Samples;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.ScratchTestbed;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.ModelSuite;
import pgahead.postgres.workload.Query;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
        name = "prove",
        description = "The advice of tune and of prove on a real server, against the best of a grid of settings.")
final class AdviceAgainstGrid implements Callable<Integer> {
    private static final double SLOWER = 1.10;

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--pg-version", description = "Default: 18.")
    private int version = 18;

    @Option(names = "--size", description = "Of the larger table on which all are judged (default: 128MB).")
    private String size = "128MB";

    @Option(names = "--time", description = "For prove (default: 5min).")
    private String time = "5min";

    @Option(names = "--profile", description = "A saved default run of tune on DIR, in place of a new one.")
    private @Nullable Path profile;

    @Option(names = "--rounds", description = "Of the fresh runs (default: 3).")
    private int rounds = 3;

    @Option(names = "--no-grid", description = "Compare only the defaults, pgtune, tune and prove.")
    private boolean noGrid;

    @Override
    public Integer call() throws Exception {
        Settings defaults = Settings.defaults(version);
        Map<String, Settings> contestants = advice(defaults);
        ModelSuite suite = new ModelSuite(Units.parseBytes(size), false, 1);
        List<Query> queries = suite.queries().all();
        try (ScratchCluster cluster = ScratchCluster.create(
                Installation.choose(Optional.empty(), Optional.of(version), System.getenv()), directory)) {
            ScratchTestbed testbed = ScratchTestbed.load(cluster, suite, _ -> {});
            if (!noGrid) {
                contestants.put("best", bestOfGrid(testbed, queries, defaults));
            }
            QueryRace race = QueryRace.run(testbed, queries, contestants, rounds);
            Contestants.print(contestants);
            race.print("All queries", _ -> true, List.of(COLD, WARM));
            race.print("Joins", query -> query.kind() == Query.Kind.JOIN, List.of(COLD));
            if (!noGrid) {
                compareWithBest(contestants, race, queries);
            }
            printSlower(race, queries);
            if (!testbed.isVerified()) {
                throw new IOException("the cold runs were not cold");
            }
        }
        return 0;
    }

    private Settings bestOfGrid(ScratchTestbed testbed, List<Query> queries, Settings defaults) throws IOException {
        Map<Settings, List<Timing>> grid = new SettingsGrid(testbed, queries).run(defaults);
        Map.Entry<Settings, List<Timing>> best = Collections.min(
                grid.entrySet(),
                Map.Entry.comparingByValue(
                        Comparator.comparingDouble(timings -> mean(timings, COLD) * mean(timings, WARM))));
        System.out.println(format(
                "PostgreSQL %d, %d combinations; the best for cold alone takes %.2f of the best's cold time, for warm alone %.2f",
                version,
                grid.size(),
                least(grid, COLD) / mean(best.getValue(), COLD),
                least(grid, WARM) / mean(best.getValue(), WARM)));
        return best.getKey();
    }

    /** As a user gets it, from the commands. */
    private Map<String, Settings> advice(Settings defaults) throws IOException, InterruptedException {
        Path saved = Files.createTempFile("pgahead-benchmark", ".json");
        try {
            String source = profile == null ? directory.toString() : "--profile=" + profile;
            JsonNode tune = JsonProgram.pgahead("tune", source, "--pg-version=" + version, "--save=" + saved)
                    .output();
            JsonProgram proving = JsonProgram.pgahead(
                    "prove", directory.toString(), "--pg-version=" + version, "--profile=" + saved, "--time=" + time);
            JsonNode prove = proving.output();
            System.out.println(format(
                    "prove took %.0f s, %.2f of its --time of %s",
                    proving.seconds(),
                    1e3 * proving.seconds() / Units.parseTime(time).toMillis(),
                    time));
            tune.path("advice").forEach(advice -> {
                if (advice.path("reason").asString().matches(".*(slower|Cost).*")
                        && !advice.path("value").equals(advice.path("current"))) {
                    System.out.println("tune says of " + advice.path("name").asString() + ": "
                            + advice.path("reason").asString());
                }
            });
            System.out.println("prove says: " + prove.path("verdict").asString());
            Settings pgtune = defaults;
            for (Setting setting : defaults.values().keySet()) {
                JsonNode ruleOfThumb = prove.path("candidates")
                        .valueStream()
                        .filter(candidate -> candidate.path("name").asString().equals("rule-of-thumb"))
                        .findFirst()
                        .orElseThrow();
                pgtune = pgtune.with(
                        setting,
                        ruleOfThumb.path("settings").path(setting.settingName()).asString());
            }
            Map<String, Settings> contestants = new LinkedHashMap<>();
            contestants.put(Contestants.DEFAULTS, defaults);
            contestants.put("pgtune", pgtune);
            contestants.put("tune", Contestants.following(tune, defaults));
            contestants.put("prove", Contestants.following(prove, defaults));
            return contestants;
        } finally {
            Files.delete(saved);
        }
    }

    private static void compareWithBest(Map<String, Settings> contestants, QueryRace race, List<Query> queries) {
        Query sparse = queries.stream()
                .filter(query -> query.name().equals("random 5%"))
                .findFirst()
                .orElseThrow();
        for (String name : contestants.keySet()) {
            double cold = race.geometricMeanMs(name, queries, COLD) / race.geometricMeanMs("best", queries, COLD);
            double warm = race.geometricMeanMs(name, queries, WARM) / race.geometricMeanMs("best", queries, WARM);
            System.out.println(format(
                    "%-8s %.2f of the best (cold %.2f, warm %.2f); cold random 5%% %.0f ms",
                    name,
                    Math.sqrt(cold * warm),
                    cold,
                    warm,
                    race.ms(name, sparse, COLD).median()));
        }
    }

    private static void printSlower(QueryRace race, List<Query> queries) {
        for (String name : List.of("tune", "prove")) {
            for (Query query : queries) {
                for (QueryRace.State state : QueryRace.State.values()) {
                    Samples advised = race.ms(name, query, state);
                    Samples before = race.ms(Contestants.DEFAULTS, query, state);
                    if (advised.quantile(0) > SLOWER * before.quantile(1)) {
                        System.out.println(format(
                                "%s makes %s %s slower in every round: %.2f",
                                name, query.name(), state, advised.median() / before.median()));
                    }
                }
            }
        }
    }

    private static double least(Map<Settings, List<Timing>> grid, QueryRace.State state) {
        return grid.values().stream()
                .mapToDouble(timings -> mean(timings, state))
                .min()
                .orElseThrow();
    }

    private static double mean(List<Timing> timings, QueryRace.State state) {
        return Samples.geometricMean(timings.stream().map(state::ms).toList());
    }
}
