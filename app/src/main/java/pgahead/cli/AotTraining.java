package pgahead.cli;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import pgahead.index.Index;
import pgahead.linux.Linux;
import pgahead.pagecache.CachedFile;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.live.Catalog;
import pgahead.replay.Replay;
import pgahead.replay.follow.Follower;
import pgahead.util.LoadLimit;
import pgahead.util.Printable;
import pgahead.util.Units;

/**
 * Runs commands once at build time, while the JVM records what they load and link. Starting from that record saves most
 * of a second of processor time, which {@code wal follow} would otherwise take from the recovery that it is to speed up.
 */
final class AotTraining {
    private static final int RELATION_BYTES = 3000 * Units.BLOCK_BYTES;
    private static final Duration FOLLOW_TIME = Duration.ofMillis(1500);

    private AotTraining() {}

    /** Takes a copy of packaging/rehearsal/cluster, which it changes, and the directory for the {@link Manuals}. */
    public static void main(String[] arguments) throws IOException {
        String cluster = arguments[0];
        Manuals.writeTo(Path.of(arguments[1]));
        run("--version");
        run("wal", "inspect", cluster);
        run("wal", "follow", "-D", cluster + "/absent", "--memory", "1GB");
        run("index", "follow", "-D", cluster + "/absent");
        if (Linux.isSupported()) {
            follow(DataDirectory.at(Path.of(cluster)));
            followIndexes(DataDirectory.at(Path.of(cluster)));
            run("warm", "save", cluster + "/snapshot", "-D", cluster);
            run("warm", "evict", "--relation", "1663/5/16384", "--yes", "-D", cluster);
            run("warm", "load", cluster + "/snapshot", "-D", cluster);
            run("warm", "status", "--json", "-D", cluster);
            String result = cluster + "/result.json";
            run("tune", cluster, "--time", "1s", "--size", "8MB", "--save", result);
            run("report", result, "-o", cluster + "/report.html");
            // Most of a connection's cost is in loading the driver, which a socket that is not there does too.
            run(
                    "warm",
                    "status",
                    "-D",
                    cluster,
                    "-w",
                    "-d",
                    "hostaddr='' service='' port=1 host='" + Path.of(cluster).toAbsolutePath() + "'");
        }
    }

    private static void run(String... arguments) {
        PrintWriter nowhere = new PrintWriter(OutputStream.nullOutputStream(), true, StandardCharsets.UTF_8);
        Main.run(nowhere, nowhere, arguments);
    }

    private static void follow(DataDirectory data) throws IOException {
        ClusterFiles files = ClusterFiles.of(data);
        files.forEach(name -> {
            Files.write(
                    files.pathOf(name), new byte[RELATION_BYTES], StandardOpenOption.WRITE, StandardOpenOption.DSYNC);
            CachedFile.with(files.pathOf(name), CachedFile::evict);
        });
        // With a lock file, the follower also looks for the server's processes.
        Files.writeString(data.path().resolve("postmaster.pid"), "0\n");
        Instant end = Instant.now().plus(FOLLOW_TIME);
        Follower.Request request =
                new Follower.Request(data, Optional.empty(), Optional.empty(), OptionalLong.empty(), FOLLOW_TIME);
        Replay.follow(
                request, Optional.empty(), Printable::of, () -> Instant.now().isAfter(end));
    }

    private static void followIndexes(DataDirectory data) throws IOException {
        Instant end = Instant.now().plus(FOLLOW_TIME.dividedBy(5));
        List<Catalog.Relation> relations =
                Catalog.located("1663/5/16384").stream().toList();
        Index.follow(
                new Index.Request(data, Optional.empty(), relations, Units.MB, LoadLimit.UNLIMITED, FOLLOW_TIME),
                Optional.empty(),
                Printable::of,
                () -> Instant.now().isAfter(end));
    }
}
