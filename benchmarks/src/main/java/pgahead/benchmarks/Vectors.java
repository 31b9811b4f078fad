package pgahead.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import pgahead.host.SystemFiles;
import pgahead.measure.Samples;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.util.Io;
import pgahead.util.Threads;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "vectors",
        description = "Searches, inserts and vacuum of pgvector's HNSW index, with and without index follow.")
final class Vectors implements Callable<Integer> {
    private enum Piece {
        COLD,
        HALF_CACHED,
        EVICTED,
        FOUR,
        CACHED,
        INSERT,
        VACUUM
    }

    private enum Shape {
        UNIFORM,
        CLUSTERED
    }

    private static final int CLUSTERS = 200;
    private static final int SEARCHES = 8;
    private static final int CACHED_SEARCHES = 1000;
    private static final Duration VACUUM_LEAD_IN = Duration.ofSeconds(5);
    private static final Duration VACUUM_TIME = Duration.ofSeconds(5);

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--pg-version", description = "Default: 18.")
    private int version = 18;

    @Option(names = "--dimensions", split = ",", description = "Default: 1536,768,384.")
    private List<Integer> dimensions = List.of(1536, 768, 384);

    @Option(names = "--shapes", split = ",", description = "Some of ${COMPLETION-CANDIDATES} (default: both).")
    private Set<Shape> shapes = EnumSet.allOf(Shape.class);

    @Option(names = "--parts", split = ",", description = "Some of ${COMPLETION-CANDIDATES} (default: all).")
    private Set<Piece> parts = EnumSet.allOf(Piece.class);

    @Option(names = "--vectors", description = "Default: 30000.")
    private int vectors = 30_000;

    @Option(names = "--rounds", description = "Default: 2.")
    private int rounds = 2;

    private int inserted;

    @Override
    public Integer call() throws Exception {
        System.out.println("PostgreSQL " + version + ". " + Followed.LEGEND);
        for (int size : dimensions) {
            for (Shape shape : shapes) {
                try (ScratchCluster cluster = ScratchCluster.create(
                        Installation.choose(Optional.empty(), Optional.of(version), System.getenv()), directory)) {
                    measure(
                            new Application(cluster, version, schemaOf(size, shape), List.of("shared_buffers = 16MB")),
                            size + " " + shape.name().toLowerCase(Locale.ROOT));
                }
            }
        }
        return 0;
    }

    /** {@code sample(n)} is the nth vector. Those past the table's are the ones to search for. */
    private String schemaOf(int size, Shape shape) {
        return Units.format("""
                CREATE EXTENSION vector;
                CREATE FUNCTION sample(n int) RETURNS vector IMMUTABLE LANGUAGE sql AS 'SELECT array_agg(
                    hashint8(n * 4096::bigint + d) / 2e9::real + %d * (hashint8(-(n %% %d) * 4096::bigint - d) / 2e9::real))::vector
                    FROM generate_series(1, %d) AS d';
                CREATE UNLOGGED TABLE item AS SELECT n AS id, sample(n)::vector(%d) AS embedding FROM generate_series(1, %d) AS n;
                SET maintenance_work_mem = '2GB';
                CREATE INDEX ON item USING hnsw (embedding vector_l2_ops);
                VACUUM ANALYZE item;
                """, shape == Shape.CLUSTERED ? 1 : 0, CLUSTERS, size, size, vectors);
    }

    private void measure(Application items, String name) throws Exception {
        Followed followed = new Followed(items, rounds);
        for (Piece piece : parts) {
            String title = name + ", " + piece.name().toLowerCase(Locale.ROOT).replace('_', ' ');
            switch (piece) {
                case COLD -> followed.compare(title, () -> {}, round -> searches(items, round, SEARCHES, () -> {}));
                case HALF_CACHED ->
                    followed.compare(
                            title,
                            () -> Evictor.cacheRandomHalf(items.data()),
                            round -> searches(items, round, SEARCHES, () -> {}));
                case EVICTED ->
                    followed.compare(title, () -> {}, round -> searches(items, round, SEARCHES, items::evict));
                case FOUR -> followed.compare(title, () -> {}, round -> fourAtOnce(items, round));
                case CACHED ->
                    followed.compare(
                            title,
                            () -> Evictor.cacheAll(items.data()),
                            round -> searches(items, round, CACHED_SEARCHES, () -> {}));
                case INSERT -> followed.compare(title, () -> {}, _ -> inserts(items));
                case VACUUM -> vacuum(title, items, followed);
            }
        }
    }

    /** Returns the mean. */
    private double searches(Application items, int round, int count, Io.Action beforeEach) throws IOException {
        Samples times = new Samples();
        try (Session session = items.cluster.connect()) {
            session.execute("SET enable_seqscan = off");
            for (int search = 0; search < count; search++) {
                beforeEach.run();
                long startNanos = System.nanoTime();
                session.rows("SELECT id FROM item ORDER BY embedding <-> sample("
                        + (2 * vectors + 37 * (round * count + search)) + ") LIMIT 10");
                times.add((System.nanoTime() - startNanos) / 1e6);
            }
        }
        return times.mean();
    }

    private double fourAtOnce(Application items, int round) throws IOException {
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            List<Callable<Double>> clients = IntStream.range(0, 4)
                    .<Callable<Double>>mapToObj(client -> () -> searches(items, 4 * round + client, 2, () -> {}))
                    .toList();
            return Samples.of(Threads.all(threads, clients)).mean();
        }
    }

    /** Each run inserts other vectors, since a duplicate is only added to its twin. */
    private double inserts(Application items) throws IOException {
        try (Session session = items.cluster.connect()) {
            long startNanos = System.nanoTime();
            session.execute("INSERT INTO item SELECT n, sample(n) FROM generate_series(" + (3 * vectors + inserted + 1)
                    + ", " + (3 * vectors + inserted + SEARCHES) + ") AS n");
            inserted += SEARCHES;
            return (System.nanoTime() - startNanos) / 1e6 / SEARCHES;
        }
    }

    /** It would take hours, so this times a thousand of its reads while it repairs the graph, with a quarter of the index's size in memory. */
    private void vacuum(String title, Application items, Followed followed) throws Exception {
        long indexBytes;
        try (Session session = items.cluster.connect()) {
            session.execute("DELETE FROM item WHERE hashint4(id) % 10 = 0");
            indexBytes = Long.parseLong(session.value("SELECT pg_indexes_size('item')"));
        }
        followed.compare(title, () -> {}, _ -> {
            try (Session session = items.cluster.connect();
                    Evictor _ = Evictor.within(items.cluster.dataDirectory(), indexBytes / 4);
                    ExecutorService thread = Executors.newSingleThreadExecutor()) {
                String counters = "/proc/" + session.backendPid() + "/io";
                session.execute("SET statement_timeout = "
                        + VACUUM_LEAD_IN.plus(VACUUM_TIME).plusMillis(200).toMillis());
                Future<?> ended = thread.submit(() -> session.rows("VACUUM item"));
                Thread.sleep(VACUUM_LEAD_IN);
                long calls = SystemFiles.REAL.labelled(counters, "syscr:").orElseThrow();
                Thread.sleep(VACUUM_TIME);
                if (ended.isDone()) {
                    throw new IOException("the vacuum ended before it could be timed; give more --vectors");
                }
                long reads = SystemFiles.REAL.labelled(counters, "syscr:").orElseThrow() - calls;
                return 1000.0 * VACUUM_TIME.toMillis() / reads;
            }
        });
    }
}
