package pgahead.benchmarks;

import static pgahead.util.Units.format;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import pgahead.measure.Samples;
import pgahead.measure.Turns;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.ScratchTestbed;
import pgahead.postgres.workload.TpchSuite;
import pgahead.prove.result.Candidate;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@Command(name = "workloads", description = "The defaults, pgtune and tune's advice on TPC-H and on sysbench.")
final class AdviceOnWorkloads implements Callable<Integer> {
    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--pg-version", description = "Default: 18.")
    private int version = 18;

    @Option(names = "--profile", description = "A saved default run of tune on DIR, in place of a new one.")
    private @Nullable Path profile;

    @Option(names = "--rounds", description = "Default: 2.")
    private int rounds = 2;

    @Option(names = "--scale", description = "TPC-H's scale factor, or 0 to leave it out (default: 0.02).")
    private double scale = 0.02;

    @Option(names = "--seconds", description = "Of each run of sysbench, or 0 to leave it out (default: 3).")
    private int seconds = 3;

    @Option(names = "--rows", description = "In each of sysbench's four tables (default: 200000).")
    private int rows = 200_000;

    @Override
    public Integer call() throws Exception {
        Map<String, Settings> contestants = contestants();
        if (scale > 0) {
            runTpch(contestants);
        }
        if (seconds > 0) {
            runSysbench(contestants);
        }
        return 0;
    }

    private Map<String, Settings> contestants() throws IOException, InterruptedException {
        String source = profile == null ? directory.toString() : "--profile=" + profile;
        JsonNode tune =
                JsonProgram.pgahead("tune", source, "--pg-version=" + version).output();
        StorageProfile storage = JsonMapper.shared().treeToValue(tune.path("storage"), StorageProfile.class);
        Settings defaults = Settings.defaults(version);
        Settings advised = Contestants.following(tune, defaults);
        Settings pgtune = Candidate.ruleOfThumb(defaults, Optional.of(advised), Optional.of(storage));
        if (pgtune.has(Setting.IO_METHOD)) {
            try (ScratchCluster cluster = newCluster()) {
                cluster.start(lines(pgtune));
            } catch (IOException refused) {
                System.out.println("pgtune keeps the default io_method, since " + refused.getMessage());
                pgtune = pgtune.with(Setting.IO_METHOD, defaults.get(Setting.IO_METHOD));
            }
        }
        Map<String, Settings> contestants = new LinkedHashMap<>();
        contestants.put(Contestants.DEFAULTS, defaults);
        contestants.put("pgtune", pgtune);
        contestants.put("tune", advised);
        Contestants.print(contestants);
        return contestants;
    }

    private void runTpch(Map<String, Settings> contestants) throws IOException {
        try (ScratchCluster cluster = newCluster()) {
            TpchSuite suite = new TpchSuite(scale, 1);
            ScratchTestbed testbed = ScratchTestbed.load(cluster, suite, _ -> {});
            System.out.println(format(
                    "PostgreSQL %d, TPC-H at scale %s (%s), %d rounds",
                    version, scale, Units.size(testbed.dataBytes()), rounds));
            QueryRace race = QueryRace.run(testbed, suite.queries().all(), contestants, rounds);
            requireCold(testbed);
            race.printEachQuery();
            race.print("TPC-H", _ -> true, List.of(QueryRace.State.values()));
        }
    }

    private void runSysbench(Map<String, Settings> contestants) throws IOException {
        try (ScratchCluster cluster = newCluster()) {
            Sysbench sysbench = new Sysbench(cluster, rows);
            ScratchTestbed testbed = ScratchTestbed.load(cluster, sysbench, _ -> {});
            long buffersKb = testbed.dataBytes() / 3 / 1024;
            String configuration = "autovacuum = off\nmax_wal_senders = 0\nmax_connections = " + (Sysbench.CLIENTS + 4)
                    + "\nshared_buffers = " + buffersKb + "kB\n";
            Map<Settings, Samples> cold = new HashMap<>();
            Map<Settings, Samples> cached = new HashMap<>();
            List<Settings> order = new ArrayList<>(new LinkedHashSet<>(contestants.values()));
            for (int round = 0; round < rounds; round++) {
                for (Settings settings : Turns.inRound(order, round)) {
                    cluster.start(configuration + lines(settings));
                    testbed.evict();
                    cold.computeIfAbsent(settings, _ -> new Samples()).add(sysbench.transactionsPerSecond(seconds));
                    sysbench.cacheFiles();
                    cached.computeIfAbsent(settings, _ -> new Samples()).add(sysbench.transactionsPerSecond(seconds));
                }
            }
            requireCold(testbed);
            System.out.println(format(
                    "PostgreSQL %d, sysbench oltp_read_only, %d clients, uniform over %s, shared_buffers %s",
                    version, Sysbench.CLIENTS, Units.size(testbed.dataBytes()), Units.size(buffersKb * 1024)));
            printRates("The first " + seconds + " s after a restart, with nothing cached", contestants, cold);
            printRates("With all files cached", contestants, cached);
        }
    }

    private static void printRates(String title, Map<String, Settings> contestants, Map<Settings, Samples> rates) {
        System.out.println(title);
        double defaultTps = Objects.requireNonNull(rates.get(contestants.get(Contestants.DEFAULTS)))
                .median();
        contestants.forEach((name, settings) -> {
            Samples tps = Objects.requireNonNull(rates.get(settings));
            System.out.println(format(
                    "  %-8s %6.0f TPS (from %.0f to %.0f), %s",
                    name,
                    tps.median(),
                    tps.quantile(0),
                    tps.quantile(1),
                    Contestants.relative(tps.median() / defaultTps)));
        });
    }

    private ScratchCluster newCluster() throws IOException {
        return ScratchCluster.create(
                Installation.choose(Optional.empty(), Optional.of(version), System.getenv()), directory);
    }

    private static String lines(Settings settings) {
        StringBuilder lines = new StringBuilder();
        settings.byName().forEach((name, value) -> lines.append(name + " = " + value + "\n"));
        return lines.toString();
    }

    private static void requireCold(ScratchTestbed testbed) throws IOException {
        if (!testbed.isVerified()) {
            throw new IOException("the cold runs were not cold");
        }
    }
}
