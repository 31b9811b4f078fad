package pgahead.postgres.live;

import com.google.common.collect.EvictingQueue;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.settings.Feature;
import pgahead.stream.engine.Clock;
import pgahead.util.Units;

/** Looks at a server's processes again and again, with one statement that sets nothing, and seldom enough to cost it little. */
public final class ActivitySampler {
    public static final Duration LEAST_PAUSE = Duration.ofMillis(50);

    /** A look costs about a third more than the server can time, so this makes about 1% of a core. */
    private static final int PAUSE_OVER_COST = 140;

    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);
    private static final int COSTS_KEPT = 20;

    /**
     * The functions behind the views, since the views' joins take longer to plan than all the rest takes to run. Workers need not report a
     * state, and those without a database do not read relations.
     */
    private static final String PROCESSES = """
            SELECT 'process' AS kind, pid, %s AS process, wait_event_type AS type, wait_event AS event, %s AS id, %s AS text, datid::int8 AS first, usesysid::int8 AS second,
                   coalesce(leader_pid, pid) AS leader, query_start AS since, pg_catalog.date_part('epoch', pg_catalog.clock_timestamp() - query_start) AS seconds
            FROM pg_catalog.pg_stat_get_activity(NULL)
            WHERE CASE backend_type WHEN 'client backend' THEN state IN ('active', 'fastpath function call') AND pid <> pg_catalog.pg_backend_pid()
                  WHEN 'io worker' THEN true WHEN 'startup' THEN true
                  ELSE (datid IS NOT NULL OR backend_type = 'walsender') AND (state = 'active' OR wait_event IS NOT NULL) END
            """;

    /** A process may start its next statement between the two views, so a fresh view of the statements follows the reads. */
    private static final String READS = """
            UNION ALL SELECT 'read', pid, NULL, f_sync::text, NULL, length, %s, io_id, io_generation, NULL, NULL, NULL FROM reads
            UNION ALL SELECT 'afterwards', pid, NULL, NULL, NULL, query_id, NULL, NULL, NULL, NULL, query_start, NULL
            FROM pg_catalog.pg_stat_get_activity((SELECT NULL::int4 FROM pg_catalog.pg_stat_clear_snapshot()))
            WHERE EXISTS (SELECT FROM reads) AND state <> 'idle'
            """;

    private static final String WITH_READS =
            "WITH reads AS MATERIALIZED (SELECT * FROM pg_catalog.pg_get_aios() WHERE state = 'SUBMITTED' AND operation = 'readv')\n";

    private static final String COST =
            "UNION ALL SELECT 'cost', 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, pg_catalog.date_part('epoch', pg_catalog.clock_timestamp() - pg_catalog.now())";

    private final Session session;
    private final String sql;
    private final Optional<String> sqlWithReads;
    private final Refusals refusals;
    private final Queue<Double> costSeconds = EvictingQueue.create(COSTS_KEPT);
    private final SplittableRandom random = new SplittableRandom();
    private Map<Long, Database> databases = Map.of();
    private long lastNanos = System.nanoTime();

    /** With {@code withReads}, the role needs {@code pg_read_all_stats}. */
    public ActivitySampler(LiveServer server, boolean withReads) {
        session = server.session();
        refusals = server.refusals();
        String processes = Units.format(
                PROCESSES,
                AnyEncoding.column("backend_type"),
                Feature.QUERY_IDS.isIn(server.version()) ? "query_id" : "NULL::int8",
                AnyEncoding.column("query"));
        sql = processes + COST;
        sqlWithReads = Optional.of(
                        WITH_READS + processes + Units.format(READS, AnyEncoding.column("target_desc")) + COST)
                .filter(_ -> withReads && Feature.ASYNCHRONOUS_IO.isIn(server.version()));
    }

    /** Waits until the next look is due. The pauses vary, or they could fall into step with a periodic load. */
    public Look next() throws IOException {
        return next(LEAST_PAUSE);
    }

    public Look next(Duration leastPause) throws IOException {
        // The quickest is the one that waited least for a processor, which costs the server nothing.
        double pauseNanos = Math.clamp(
                1e9 * PAUSE_OVER_COST * (costSeconds.size() < COSTS_KEPT / 4 ? 0 : Collections.min(costSeconds)),
                (double) leastPause.toNanos(),
                (double) LONGEST_PAUSE.toNanos());
        Clock.SYSTEM.sleepUntil(lastNanos + (long) (pauseNanos * random.nextDouble(0.5, 1.5)));
        long askedNanos = System.nanoTime();
        Optional<List<Row>> withReads =
                sqlWithReads.isPresent() ? refusals.rows("pg_aios", sqlWithReads.get()) : Optional.empty();
        List<Row> rows = withReads.isPresent() ? withReads.get() : session.rows(sql);
        long nowNanos = System.nanoTime();
        // A look after pgahead was suspended says nothing of the time between.
        double seconds = Math.min(nowNanos - lastNanos, 2 * LONGEST_PAUSE.toNanos()) / 1e9;
        lastNanos = nowNanos;
        costSeconds.add(ofKind("cost", rows).getFirst().decimal("seconds"));
        if (ofKind("process", rows).stream()
                .map(row -> number(row, "first"))
                .anyMatch(database -> database != 0 && !databases.containsKey(database))) {
            databases = Database.readAll(session);
        }
        return lookOf(rows, seconds, (nowNanos - askedNanos) / 1e6);
    }

    private Look lookOf(List<Row> rows, double seconds, double roundTripMs) {
        Map<Long, String> typeByPid = new HashMap<>();
        Set<String> statements = new HashSet<>();
        for (Row row : ofKind("process", rows)) {
            typeByPid.put(row.whole("pid"), plainText(row, "process"));
            statements.add(statementOf(row));
        }
        Set<Long> stillRunning = new HashSet<>();
        for (Row row : ofKind("afterwards", rows)) {
            if (statements.contains(statementOf(row))) {
                stillRunning.add(row.whole("pid"));
            }
        }
        List<Look.Backend> sessions = new ArrayList<>();
        List<Look.Backend> workers = new ArrayList<>();
        List<Look.Backend> startup = new ArrayList<>();
        for (Row row : ofKind("process", rows)) {
            Look.Backend backend = backendOf(row, typeByPid);
            switch (backend.type()) {
                case "io worker" -> workers.add(backend);
                case "startup" -> startup.add(backend);
                default -> sessions.add(backend);
            }
        }
        sessions.removeIf(backend -> !isAtWork(backend));
        return new Look(
                seconds,
                sessions,
                workers,
                startup.stream().findFirst(),
                ofKind("read", rows).stream()
                        .map(row -> readOf(row, stillRunning))
                        .toList(),
                roundTripMs);
    }

    /** Nobody waits for a worker that naps, or that waits for something to do, so that time would only dilute the shares. */
    private static boolean isAtWork(Look.Backend backend) {
        return backend.type().equals(Look.CLIENT)
                ? backend.doing() != Wait.IDLE && !backend.query().startsWith(Look.OWN_MARK)
                : backend.doing().isRead()
                        || !List.of("Activity", "Client", "Timeout", "Extension", "IPC")
                                .contains(backend.waitType());
    }

    private Look.Backend backendOf(Row row, Map<Long, String> typeByPid) {
        String process = plainText(row, "process");
        boolean parallel = process.equals(Look.PARALLEL_WORKER);
        String type = row.optional("type").orElse("");
        String event = row.optional("event").orElse("");
        Database database = databases.get(number(row, "first"));
        return LookBackendBuilder.builder()
                .pid(row.whole("pid"))
                .type(
                        parallel
                                ? Optional.ofNullable(typeByPid.get(row.whole("leader")))
                                        .filter(leader -> !leader.equals(process))
                                        .orElse(Look.CLIENT)
                                : process)
                .parallel(parallel)
                .doing(Wait.of(type, event))
                .waitType(type)
                .waitEvent(event)
                .queryId(row.optional("id").filter(id -> !id.equals("0")))
                .query(row.optional("text")
                        .map(bytes ->
                                AnyEncoding.text(bytes, database == null ? StandardCharsets.UTF_8 : database.charset()))
                        .orElse(""))
                .database(number(row, "first"))
                .role(number(row, "second"))
                .run(row.text("leader") + " " + row.optional("since").orElse(""))
                .ageMs(1e3
                        * Math.max(0, Double.parseDouble(row.optional("seconds").orElse("0"))))
                .build();
    }

    private static Look.Read readOf(Row row, Set<Long> stillRunning) {
        return new Look.Read(
                number(row, "pid"),
                row.whole("first"),
                row.whole("second"),
                row.text("type").equals("true"),
                row.whole("id"),
                AioTarget.in(plainText(row, "text"))
                        .map(AioTarget::relation)
                        .map(file -> new Look.File(file.tablespace(), file.database(), file.fileNumber())),
                stillRunning.contains(number(row, "pid")));
    }

    /** The statements of one message share their start, and only their ids tell them apart. */
    private static String statementOf(Row row) {
        return row.text("pid") + " " + row.optional("since").orElse("") + " "
                + row.optional("id").orElse("");
    }

    private static List<Row> ofKind(String kind, List<Row> rows) {
        return rows.stream().filter(row -> row.text("kind").equals(kind)).toList();
    }

    private static String plainText(Row row, String column) {
        return row.optional(column)
                .map(bytes -> AnyEncoding.text(bytes, StandardCharsets.UTF_8))
                .orElse("");
    }

    private static long number(Row row, String column) {
        return Long.parseLong(row.optional(column).orElse("0"));
    }
}
