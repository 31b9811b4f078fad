package pgahead.benchmarks;

import static pgahead.common.Units.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;
import pgahead.common.Samples;
import pgahead.common.Units;
import pgahead.postgres.Installation;
import pgahead.postgres.ScratchCluster;
import pgahead.postgres.settings.Setting;
import pgahead.testbed.ScratchTestbed;
import pgahead.testbed.Settings;
import pgahead.testbed.Timing;
import pgahead.tune.advice.ServerFacts;
import pgahead.workload.ModelSuite;
import pgahead.workload.Query;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
        name = "prove",
        description = "The advice of tune and of prove on a real server, against the best of a grid of settings.")
final class AdviceAgainstGrid implements Callable<Integer> {
    private static final ToDoubleFunction<Timing> COLD = AdviceAgainstGrid::coldMs;
    private static final ToDoubleFunction<Timing> WARM = Timing::warmMs;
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

    @Override
    public Integer call() throws Exception {
        Settings defaults = Settings.current(new ServerFacts(version, OptionalDouble.empty()));
        Map<String, Settings> contestants = advice(defaults);
        ModelSuite suite = new ModelSuite(Units.parseBytes(size), false, 1);
        List<Query> queries = suite.queries().all();
        try (ScratchCluster cluster = ScratchCluster.create(
                Installation.choose(Optional.empty(), Optional.of(version), System.getenv()), directory)) {
            ScratchTestbed testbed = ScratchTestbed.load(cluster, suite, _ -> {});
            Map<Settings, List<Timing>> grid = new SettingsGrid(testbed, queries).run(defaults);
            Map.Entry<Settings, List<Timing>> best = Collections.min(
                    grid.entrySet(),
                    Map.Entry.comparingByValue(
                            Comparator.comparingDouble(timings -> mean(timings, COLD) * mean(timings, WARM))));
            contestants.put("best", best.getKey());
            System.out.println(format(
                    "PostgreSQL %d, %d combinations; the best for cold alone takes %.2f of the best's cold time, for warm alone %.2f",
                    version,
                    grid.size(),
                    least(grid, COLD) / mean(best.getValue(), COLD),
                    least(grid, WARM) / mean(best.getValue(), WARM)));
            report(contestants, raceAfresh(testbed, queries, contestants), queries);
            if (!testbed.isVerified()) {
                throw new IOException("the cold runs were not cold");
            }
        }
        return 0;
    }

    /** As a user gets it, from the commands. */
    private Map<String, Settings> advice(Settings defaults) throws IOException, InterruptedException {
        Path saved = Files.createTempFile("pgahead-benchmark", ".json");
        try {
            String source = profile == null ? directory.toString() : "--profile=" + profile;
            JsonNode tune = JsonProgram.pgahead("tune", source, "--pg-version=" + version, "--save=" + saved)
                    .output();
            JsonNode prove = JsonProgram.pgahead(
                            "prove",
                            directory.toString(),
                            "--pg-version=" + version,
                            "--profile=" + saved,
                            "--time=" + time)
                    .output();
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
            contestants.put("defaults", defaults);
            contestants.put("pgtune", pgtune);
            contestants.put("tune", following(tune, defaults));
            contestants.put("prove", following(prove, defaults));
            return contestants;
        } finally {
            Files.delete(saved);
        }
    }

    private static Settings following(JsonNode result, Settings defaults) {
        Settings settings = defaults;
        for (JsonNode advice : result.path("advice")) {
            Optional<Setting> setting = Setting.named(advice.path("name").asString());
            settings = setting.isEmpty()
                    ? settings
                    : settings.with(setting.get(), advice.path("value").asString());
        }
        return settings;
    }

    /** For each contestant's settings, each query's turns. */
    private Map<Settings, List<List<Timing>>> raceAfresh(
            ScratchTestbed testbed, List<Query> queries, Map<String, Settings> contestants) throws IOException {
        Map<Settings, List<List<Timing>>> timings = new LinkedHashMap<>();
        contestants
                .values()
                .forEach(settings -> timings.put(
                        settings,
                        queries.stream()
                                .<List<Timing>>map(_ -> new ArrayList<>())
                                .toList()));
        List<Map.Entry<Settings, List<List<Timing>>>> order = new ArrayList<>(timings.entrySet());
        for (int round = 0; round < rounds; round++) {
            for (int index = 0; index < queries.size(); index++) {
                Collections.rotate(order, 1);
                for (Map.Entry<Settings, List<List<Timing>>> turn : order) {
                    turn.getValue()
                            .get(index)
                            .add(testbed.time(
                                    queries.get(index), turn.getKey(), SettingsGrid.RUN_TIME, SettingsGrid.RUN_TIME));
                }
            }
        }
        return timings;
    }

    private static void report(
            Map<String, Settings> contestants, Map<Settings, List<List<Timing>>> timings, List<Query> queries) {
        Function<String, List<List<Timing>>> of = name -> Objects.requireNonNull(timings.get(contestants.get(name)));
        int sparse = queries.stream().map(Query::name).toList().indexOf("random 5%");
        contestants.forEach((name, settings) -> {
            double cold = score(of.apply(name), COLD) / score(of.apply("best"), COLD);
            double warm = score(of.apply(name), WARM) / score(of.apply("best"), WARM);
            System.out.println(format(
                    "%-8s %.2f of the best (cold %.2f, warm %.2f); cold random 5%% %.0f ms; %s",
                    name,
                    Math.sqrt(cold * warm),
                    cold,
                    warm,
                    samples(of.apply(name).get(sparse), COLD).median(),
                    String.join(" ", settings.values().values())));
        });
        for (String name : List.of("tune", "prove")) {
            for (int index = 0; index < queries.size(); index++) {
                for (ToDoubleFunction<Timing> state : List.of(COLD, WARM)) {
                    Samples advised = samples(of.apply(name).get(index), state);
                    Samples before = samples(of.apply("defaults").get(index), state);
                    if (advised.quantile(0) > SLOWER * before.quantile(1)) {
                        System.out.println(format(
                                "%s makes %s %s slower in every round: %.2f",
                                name,
                                queries.get(index).name(),
                                state.equals(COLD) ? "cold" : "warm",
                                advised.median() / before.median()));
                    }
                }
            }
        }
    }

    private static double coldMs(Timing timing) {
        return timing.coldMs().orElseThrow();
    }

    private static double score(List<List<Timing>> byQuery, ToDoubleFunction<Timing> state) {
        return Samples.geometricMean(
                byQuery.stream().map(turns -> samples(turns, state).median()).toList());
    }

    private static double least(Map<Settings, List<Timing>> grid, ToDoubleFunction<Timing> state) {
        return grid.values().stream()
                .mapToDouble(timings -> mean(timings, state))
                .min()
                .orElseThrow();
    }

    private static double mean(List<Timing> timings, ToDoubleFunction<Timing> state) {
        return Samples.geometricMean(samples(timings, state).values());
    }

    private static Samples samples(List<Timing> timings, ToDoubleFunction<Timing> state) {
        return Samples.of(timings.stream().map(state::applyAsDouble).toList());
    }
}
