package pgahead.benchmarks;

import java.io.IOException;
import java.util.List;
import pgahead.host.SystemFiles;
import pgahead.host.Volume;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.util.Units;

/** A table whose index gives its rows in random order, on a server of its own. */
final class ScatteredTable {
    private static final int ROWS = 2_400_000;
    private static final String CONFIGURATION =
            "fsync = off\nautovacuum = off\nmax_connections = 220\nmax_wal_senders = 0\nwal_level = minimal\nmax_wal_size = 64MB\n";

    final ScratchCluster cluster;

    private final Volume volume;
    private int scans;

    ScatteredTable(ScratchCluster cluster) throws IOException {
        this.cluster = cluster;
        volume = Volume.holding(cluster.dataDirectory().toRealPath(), SystemFiles.REAL);
        restart();
        try (Session session = cluster.connect()) {
            for (String statement : List.of(
                    "CREATE EXTENSION pg_prewarm",
                    "CREATE UNLOGGED TABLE t AS SELECT hashint4(n) AS k, repeat('x', 350) AS padding FROM generate_series(1, "
                            + ROWS + ") AS n",
                    "CREATE INDEX t_k ON t (k)",
                    "VACUUM (FREEZE, ANALYZE) t")) {
                session.execute(statement);
            }
        }
        // The disk is not quiet until the kernel has written all that.
        cluster.stop();
        Evictor.evictAll(cluster.dataDirectory());
        restart();
    }

    void restart() throws IOException {
        cluster.start(CONFIGURATION);
    }

    /** Leaves the index in shared buffers, where its use cannot be seen, and nothing in the page cache. */
    void cool(Session session) throws IOException {
        session.rows("SELECT pg_prewarm('t_k'), pg_prewarm('t_k')");
        Evictor.evictAll(cluster.dataDirectory().resolve("base"));
    }

    /** Each starts well apart from the last fifty, whose pages may be in shared buffers. */
    synchronized String scan(int rows, boolean backward) {
        return Units.format(
                "SELECT sum(length(padding)) FROM (SELECT padding FROM t WHERE k %s %d ORDER BY k %s LIMIT %d) AS part",
                backward ? "<" : ">", (scans++ % 50 - 25) * 80_000_000, backward ? "DESC" : "", rows);
    }

    long deviceBytes() {
        return volume.readActivity().orElseThrow().bytes();
    }

    long deviceRequests() {
        return volume.readActivity().orElseThrow().requests();
    }
}
