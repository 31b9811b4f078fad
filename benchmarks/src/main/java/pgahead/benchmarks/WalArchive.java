package pgahead.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import pgahead.host.SystemFiles;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.ServerAccount;
import pgahead.util.Units;
import pgahead.wal.SegmentName;
import pgahead.wal.WalReader;

/** Recorded WAL as an archive holds it: in a plain directory, and in a pgBackRest repository that is fetched from asynchronously. */
final class WalArchive {
    private final Path home;
    private final Path data;

    /** The files go away with {@code owner}. */
    WalArchive(RecordedWal wal, ScratchCluster owner, ScratchCluster standby, boolean withPgBackRest)
            throws IOException, InterruptedException {
        home = owner.dataDirectory();
        data = standby.dataDirectory();
        owner.copyFrom(wal.crashed());
        if (withPgBackRest) {
            Files.writeString(home.resolve("pgbackrest.conf"), Units.format("""
                    [global]
                    repo1-path=%1$s/repository
                    spool-path=%1$s/spool
                    lock-path=%1$s/locks
                    log-level-file=off
                    compress-type=lz4
                    [global:archive-get]
                    archive-async=y
                    """, home));
            pgBackRest("--no-online", "stanza-create");
            for (Path segment : SystemFiles.list(home.resolve("pg_wal"))) {
                if (SegmentName.parse(String.valueOf(segment.getFileName()))
                        .filter(_ -> isWritten(segment))
                        .isPresent()) {
                    pgBackRest("archive-push", segment.toString());
                }
            }
        }
    }

    String copying() {
        return "restore_command = 'cp " + home + "/pg_wal/%f %p'\n";
    }

    /** Starts with an empty spool. */
    String throughPgBackRest() throws IOException, InterruptedException {
        Bench.millisOf(List.of("rm", "-rf", "--", home.resolve("spool").toString()));
        return "restore_command = 'pgbackrest --config=" + home + "/pgbackrest.conf --stanza=bench --pg1-path=" + data
                + " archive-get %f %p'\n";
    }

    private static boolean isWritten(Path segment) {
        try (WalReader reader = WalReader.builder(segment).open()) {
            return reader.newestPageLsn().isPresent();
        } catch (IOException recycled) {
            return false;
        }
    }

    private void pgBackRest(String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(
                List.of("pgbackrest", "--config=" + home + "/pgbackrest.conf", "--stanza=bench", "--pg1-path=" + home));
        command.addAll(List.of(arguments));
        Bench.millisOf(ServerAccount.NOBODY.command(command, home).command());
    }
}
