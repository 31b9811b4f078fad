package pgahead.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import pgahead.measure.Samples;
import pgahead.measure.Turns;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.testbed.ScratchTestbed;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.TpchSuite;
import pgahead.util.Io;
import pgahead.util.Threads;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.json.JsonMapper;

@Command(name = "index", description = "Cold index scans, TPC-H, pgbench and sysbench, with and without index follow.")
final class IndexScans implements Callable<Integer> {
    private enum Piece {
        SCANS,
        LIMITS,
        IDLE,
        PGBENCH,
        SYSBENCH,
        TPCH
    }

    /** Returns figures by name. */
    @FunctionalInterface
    private interface Run {
        Map<String, Double> take() throws Exception;
    }

    private static final int CONCURRENT_SCANS = 4;
    private static final int IDLE_CONNECTIONS = 200;

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--pg-version", description = "Default: 18.")
    private int version = 18;

    @Option(names = "--rounds", description = "Default: 3.")
    private int rounds = 3;

    @Option(names = "--parts", split = ",", description = "Some of ${COMPLETION-CANDIDATES} (default: all).")
    private Set<Piece> parts = EnumSet.allOf(Piece.class);

    @Option(names = "--scale", description = "TPC-H's scale factor (default: 0.05).")
    private double scale = 0.05;

    @Option(names = "--page-cost", split = ",", description = "TPC-H's random_page_cost (default: 1.1,4).")
    private List<String> pageCosts = List.of("1.1", "4");

    @Option(names = "--seconds", description = "Of each run of pgbench and sysbench (default: 8).")
    private int seconds = 8;

    @Override
    public Integer call() throws Exception {
        if (parts.contains(Piece.SCANS) || parts.contains(Piece.LIMITS) || parts.contains(Piece.IDLE)) {
            try (ScratchCluster cluster = newCluster()) {
                ScatteredTable table = new ScatteredTable(cluster);
                if (parts.contains(Piece.SCANS)) {
                    compare("Cold scans, in ms", cluster, table::restart, () -> scans(table));
                    concurrentScans(table);
                }
                if (parts.contains(Piece.LIMITS)) {
                    limits(table);
                }
                if (parts.contains(Piece.IDLE)) {
                    idle(table);
                }
            }
        }
        if (parts.contains(Piece.PGBENCH)) {
            pgbench();
        }
        if (parts.contains(Piece.SYSBENCH)) {
            sysbench();
        }
        if (parts.contains(Piece.TPCH)) {
            tpch();
        }
        return 0;
    }

    /** Every figure is a time. The follower is new in each round, and is told nothing but the data directory. */
    private void compare(String title, ScratchCluster cluster, Io.Action restart, Run run) throws Exception {
        Map<String, List<Samples>> figures = new LinkedHashMap<>();
        Samples followerPercent = new Samples();
        List<String> lastWords = new ArrayList<>();
        Turns.take(List.of(0, 1), rounds, (followed, _) -> {
            restart.run();
            try (Sidecar sidecar = followed == 1 ? Sidecar.forIndexes(cluster) : null) {
                Duration before = sidecar == null ? Duration.ZERO : sidecar.processorTime();
                long startNanos = System.nanoTime();
                run.take()
                        .forEach((name, value) -> figures.computeIfAbsent(
                                        name, _ -> List.of(new Samples(), new Samples()))
                                .get(followed)
                                .add(value));
                if (sidecar != null) {
                    followerPercent.add(100.0
                            * (double) sidecar.processorTime().minus(before).toNanos()
                            / (double) (System.nanoTime() - startNanos));
                    lastWords.add(sidecar.stop());
                }
            }
        });
        System.out.println(Units.format("PostgreSQL %d. %s: alone, and followed", version, title));
        figures.forEach((name, both) -> System.out.println(Units.format(
                "  %-34s %26s %26s  %s",
                name,
                range(both.getFirst()),
                range(both.getLast()),
                Contestants.relative(both.getFirst().median() / both.getLast().median()))));
        System.out.println(Units.format(
                "  In all it saved %,.0f.",
                figures.entrySet().stream()
                        .filter(figure -> !List.of("total", "geometric mean").contains(figure.getKey()))
                        .map(Map.Entry::getValue)
                        .mapToDouble(both ->
                                both.getFirst().median() - both.getLast().median())
                        .sum()));
        System.out.println("  The follower took " + range(followerPercent) + "% of a core.");
        lastWords.forEach(line -> System.out.println("  " + line));
    }

    static String range(Samples samples) {
        return Units.number(samples.median()) + " (" + Units.number(samples.quantile(0)) + " to "
                + Units.number(samples.quantile(1)) + ")";
    }

    private static Map<String, Double> scans(ScatteredTable table) throws IOException {
        Map<String, Double> times = new LinkedHashMap<>();
        try (Session session = table.cluster.connect()) {
            times.put("5,000 rows, the index not yet known", coldMs(table, session, 5000, false));
            for (int rows : List.of(100, 1000, 5000, 20_000)) {
                times.put(Units.format("%,d rows", rows), coldMs(table, session, rows, false));
            }
            times.put("5,000 rows, backward", coldMs(table, session, 5000, true));
        }
        return times;
    }

    private static double coldMs(ScatteredTable table, Session session, int rows, boolean backward) throws IOException {
        table.cool(session);
        long startNanos = System.nanoTime();
        session.rows(table.scan(rows, backward));
        return (System.nanoTime() - startNanos) / 1e6;
    }

    private void concurrentScans(ScatteredTable table) throws Exception {
        Samples rates = new Samples();
        table.restart();
        try (Sidecar sidecar = Sidecar.forIndexes(table.cluster);
                Session session = table.cluster.connect();
                ExecutorService threads = Executors.newCachedThreadPool()) {
            coldMs(table, session, 5000, false);
            for (int round = 0; round < rounds; round++) {
                table.cool(session);
                long requests = table.deviceRequests();
                long startNanos = System.nanoTime();
                Threads.all(threads, Collections.nCopies(CONCURRENT_SCANS, () -> {
                    try (Session own = table.cluster.connect()) {
                        return own.rows(table.scan(5000, false));
                    }
                }));
                rates.add(
                        1e9 * (double) (table.deviceRequests() - requests) / (double) (System.nanoTime() - startNanos));
            }
            System.out.println(Units.format(
                    "  %d scans of 5,000 rows at once, followed: %s IOPS; %.0f MB resident at most",
                    CONCURRENT_SCANS, range(rates), sidecar.peakResidentMb()));
        }
    }

    /** By the device's own count, against the blocks that the server says it read. */
    private void limits(ScatteredTable table) throws Exception {
        SplittableRandom random = new SplittableRandom(2);
        long deviceBlocks = 0;
        long usedBlocks = 0;
        long lateRequests = 0;
        int scans = 20 * rounds;
        table.restart();
        try (Sidecar sidecar = Sidecar.forIndexes(table.cluster);
                Session session = table.cluster.connect()) {
            coldMs(table, session, 5000, false);
            for (int scan = 0; scan < scans; scan++) {
                table.cool(session);
                long bytes = table.deviceBytes();
                String plan = session.value("EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) "
                        + table.scan((int) Math.pow(10, random.nextDouble(1, 4)), random.nextBoolean()));
                // What was read past the scan's end is still on its way, and is given the time of a few reads.
                Thread.sleep(10);
                long requests = table.deviceRequests();
                Thread.sleep(400);
                lateRequests += table.deviceRequests() - requests;
                usedBlocks += JsonMapper.shared()
                        .readTree(plan)
                        .at("/0/Plan/Shared Read Blocks")
                        .asLong();
                deviceBlocks += (table.deviceBytes() - bytes) / Units.BLOCK_BYTES;
            }
            System.out.println(Units.format(
                    "%d scans with limits from 10 to 10,000 used %,d blocks, and the disk read %,d: %.2f unused for each used. %,d reads ended over 10 ms after their scan.%n  %s",
                    scans,
                    usedBlocks,
                    deviceBlocks,
                    (double) (deviceBlocks - usedBlocks) / (double) usedBlocks,
                    lateRequests,
                    sidecar.stop()));
        }
    }

    private static void idle(ScatteredTable table) throws Exception {
        table.restart();
        List<Session> sessions = new ArrayList<>();
        try (Sidecar sidecar = Sidecar.forIndexes(table.cluster)) {
            while (sessions.size() < IDLE_CONNECTIONS) {
                sessions.add(table.cluster.connect());
            }
            Thread.sleep(Duration.ofSeconds(5));
            Duration before = sidecar.processorTime();
            Duration time = Duration.ofSeconds(20);
            Thread.sleep(time);
            System.out.println(Units.format(
                    "Beside %d idle connections: %.2f%% of a core, %.0f MB resident",
                    IDLE_CONNECTIONS,
                    100.0 * (double) sidecar.processorTime().minus(before).toMillis() / (double) time.toMillis(),
                    sidecar.peakResidentMb()));
        } finally {
            sessions.forEach(Session::close);
        }
    }

    private void pgbench() throws Exception {
        try (ScratchCluster cluster = newCluster()) {
            Io.Action restart = () -> cluster.start("fsync = off\nautovacuum = off\nmax_wal_size = 256MB\n");
            restart.run();
            cluster.run("pgbench", List.of("-iq", "-s", "50", cluster.connectionString()));
            compare("pgbench with 4 clients, in microseconds for a transaction", cluster, restart, () -> {
                Map<String, Double> times = new LinkedHashMap<>();
                Evictor.evictAll(cluster.dataDirectory().resolve("base"));
                times.put("select-only, cold", transactionUs(cluster, "select-only"));
                Evictor.evictAll(cluster.dataDirectory().resolve("base"));
                times.put("tpcb-like, cold", transactionUs(cluster, "tpcb-like"));
                Evictor.cacheAll(cluster.dataDirectory().resolve("base"));
                times.put("select-only, cached", transactionUs(cluster, "select-only"));
                times.put("tpcb-like, cached", transactionUs(cluster, "tpcb-like"));
                return times;
            });
        }
    }

    private void sysbench() throws Exception {
        try (ScratchCluster cluster = newCluster()) {
            Sysbench sysbench = new Sysbench(cluster, 500_000);
            ScratchTestbed.load(cluster, sysbench, _ -> {});
            compare(
                    "sysbench, in microseconds for a transaction",
                    cluster,
                    () -> cluster.start("autovacuum = off\n"),
                    () -> {
                        Map<String, Double> times = new LinkedHashMap<>();
                        Evictor.evictAll(cluster.dataDirectory().resolve("base"));
                        times.put("read-only, cold", 1e6 * Sysbench.CLIENTS / sysbench.transactionsPerSecond(seconds));
                        sysbench.cacheFiles();
                        times.put(
                                "read-only, cached", 1e6 * Sysbench.CLIENTS / sysbench.transactionsPerSecond(seconds));
                        return times;
                    });
        }
    }

    private double transactionUs(ScratchCluster cluster, String script) throws IOException {
        String output = cluster.run(
                "pgbench",
                List.of(
                        "-n",
                        "-M",
                        "prepared",
                        "-c",
                        "4",
                        "-b",
                        script,
                        "-T",
                        String.valueOf(seconds),
                        cluster.connectionString()));
        return 4e6 / Double.parseDouble(output.replaceFirst("(?s).*tps = ([\\d.]+).*", "$1"));
    }

    /** Shared buffers are too small to keep anything from one query to the next, since the follower would miss the moments after a restart. */
    private void tpch() throws Exception {
        try (ScratchCluster cluster = newCluster()) {
            TpchSuite suite = new TpchSuite(scale, 1);
            ScratchTestbed testbed = ScratchTestbed.load(cluster, suite, _ -> {});
            for (String pageCost : pageCosts) {
                compare(
                        Units.format(
                                "TPC-H at scale %s (%s), cold, random_page_cost = %s, in ms",
                                scale, Units.size(testbed.dataBytes()), pageCost),
                        cluster,
                        () -> cluster.start(
                                "jit = off\nautovacuum = off\nwork_mem = 64MB\nmax_connections = 5\nmax_wal_senders = 0\nshared_buffers = 8MB\nrandom_page_cost = "
                                        + pageCost + "\n"),
                        () -> {
                            Map<String, Double> times = new LinkedHashMap<>();
                            try (Session session = cluster.connect()) {
                                for (Query query : suite.queries().all()) {
                                    testbed.evict();
                                    long startNanos = System.nanoTime();
                                    session.rows(query.sql());
                                    times.put(query.name(), (System.nanoTime() - startNanos) / 1e6);
                                }
                            }
                            List<Double> each = List.copyOf(times.values());
                            times.put("geometric mean", Samples.geometricMean(each));
                            times.put(
                                    "total",
                                    each.stream()
                                            .mapToDouble(Double::doubleValue)
                                            .sum());
                            return times;
                        });
            }
        }
    }

    private ScratchCluster newCluster() throws IOException {
        return ScratchCluster.create(
                Installation.choose(Optional.empty(), Optional.of(version), System.getenv()), directory);
    }
}
