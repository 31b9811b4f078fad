package pgahead.watch;

import com.google.common.collect.Maps;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.client.Row;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.live.AnyEncoding;
import pgahead.postgres.live.Catalog;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.Refusals;
import pgahead.util.Caches;
import pgahead.util.Units;

/** Reads a server's counters. These cost more than a look, and are asked for seldom. */
final class CounterReader {
    /** A table's own {@code tuples_fetched} counts only bitmap scans; those of plain index scans are counted with the index. */
    private static final String TABLES = """
            SELECT coalesce(owner.oid, i.indrelid, c.oid) AS oid,
                   pg_catalog.sum(blocks) FILTER (WHERE c.relkind IN ('r', 'm')) AS heap_blocks, pg_catalog.sum(blocks) FILTER (WHERE c.relkind = 't') AS toast_blocks,
                   pg_catalog.sum(pg_catalog.pg_stat_get_tuples_fetched(c.oid)) FILTER (WHERE c.relkind = 'i' AND owner.oid IS NULL) AS index_rows,
                   pg_catalog.sum(pg_catalog.pg_stat_get_tuples_fetched(c.oid)) FILTER (WHERE c.relkind IN ('r', 'm')) AS bitmap_rows,
                   pg_catalog.sum(pg_catalog.pg_stat_get_tuples_returned(c.oid)) FILTER (WHERE c.relkind IN ('r', 'm')) AS sequential_rows
            FROM (SELECT oid, relkind, pg_catalog.pg_stat_get_blocks_fetched(oid) - pg_catalog.pg_stat_get_blocks_hit(oid) AS blocks
                  FROM pg_catalog.pg_class WHERE oid >= 16384 AND relkind IN ('r', 'm', 't', 'i')) c
            LEFT JOIN pg_catalog.pg_index i ON i.indexrelid = c.oid
            LEFT JOIN pg_catalog.pg_class owner ON owner.reltoastrelid = coalesce(i.indrelid, c.oid)
            GROUP BY 1""";

    private static final String STATEMENTS = """
            SELECT dbid, queryid, pg_catalog.sum(calls) AS calls, pg_catalog.sum(total_exec_time) AS ms,
                   pg_catalog.sum(calls * (stddev_exec_time ^ 2 + mean_exec_time ^ 2)) AS squared_ms, pg_catalog.sum(shared_blks_read) AS blocks_read,
                   pg_catalog.sum(shared_blks_read + shared_blks_hit + temp_blks_read) AS blocks_used
            FROM %s.pg_stat_statements(false) WHERE queryid IS NOT NULL GROUP BY 1, 2""";

    private static final String TEXTS =
            "SELECT dbid, queryid, %s AS text FROM %s.pg_stat_statements(true) WHERE queryid IN (%s) AND query IS NOT NULL";

    private static final int MAX_TEXTS = 300;

    private static final String BLOCKS =
            "SELECT pg_catalog.sum(pg_catalog.pg_stat_get_db_blocks_fetched(oid) - pg_catalog.pg_stat_get_db_blocks_hit(oid)) AS blocks FROM pg_catalog.pg_database";

    /** Counts by key, and what they were when the server last gave them. */
    private static final class Growing<K, V> {
        private final V none;
        private final BiFunction<V, V, Optional<V>> since;
        private @Nullable Map<K, V> last;

        Growing(V none, BiFunction<V, V, Optional<V>> since) {
            this.none = none;
            this.since = since;
        }

        Map<K, V> growth(Optional<List<Row>> rows, Function<Row, K> key, Function<Row, V> value) {
            Map<K, V> growth = new HashMap<>();
            if (rows.isPresent()) {
                Map<K, V> now = rows.get().stream().collect(Collectors.toMap(key, value));
                Map<K, V> earlier = Objects.requireNonNullElse(last, now);
                now.forEach((at, counts) ->
                        since.apply(counts, earlier.getOrDefault(at, none)).ifPresent(grown -> growth.put(at, grown)));
                last = now;
            }
            return growth;
        }
    }

    private final LiveServer server;
    private final Refusals refusals;
    private final Optional<ServerProcess> process;
    private final Optional<ProcessorQueue> queue;
    private final Optional<String> statementsSchema;
    private final boolean countsTables;
    private final Map<Counters.StatementKey, String> texts = Caches.ofAtMost(MAX_TEXTS);
    private final Growing<Long, Counters.Table> tables = new Growing<>(Counters.Table.NONE, Counters.Table::since);
    private final Growing<Counters.StatementKey, StatementCounts.Totals> statements =
            new Growing<>(StatementCounts.Totals.NONE, StatementCounts.Totals::since);
    private OptionalDouble blocksRead = OptionalDouble.empty();
    private OptionalDouble blocksFromDisk = OptionalDouble.empty();

    CounterReader(LiveServer server, boolean countsTables) throws IOException {
        this.server = server;
        this.countsTables = countsTables;
        refusals = server.refusals();
        process = server.process();
        queue = process.map(backend -> new ProcessorQueue(backend.parent()));
        statementsSchema = Catalog.schemaOf("pg_stat_statements", server.session())
                .filter(_ -> server.setting("pg_stat_statements.max").isPresent());
        growth();
    }

    /** Since the last call. */
    Counters growth() throws IOException {
        Map<Long, Counters.Table> grownTables = tables.growth(
                countsTables ? refusals.rows("pg_stat_all_tables", TABLES) : Optional.empty(),
                row -> row.whole("oid"),
                row -> new Counters.Table(
                        count(row, "heap_blocks"),
                        count(row, "toast_blocks"),
                        count(row, "index_rows"),
                        count(row, "bitmap_rows"),
                        count(row, "sequential_rows")));
        Map<Counters.StatementKey, StatementCounts> slices = new HashMap<>();
        statements
                .growth(
                        statementsSchema.isPresent()
                                ? refusals.rows("pg_stat_statements", Units.format(STATEMENTS, statementsSchema.get()))
                                : Optional.empty(),
                        row -> new Counters.StatementKey(row.whole("dbid"), row.text("queryid")),
                        row -> new StatementCounts.Totals(
                                count(row, "calls"),
                                count(row, "ms"),
                                count(row, "squared_ms"),
                                count(row, "blocks_read"),
                                count(row, "blocks_used")))
                .forEach((key, totals) -> slices.put(key, StatementCounts.ofSlice(totals)));
        OptionalDouble read = refusals.anyRows("pg_stat_database", BLOCKS).stream()
                .mapToDouble(row -> count(row, "blocks"))
                .findFirst();
        OptionalDouble fromDisk = process.stream()
                .flatMapToLong(backend -> backend.bytesReadByServer().stream())
                .mapToDouble(bytes -> (double) bytes / Units.BLOCK_BYTES)
                .findFirst();
        Counters growth = new Counters(
                since(read, blocksRead).orElse(0),
                since(fromDisk, blocksFromDisk),
                queue.map(ProcessorQueue::growth).orElse(ProcessorQueue.Times.NONE),
                grownTables,
                slices);
        blocksRead = read.isPresent() ? read : blocksRead;
        blocksFromDisk = fromDisk;
        return growth;
    }

    /** The server reads all of its texts for this, so each query is asked about once. */
    Map<Counters.StatementKey, String> textsOf(Set<Counters.StatementKey> wanted, Surroundings around)
            throws IOException {
        List<String> ids = wanted.stream()
                .filter(key -> texts.putIfAbsent(key, "") == null)
                .map(Counters.StatementKey::queryId)
                .toList();

        if (!ids.isEmpty() && statementsSchema.isPresent()) {
            for (Row row : refusals.anyRows(
                    "pg_stat_statements(true)",
                    Units.format(TEXTS, AnyEncoding.column("query"), statementsSchema.get(), String.join(", ", ids)))) {
                texts.put(
                        new Counters.StatementKey(row.whole("dbid"), row.text("queryid")),
                        AnyEncoding.text(row.text("text"), around.charset()));
            }
        }
        return Maps.filterEntries(
                texts,
                text -> wanted.contains(text.getKey()) && !text.getValue().isEmpty());
    }

    /** Empty on a primary. Each figure is asked for alone, since a server may refuse any, and replay's last, since it only catches up. */
    Optional<ReplayTally.Position> replayPosition() throws IOException {
        if (!server.isStandby()) {
            return Optional.empty();
        }
        // An idle primary has not yet told a new receiver where its WAL ends.
        Optional<List<Row>> receiver = refusals.rows(
                "pg_stat_wal_receiver",
                "SELECT coalesce(latest_end_lsn, flushed_lsn) - '0/0' AS bytes FROM pg_catalog.pg_stat_wal_receiver WHERE status = 'streaming'");
        // A promotion may come at any moment, and this function then refuses to run.
        boolean paused = refusals
                .anyRows(
                        "pg_is_wal_replay_paused",
                        "SELECT CASE WHEN pg_catalog.pg_is_in_recovery() THEN pg_catalog.pg_is_wal_replay_paused() ELSE false END AS paused")
                .stream()
                .anyMatch(row -> row.is("paused"));
        Optional<Long> received = walPosition("pg_last_wal_receive_lsn");
        return Optional.of(new ReplayTally.Position(
                walPosition("pg_last_wal_replay_lsn"),
                received,
                receiver.flatMap(rows -> rows.stream().findFirst()).map(row -> (long) count(row, "bytes")),
                receiver.map(rows -> !rows.isEmpty()),
                paused));
    }

    private Optional<Long> walPosition(String function) throws IOException {
        return refusals.rows(function, "SELECT pg_catalog." + function + "() - '0/0' AS bytes")
                .map(rows -> (long) count(rows.getFirst(), "bytes"));
    }

    /** A count that has fallen was reset meanwhile. */
    private static OptionalDouble since(OptionalDouble now, OptionalDouble earlier) {
        return now.isPresent() && earlier.isPresent()
                ? OptionalDouble.of(Math.max(0, now.getAsDouble() - earlier.getAsDouble()))
                : OptionalDouble.empty();
    }

    private static double count(Row row, String column) {
        return Double.parseDouble(row.optional(column).orElse("0"));
    }
}
