package pgahead.benchmarks;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import pgahead.host.Volume;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

@Command(
        name = "forecasts",
        description =
                "What watch says of the disk, of its first step and of more memory, against what is then measured.")
final class WatchForecasts implements Callable<Integer> {
    private enum Piece {
        DISK,
        MEMORY
    }

    private record Load(String name, int clients, String settings, Function<SplittableRandom, String> query) {}

    /** A row fills a page, and a key has a hundred rows. */
    private static final int ROWS = 70_000;

    private static final int KEYS = ROWS / 100;
    private static final String SCHEMA = Units.format("""
            CREATE TABLE t WITH (fillfactor = 10) AS SELECT n, abs(hashint4(n)) %% %d AS k, repeat('x', 500) AS padding FROM generate_series(1, %d) AS n;
            CREATE INDEX ON t (k);
            CREATE INDEX ON t (n);
            VACUUM (FREEZE, ANALYZE) t;
            """, KEYS, ROWS);
    private static final String BITMAP = "SET enable_indexscan = off; SET enable_seqscan = off";
    private static final String INDEX = "SET enable_bitmapscan = off; SET enable_seqscan = off";
    private static final String WHOLE_TABLE = "SELECT sum(length(padding)) FROM t";
    private static final Duration EVICTION_INTERVAL = Duration.ofMillis(500);
    private static final Duration TRUTH_TIME = Duration.ofSeconds(4);

    @Parameters(index = "0", paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--pg-version", description = "Default: 18.")
    private int version = 18;

    @Option(names = "--parts", split = ",", description = "Some of ${COMPLETION-CANDIDATES} (default: both).")
    private Set<Piece> parts = EnumSet.allOf(Piece.class);

    @Option(names = "--disk-iops", description = "The disk's limit, which one of the watches is given.")
    private long iops = 16_000;

    @Option(names = "--disk-throughput", description = "The same (default: 477MB).")
    private String throughput = "477MB";

    @Option(
            names = "--seconds",
            description = "Of each watch of the disk (default: 15). Those of memory take twice as long.")
    private int seconds = 15;

    @Option(names = "--cache-mb", description = "Of the table's 550 MB (default: 130).")
    private long cacheMb = 130;

    @Override
    public Integer call() throws Exception {
        try (ScratchCluster cluster = ScratchCluster.create(
                Installation.choose(Optional.empty(), Optional.of(version), System.getenv()), directory)) {
            Application application = new Application(
                    cluster,
                    version,
                    SCHEMA,
                    List.of(
                            "shared_buffers = 16MB",
                            "max_connections = 20",
                            "max_parallel_workers_per_gather = 0",
                            "random_page_cost = 4",
                            version == 18
                                    ? "io_workers = 3"
                                    : version > 18 ? "io_min_workers = 2\nio_max_workers = 8" : ""));
            System.out.println("PostgreSQL " + version);
            if (parts.contains(Piece.DISK)) {
                Function<SplittableRandom, String> scan = random ->
                        Units.format(WHOLE_TABLE + " WHERE k BETWEEN %1$d AND %1$d + 2", random.nextInt(KEYS - 2));
                for (Load load : List.of(
                        new Load("bitmap scans", 1, BITMAP, scan),
                        new Load("4 x bitmap scans", 4, BITMAP, scan),
                        new Load("12 x index scans", 12, INDEX, scan),
                        new Load("sequential scans", 1, "SELECT", _ -> WHOLE_TABLE))) {
                    judgeDisk(application, load);
                }
            }
            if (parts.contains(Piece.MEMORY)) {
                // The skewed load has a Zipf exponent of 1 over ranks that are scattered through the table.
                for (Load load : List.of(
                        new Load("uniform", 8, INDEX, random -> rows(() -> random.nextInt(ROWS))),
                        new Load(
                                "skewed",
                                8,
                                INDEX,
                                random ->
                                        rows(() -> (int) (((long) Math.pow(ROWS, random.nextDouble())) * 7919 % ROWS))),
                        new Load(
                                "scanning",
                                1,
                                "SET enable_indexscan = off; SET enable_bitmapscan = off",
                                _ -> Units.format(
                                        WHOLE_TABLE + " WHERE ctid < '(%d,0)'",
                                        5 * cacheMb * Units.MB / Units.BLOCK_BYTES / 2)))) {
                    judgeMemory(application, load);
                }
            }
        }
        return 0;
    }

    private static String rows(IntSupplier row) {
        return WHOLE_TABLE
                + IntStream.generate(row)
                        .limit(20)
                        .mapToObj(String::valueOf)
                        .collect(Collectors.joining(", ", " WHERE n IN (", ")"));
    }

    /** The four watches run side by side. If the first step of one on the host is a setting, that is then tried. */
    private void judgeDisk(Application application, Load load) throws Exception {
        application.restartCold();
        List<String> plain = List.of("--time", seconds + "s");
        List<String> told =
                List.of("--time", seconds + "s", "--disk-iops", String.valueOf(iops), "--disk-throughput", throughput);
        ScratchCluster cluster = application.cluster;
        List<JsonNode> results;
        double before;
        try (Evictor _ = Evictor.every(EVICTION_INTERVAL, application.data());
                SteadyLoad _ = new SteadyLoad(cluster, load.clients, load.settings, load.query);
                Watcher host = new Watcher(cluster, true, plain);
                Watcher hostTold = new Watcher(cluster, true, told);
                Watcher sql = new Watcher(cluster, false, plain);
                Watcher sqlTold = new Watcher(cluster, false, told)) {
            results = List.of(host.await(), hostTold.await(), sql.await(), sqlTold.await());
            before = blocksPerSecond(application);
        }

        System.out.printf(Locale.ROOT, "%s: the device reads %,.0f blocks a second%n", load.name, before);
        List<String> names = List.of("on the host", "  with limits", "through SQL", "  with limits");
        for (int at = 0; at < results.size(); at++) {
            JsonNode result = results.get(at);
            System.out.printf(
                    Locale.ROOT,
                    "  %-14s %-13s %-16s %6s reads/s  %s%n",
                    names.get(at),
                    result.get("disk_state").asString(),
                    result.at("/findings/0/cause").asString("-"),
                    result.at("/disk/reads_per_s").asString("-").replaceFirst("\\..*", ""),
                    result.get("answer").asString().replaceFirst(".*First, ", ""));
        }
        JsonNode step = results.get(1).at("/steps/0");
        if (step.path("action").asString("").equals("raise-settings")) {
            String command = step.get("command").asString();
            System.out.println("  " + command + " removed "
                    + Units.percent((1 - before / blocksPerSecondAfter(command, application, load))
                            / results.get(1).get("read_wait_share").asDouble()));
        }
    }

    private static double blocksPerSecondAfter(String command, Application application, Load load) throws Exception {
        try (Session session = application.cluster.connect()) {
            for (String statement : command.split(";", 0)) {
                session.execute(statement);
            }
        }
        application.restartCold();
        try (Evictor _ = Evictor.every(EVICTION_INTERVAL, application.data());
                SteadyLoad _ = new SteadyLoad(application.cluster, load.clients, load.settings, load.query);
                Session session = application.cluster.connect()) {
            Thread.sleep(1000);
            double blocksPerS = blocksPerSecond(application);
            session.execute("ALTER SYSTEM RESET ALL");
            return blocksPerS;
        }
    }

    private static double blocksPerSecond(Application application) throws InterruptedException {
        Volume.Counters before = application.device();
        Thread.sleep(TRUTH_TIME);
        return (double) application.device().minus(before).readBytes()
                / Units.BLOCK_BYTES
                / (double) TRUTH_TIME.toSeconds();
    }

    /** The cache drops its oldest pages, since nothing outside the kernel can see which are used. */
    private void judgeMemory(Application application, Load load) throws Exception {
        application.restartCold();
        List<Double> readsPerRun = new ArrayList<>();
        JsonNode result = MissingNode.getInstance();
        double processorShare = 0;
        try (SteadyLoad running = new SteadyLoad(application.cluster, load.clients, load.settings, load.query)) {
            for (int times = 1; times <= 3; times++) {
                try (Evictor _ = Evictor.within(application.cluster.dataDirectory(), times * cacheMb * Units.MB)) {
                    Thread.sleep(Duration.ofSeconds(seconds));
                    Volume.Counters before = application.device();
                    long runsBefore = running.runs();
                    if (times == 1) {
                        try (Watcher watcher =
                                new Watcher(application.cluster, true, List.of("--time", 2 * seconds + "s"))) {
                            Thread.sleep(Duration.ofSeconds(seconds));
                            processorShare = watcher.processorShareOver(Duration.ofSeconds(seconds - 1));
                            result = watcher.await();
                        }
                    } else {
                        Thread.sleep(Duration.ofSeconds(seconds));
                    }
                    readsPerRun.add((double) application.device().minus(before).reads()
                            / (double) (running.runs() - runsBefore));
                }
            }
        }
        StringBuilder line = new StringBuilder(Units.format("%-9s", load.name));
        for (int times = 2; times <= 3; times++) {
            long extraBytes = (times - 1) * cacheMb * Units.MB;
            line.append(Units.format(
                    "  %d× the cache: %s foretold, %s removed.",
                    times,
                    result.get("memory_curve")
                            .valueStream()
                            .filter(point -> point.get("extra_bytes").asLong() >= extraBytes)
                            .findFirst()
                            .map(point -> Units.percent(
                                    point.get("reads_removed_share").asDouble()))
                            .orElse("nothing"),
                    Units.percent(1 - readsPerRun.get(times - 1) / readsPerRun.getFirst())));
        }
        System.out.println(line + Units.format("  All of watch took %.1f%% of a core.", 100 * processorShare));
    }
}
