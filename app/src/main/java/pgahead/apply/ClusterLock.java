package pgahead.apply;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;

/**
 * Keeps two runs from recording each other's values as what was there. It is held until its session ends, so once it can be
 * taken again, no statement of that session can still change anything.
 */
record ClusterLock(long holderPid) {
    /** "pgahead" in ASCII. */
    private static final long KEY = 0x70676168656164L;

    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration POLL_TIME = Duration.ofMillis(100);
    /** An advisory lock excludes only sessions of its own database, but {@code pg_locks} shows those of all. */
    private static final String OTHER_HOLDERS =
            "SELECT pid FROM pg_catalog.pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 1"
                    + " AND classid = " + (KEY >>> Integer.SIZE) + " AND objid = " + (KEY & 0xFFFF_FFFFL)
                    + " AND pid <> pg_catalog.pg_backend_pid()";

    /** Of two that take it in different databases at the same moment, both may be refused, but never both let in. */
    static ClusterLock take(Session session) throws IOException {
        boolean taken = session.value("SELECT pg_catalog.pg_try_advisory_lock(" + KEY + ")")
                .equals("t");
        List<Row> others = session.rows(OTHER_HOLDERS);
        if (!taken || !others.isEmpty()) {
            throw new IOException("another pgahead apply is at work on this server"
                    + others.stream()
                            .findFirst()
                            .map(row -> " (server process " + row.text("pid") + ")")
                            .orElse("")
                    + "; try again when it has finished");
        }
        return new ClusterLock(session.backendPid());
    }

    /** For when the holder's connection is lost: its backend may yet carry out the statement that got no answer. */
    void takeOver(Session fresh) throws IOException {
        String old = " FROM (" + OTHER_HOLDERS + ") AS holders WHERE pid = " + holderPid;
        Instant deadline = Instant.now().plus(PATIENCE);
        while (!fresh.rows("SELECT pg_catalog.pg_terminate_backend(pid)" + old).isEmpty()) {
            if (Instant.now().isAfter(deadline)) {
                throw new IOException(
                        "server process " + holderPid + " does not end, and may still make its last change");
            }
            LockSupport.parkNanos(POLL_TIME.toNanos());
        }
        take(fresh);
    }
}
