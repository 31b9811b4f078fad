package pgahead.watch;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.live.Catalog;
import pgahead.postgres.live.LiveServer;
import pgahead.util.Units;

/** Reads a server's counters, and the names of its relations. These cost more than a look, and are asked for seldom. */
final class CounterReader {
    /** With more, reading every relation's counters would cost the server too much. */
    private static final int MAX_RELATIONS = 20_000;

    /** A table's own {@code tuples_fetched} counts only bitmap scans; those of plain index scans are counted with the index. */
    private static final String TABLES = """
            SELECT root.relname AS name,
                   pg_catalog.sum(blocks) FILTER (WHERE c.relkind IN ('r', 'm')) AS heap_blocks, pg_catalog.sum(blocks) FILTER (WHERE c.relkind = 't') AS toast_blocks,
                   pg_catalog.sum(pg_catalog.pg_stat_get_tuples_fetched(c.oid)) FILTER (WHERE c.relkind = 'i' AND owner.oid IS NULL) AS index_rows,
                   pg_catalog.sum(pg_catalog.pg_stat_get_tuples_fetched(c.oid)) FILTER (WHERE c.relkind IN ('r', 'm')) AS bitmap_rows,
                   pg_catalog.sum(pg_catalog.pg_stat_get_tuples_returned(c.oid)) FILTER (WHERE c.relkind IN ('r', 'm')) AS sequential_rows
            FROM (SELECT oid, relkind, pg_catalog.pg_stat_get_blocks_fetched(oid) - pg_catalog.pg_stat_get_blocks_hit(oid) AS blocks
                  FROM pg_catalog.pg_class WHERE oid >= 16384 AND relkind IN ('r', 'm', 't', 'i')) c
            LEFT JOIN pg_catalog.pg_index i ON i.indexrelid = c.oid
            LEFT JOIN pg_catalog.pg_class owner ON owner.reltoastrelid = coalesce(i.indrelid, c.oid)
            LEFT JOIN pg_catalog.pg_inherits h ON h.inhrelid = coalesce(owner.oid, i.indrelid, c.oid) AND h.inhseqno = 1
            JOIN pg_catalog.pg_class root ON root.oid = coalesce(pg_catalog.pg_partition_root(h.inhparent), h.inhparent, owner.oid, i.indrelid, c.oid)
            GROUP BY 1""";

    private static final String NAMES = """
            SELECT pg_catalog.pg_relation_filenode(c.oid) AS file, coalesce(owner.oid::pg_catalog.regclass || ' (TOAST)', c.oid::pg_catalog.regclass::text) AS name
            FROM pg_catalog.pg_class c LEFT JOIN pg_catalog.pg_index i ON i.indexrelid = c.oid
            LEFT JOIN pg_catalog.pg_class owner ON owner.reltoastrelid = coalesce(i.indrelid, c.oid)
            WHERE c.relfilenode = ANY (?::text::pg_catalog.oid[])""";

    private final LiveServer server;
    private final Session session;
    private final Optional<ServerProcess> process;
    private final Optional<String> statementsSchema;
    private final boolean countsTables;
    private final long database;
    private final Map<String, String> namesByFile = new HashMap<>();

    CounterReader(LiveServer server) throws IOException {
        this.server = server;
        session = server.session();
        process = server.process();
        Optional<String> schema = Catalog.schemaOf("pg_stat_statements", session)
                .filter(_ -> server.setting("pg_stat_statements.max").isPresent());
        statementsSchema = schema.isPresent() && canRead(schema.get()) ? schema : Optional.empty();
        countsTables = server.is("pg_catalog.count(*) <= " + MAX_RELATIONS + " FROM pg_catalog.pg_class");
        database = Long.parseLong(
                session.value("SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()"));
    }

    long database() {
        return database;
    }

    Optional<String> limitation() {
        return Optional.of(Units.format(
                        "This database has more than %,d relations, so their counters were not read, and less is known of how queries scan them.",
                        MAX_RELATIONS))
                .filter(_ -> !countsTables);
    }

    Counters read() throws IOException {
        Map<String, Counters.Table> tables = new HashMap<>();
        for (Row row : countsTables ? session.rows(TABLES) : List.<Row>of()) {
            tables.put(
                    row.text("name"),
                    new Counters.Table(
                            count(row, "heap_blocks"),
                            count(row, "toast_blocks"),
                            count(row, "index_rows"),
                            count(row, "bitmap_rows"),
                            count(row, "sequential_rows")));
        }
        Map<String, Counters.Statement> statements = new HashMap<>();
        for (Row row :
                statementsSchema.isPresent() ? session.rows(statementsIn(statementsSchema.get())) : List.<Row>of()) {
            statements.put(
                    row.text("queryid"),
                    new Counters.Statement(
                            count(row, "calls"), count(row, "ms"), count(row, "squared_ms"), count(row, "blocks")));
        }
        double blocksRead = Double.parseDouble(
                session.value(
                        "SELECT pg_catalog.sum(pg_catalog.pg_stat_get_db_blocks_fetched(oid) - pg_catalog.pg_stat_get_db_blocks_hit(oid)) FROM pg_catalog.pg_database"));
        return new Counters(
                blocksRead,
                process.stream()
                        .flatMapToLong(backend -> backend.bytesReadByServer().stream())
                        .mapToDouble(bytes -> (double) bytes / Units.BLOCK_BYTES)
                        .findFirst(),
                tables,
                statements);
    }

    /** A file of another database keeps its numbers, since only a connection to that one could name it. */
    Map<String, String> namesOf(Set<String> files) throws IOException {
        String own = database + "/";
        namesByFile.keySet().retainAll(files);
        List<String> unknown = files.stream()
                .filter(file -> file.startsWith(own) && !namesByFile.containsKey(file))
                .toList();
        if (!unknown.isEmpty()) {
            unknown.forEach(file -> namesByFile.put(file, "file " + file));
            session.rows(
                            NAMES,
                            List.of(unknown.stream()
                                    .map(file -> file.substring(own.length()))
                                    .collect(Collectors.joining(",", "{", "}"))))
                    .forEach(row -> namesByFile.put(own + row.optional("file").orElse(""), row.text("name")));
        }
        return Map.copyOf(namesByFile);
    }

    /** Empty on a primary. */
    Optional<ReplayTally.Position> replayPosition() throws IOException {
        if (!server.isStandby()) {
            return Optional.empty();
        }
        // A promotion may come at any moment, and one of these functions then refuses to run.
        // An idle primary has not yet told a new receiver where its WAL ends.
        Row row = session.rows("""
                SELECT pg_catalog.pg_last_wal_replay_lsn() - '0/0' AS replayed, pg_catalog.pg_last_wal_receive_lsn() - '0/0' AS received,
                       CASE WHEN pg_catalog.pg_is_in_recovery() THEN pg_catalog.pg_is_wal_replay_paused() ELSE false END AS paused,
                       (SELECT coalesce(latest_end_lsn, flushed_lsn) - '0/0' FROM pg_catalog.pg_stat_wal_receiver WHERE status = 'streaming') AS on_primary""").getFirst();
        return Optional.of(new ReplayTally.Position(
                (long) count(row, "replayed"),
                (long) count(row, "received"),
                row.optional("on_primary").map(Long::valueOf),
                row.is("paused")));
    }

    /** An extension that was never updated lacks some columns, and its function may have been revoked. */
    private boolean canRead(String schema) throws IOException {
        try {
            session.execute(statementsIn(schema) + " LIMIT 0");
            return true;
        } catch (SqlFailure refused) {
            refused.throwIfConnectionLost();
            return false;
        }
    }

    private static String statementsIn(String schema) {
        return "SELECT queryid, pg_catalog.sum(calls) AS calls, pg_catalog.sum(total_exec_time) AS ms, pg_catalog.sum(calls * (stddev_exec_time ^ 2 + mean_exec_time ^ 2)) AS squared_ms,"
                + " pg_catalog.sum(shared_blks_read) AS blocks FROM " + schema
                + ".pg_stat_statements(false) WHERE queryid IS NOT NULL GROUP BY 1";
    }

    private static double count(Row row, String column) {
        return Double.parseDouble(row.optional(column).orElse("0"));
    }
}
