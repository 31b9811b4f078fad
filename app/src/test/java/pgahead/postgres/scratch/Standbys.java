package pgahead.postgres.scratch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import pgahead.postgres.client.Session;

/** Standbys of scratch clusters. */
public final class Standbys {
    private Standbys() {}

    /** A stopped standby, from a backup of the running primary. Start it with {@link #settings}. */
    public static ScratchCluster of(ScratchCluster primary) throws IOException {
        return of(primary, Servers.PARENT);
    }

    public static ScratchCluster of(ScratchCluster primary, Path parent) throws IOException {
        ScratchCluster standby = Servers.cluster(primary.majorVersion(), parent);
        Path backup = primary.socketDirectory().resolve("backup-" + UUID.randomUUID());
        primary.run(
                "pg_basebackup",
                List.of("-d", primary.connectionString(), "-D", backup.toString(), "-c", "fast", "--no-sync"));
        standby.copyFrom(backup);
        Files.writeString(standby.dataDirectory().resolve("standby.signal"), "");
        return standby;
    }

    public static String settings(ScratchCluster primary) {
        return "fsync = off\nprimary_conninfo = '" + primary.connectionString() + "'\n";
    }

    public static void awaitReplay(ScratchCluster primary, ScratchCluster standby) throws Exception {
        String lsn = Servers.sql(primary, "SELECT pg_current_wal_flush_lsn()");
        await(standby, "pg_last_wal_replay_lsn() >= '" + lsn + "'");
    }

    /** The test's own time limit ends the wait. */
    public static void await(ScratchCluster server, String condition) throws Exception {
        try (Session session = server.connect()) {
            while (!Servers.sql(session, "SELECT " + condition).equals("t")) {
                Thread.sleep(20);
            }
        }
    }
}
