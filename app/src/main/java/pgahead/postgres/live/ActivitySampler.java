package pgahead.postgres.live;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.settings.Feature;
import pgahead.stream.engine.Clock;
import pgahead.util.Units;

/** Looks at a server's processes again and again, with one statement that sets nothing, and seldom enough to cost it little. */
public final class ActivitySampler {
    private static final Duration LEAST_PAUSE = Duration.ofMillis(50);

    /** A look costs about a third more than the server can time, so this makes about 1% of a core. */
    private static final int PAUSE_OVER_COST = 140;

    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);
    private static final int COSTS_KEPT = 20;

    /** The rest of the description is in the server's language. */
    private static final Pattern FILE = Pattern.compile("(?:/(\\d+)|global)/(?:t\\d+_)?(\\d+)(?![\\d/])");

    /** The functions behind the views, since the views' joins take longer to plan than all the rest takes to run. */
    private static final String PROCESSES = """
            SELECT backend_type AS kind, pid, wait_event_type AS type, wait_event AS event, %s AS id, query AS text, datid::int8 AS first, usesysid::int8 AS second,
                   coalesce(leader_pid, pid) AS leader, query_start AS since, pg_catalog.date_part('epoch', pg_catalog.clock_timestamp() - query_start) AS seconds
            FROM pg_catalog.pg_stat_get_activity(NULL)
            WHERE (state = 'active' AND backend_type IN ('client backend', 'parallel worker') AND pid <> pg_catalog.pg_backend_pid()) OR backend_type IN ('io worker', 'startup')
            """;

    private static final String READS = """
            UNION ALL SELECT 'read', pid, f_sync::text, NULL, length, target_desc, io_id, io_generation, NULL, NULL, NULL
            FROM pg_catalog.pg_get_aios() WHERE state = 'SUBMITTED' AND operation = 'readv'
            """;

    private static final String COST =
            "UNION ALL SELECT 'cost', 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, pg_catalog.date_part('epoch', pg_catalog.clock_timestamp() - pg_catalog.now())";

    private final Session session;
    private final String sql;
    private final Deque<Double> costSeconds = new ArrayDeque<>();
    private final SplittableRandom random = new SplittableRandom();
    private long lastNanos = System.nanoTime();

    /** With {@code withReads}, the role needs {@code pg_read_all_stats}. */
    public ActivitySampler(LiveServer server, boolean withReads) {
        session = server.session();
        sql = Units.format(PROCESSES, Feature.QUERY_IDS.isIn(server.version()) ? "query_id" : "NULL::int8")
                + (withReads && Feature.ASYNCHRONOUS_IO.isIn(server.version()) ? READS : "")
                + COST;
    }

    /** Waits until the next look is due. The pauses vary, or they could fall into step with a periodic load. */
    public Look next() throws IOException {
        // The quickest is the one that waited least for a processor, which costs the server nothing.
        double pauseNanos = Math.clamp(
                1e9 * PAUSE_OVER_COST * (costSeconds.size() < COSTS_KEPT / 4 ? 0 : Collections.min(costSeconds)),
                (double) LEAST_PAUSE.toNanos(),
                (double) LONGEST_PAUSE.toNanos());
        Clock.SYSTEM.sleepUntil(lastNanos + (long) (pauseNanos * random.nextDouble(0.5, 1.5)));
        List<Row> rows = session.rows(sql);
        long nowNanos = System.nanoTime();
        // A look after pgahead was suspended says nothing of the time between.
        double seconds = Math.min(nowNanos - lastNanos, 2 * LONGEST_PAUSE.toNanos()) / 1e9;
        lastNanos = nowNanos;
        List<Look.Backend> sessions = new ArrayList<>();
        List<Look.Backend> workers = new ArrayList<>();
        List<Look.Backend> startup = new ArrayList<>();
        List<Look.Read> reads = new ArrayList<>();
        for (Row row : rows) {
            switch (row.text("kind")) {
                case "cost" -> costSeconds.addLast(row.decimal("seconds"));
                case "read" -> reads.add(readOf(row));
                case "io worker" -> workers.add(backendOf(row));
                case "startup" -> startup.add(backendOf(row));
                default -> sessions.add(backendOf(row));
            }
        }
        if (costSeconds.size() > COSTS_KEPT) {
            costSeconds.removeFirst();
        }
        sessions.removeIf(backend -> backend.doing() == Wait.IDLE);
        return new Look(seconds, sessions, workers, startup.stream().findFirst(), reads);
    }

    private static Look.Backend backendOf(Row row) {
        String type = row.optional("type").orElse("");
        String event = row.optional("event").orElse("");
        return new Look.Backend(
                row.whole("pid"),
                Wait.of(type, event),
                type,
                event,
                row.optional("id").filter(id -> !id.equals("0")),
                row.optional("text").orElse(""),
                Long.parseLong(row.optional("first").orElse("0")),
                Long.parseLong(row.optional("second").orElse("0")),
                row.text("leader") + " " + row.optional("since").orElse(""),
                1e3 * Math.max(0, Double.parseDouble(row.optional("seconds").orElse("0"))));
    }

    private static Look.Read readOf(Row row) {
        Matcher file = FILE.matcher(row.optional("text").orElse(""));
        return new Look.Read(
                Long.parseLong(row.optional("pid").orElse("0")),
                row.whole("first"),
                row.whole("second"),
                row.text("type").equals("true"),
                row.whole("id"),
                file.find()
                        ? Optional.of(Objects.requireNonNullElse(file.group(1), "0") + "/" + file.group(2))
                        : Optional.empty());
    }
}
