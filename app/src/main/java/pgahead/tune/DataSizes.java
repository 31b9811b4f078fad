package pgahead.tune;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import pgahead.host.Host;
import pgahead.host.Machine;
import pgahead.host.SystemFiles;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.live.LiveServer;
import pgahead.tune.advice.DataSize;
import pgahead.util.BadInputException;

/** Finds how large a server's data is. No table is read or locked. */
final class DataSizes {
    /** The server looks at every file, and may have millions. */
    private static final Duration STATEMENT_TIME = Duration.ofSeconds(10);

    /**
     * {@code relpages} is as of the last VACUUM or ANALYZE, so whatever the database has grown by since then may all be in its largest
     * table. Another database's tables are not in sight, and any of them may be nearly all of it.
     */
    private static final String SIZES = """
            WITH databases AS MATERIALIZED (
                SELECT datname = pg_catalog.current_database() AS here, pg_catalog.pg_database_size(oid) AS bytes
                FROM pg_catalog.pg_database WHERE datallowconn),
            relations AS (
                SELECT pg_catalog.bool_or(relkind IN ('r', 'm')) AS is_table, pg_catalog.sum(greatest(relpages, 0)) * 8192 AS bytes
                FROM pg_catalog.pg_class
                GROUP BY CASE WHEN relispartition THEN pg_catalog.pg_partition_root(oid)::oid ELSE oid END)
            SELECT pg_catalog.sum(bytes)::int8 AS total,
                   pg_catalog.max(CASE WHEN here
                       THEN least(bytes, (SELECT pg_catalog.max(r.bytes) FILTER (WHERE is_table) + greatest(0, databases.bytes - pg_catalog.sum(r.bytes)) FROM relations r))
                       ELSE bytes END)::int8 AS largest
            FROM databases""";

    private DataSizes() {}

    /** Empty if the server refuses, as some services do for their own databases, or takes too long. */
    static Optional<DataSize> of(LiveServer server) throws IOException {
        Row sizes;
        try {
            sizes = server.session()
                    .rolledBack(
                            true,
                            STATEMENT_TIME,
                            () -> server.session().rows(SIZES).getFirst());
        } catch (SqlFailure refused) {
            refused.throwIfConnectionLost();
            return Optional.empty();
        }
        return Optional.of(new DataSize(sizes.whole("total"), sizes.whole("largest"), memoryBytesOf(server)));
    }

    /** Of a stopped server, from its files. Empty if this user may not look at them. */
    static Optional<DataSize> of(DataDirectory data) {
        Map<Long, Long> bytesByDatabase = new HashMap<>();
        try {
            ClusterFiles cluster = ClusterFiles.of(data);
            cluster.forEach(file -> bytesByDatabase.merge(file.database(), sizeOf(cluster.pathOf(file)), Long::sum));
        } catch (IOException | BadInputException unreadable) {
            return Optional.empty();
        }
        return bytesByDatabase.values().stream()
                .max(Long::compare)
                .map(largest -> new DataSize(
                        bytesByDatabase.values().stream().reduce(0L, Long::sum),
                        largest,
                        known(Host.withoutDisk().memoryBytes())));
    }

    /** The server may be running after all, and drop a table meanwhile. */
    private static long sizeOf(Path file) throws IOException {
        try {
            return Files.size(file);
        } catch (NoSuchFileException dropped) {
            return 0;
        }
    }

    private static Optional<Long> memoryBytesOf(LiveServer server) throws IOException {
        Optional<ServerProcess> process = server.process();
        Optional<Path> data = process.flatMap(found -> found.pathOutside(Path.of(server.raw("data_directory"))));
        if (process.isEmpty() || data.isEmpty()) {
            return Optional.empty();
        }
        Host host = Host.inspect(data.get(), SystemFiles.REAL);
        Machine machine = host.machine();
        return known(machine.withMemory(
                        machine.memoryBytes(), host.memoryLimitOf(process.get().pid()))
                .usableMemoryBytes());
    }

    private static Optional<Long> known(long memoryBytes) {
        return Optional.of(memoryBytes).filter(bytes -> bytes > 0);
    }
}
