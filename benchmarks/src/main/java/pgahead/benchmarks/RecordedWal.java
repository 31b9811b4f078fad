package pgahead.benchmarks;

import static pgahead.util.Units.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.ServerAccount;
import pgahead.util.Units;

/**
 * A pgbench database before a run, and as a crash left it after twenty segments of WAL.
 *
 * @param directory holds the two data directories, and keeps them for later runs
 */
record RecordedWal(Installation installation, boolean fullPageWrites, Path directory) {
    static final int SEGMENTS = 20;
    static final Duration PATIENCE = Duration.ofHours(1);

    static RecordedWal make(Installation installation, boolean fullPageWrites, int segmentMb, int scale, Path parent)
            throws IOException, InterruptedException {
        Path directory = parent.resolve(format(
                "pgahead-wal-%d-images-%s-%dMB-scale-%d",
                installation.majorVersion(), fullPageWrites ? "on" : "off", segmentMb, scale));
        RecordedWal recorded = new RecordedWal(installation, fullPageWrites, directory);
        if (Files.exists(directory.resolve("end"))) {
            return recorded;
        }
        Files.createDirectories(directory);
        try (ScratchCluster primary = ScratchCluster.create(
                installation, parent, ServerAccount.NOBODY, List.of("--wal-segsize=" + segmentMb))) {
            primary.start("fsync = off\n");
            primary.run("pgbench", List.of("-i", "-q", "-s", String.valueOf(scale), primary.connectionString()));
            // The second checkpoint lets go of the load's WAL.
            primary.start(
                    "fsync = off\nmin_wal_size = " + 2 * segmentMb + "MB\nmax_wal_size = " + 2 * segmentMb + "MB\n");
            primary.stop();
            copy(primary.dataDirectory(), recorded.before());
            primary.start(recorded.primarySettings() + "shared_buffers = 1GB\n");
            try (Session session = primary.connect()) {
                String start = session.value("SELECT pg_current_wal_insert_lsn()");
                while (Long.parseLong(session.value("SELECT pg_current_wal_insert_lsn() - '" + start + "'"))
                        < Units.MB * segmentMb * SEGMENTS) {
                    primary.run(
                            "pgbench",
                            List.of(
                                    "-n",
                                    "-M",
                                    "prepared",
                                    "-c",
                                    "2",
                                    "-t",
                                    String.valueOf(250 * segmentMb),
                                    primary.connectionString()));
                }
                String end = session.value("SELECT pg_current_wal_flush_lsn()");
                primary.kill();
                copy(primary.dataDirectory(), recorded.crashed());
                Files.writeString(directory.resolve("end"), end);
            }
        }
        return recorded;
    }

    Path before() {
        return directory.resolve("before");
    }

    Path crashed() {
        return directory.resolve("crashed");
    }

    String endLsn() throws IOException {
        return Files.readString(directory.resolve("end"));
    }

    /** Without checkpoints, so that recovery has all the WAL to replay. */
    String commonSettings() {
        return "full_page_writes = " + fullPageWrites
                + "\nmax_wal_size = 20GB\ncheckpoint_timeout = 1d\nautovacuum = off\n"
                + "wal_keep_size = 2GB\nlog_line_prefix = '%n '\n";
    }

    String primarySettings() {
        return commonSettings() + "fsync = off\n";
    }

    private static void copy(Path from, Path to) throws IOException, InterruptedException {
        if (new ProcessBuilder("cp", "-aT", "--", from.toString(), to.toString())
                        .inheritIO()
                        .start()
                        .waitFor()
                != 0) {
            throw new IOException("cannot copy " + from + " to " + to);
        }
    }
}
