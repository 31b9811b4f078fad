package pgahead.cli;

import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import pgahead.index.Index;
import pgahead.linux.Linux;
import pgahead.pagecache.CachedFile;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.live.Catalog;
import pgahead.prefetch.budget.Budgets;
import pgahead.replay.Replay;
import pgahead.replay.follow.ReplayPredictor;
import pgahead.stream.engine.Clock;
import pgahead.util.FollowerLog;
import pgahead.util.LoadLimit;
import pgahead.util.Printable;
import pgahead.util.Service;
import pgahead.util.Units;

/**
 * Runs commands once at build time, while the JVM records what they load and link. Starting from that record saves most
 * of a second of processor time, which {@code wal follow} would otherwise take from the recovery that it is to speed up.
 */
final class AotTraining {
    private static final int RELATION_BYTES = 3000 * Units.BLOCK_BYTES;
    private static final Duration FOLLOW_TIME = Duration.ofMillis(1500);
    private static final FollowerLog SILENT = new FollowerLog(Printable::of, FOLLOW_TIME, Clock.SYSTEM);

    private AotTraining() {}

    /** Takes a copy of packaging/rehearsal/cluster, which it changes and which has the history beside it, and the directory for the {@link Manuals}. */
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
            run("watch", "--history", cluster + "/../history", "--report", cluster + "/history.html");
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
        ReplayPredictor.Request request =
                new ReplayPredictor.Request(data, Optional.empty(), Optional.empty(), OptionalLong.empty());
        runFor(
                FOLLOW_TIME,
                Replay.follower(request, new Budgets(LoadLimit.UNLIMITED), new PrometheusRegistry(), SILENT));
    }

    private static void followIndexes(DataDirectory data) throws IOException {
        Index.Request request = new Index.Request(
                data, Optional.empty(), Catalog.located("1663/5/16384").stream().toList(), Units.MB);
        runFor(
                FOLLOW_TIME,
                Index.follower(request, new Budgets(LoadLimit.UNLIMITED), new PrometheusRegistry(), SILENT));
    }

    private static void runFor(Duration time, Service follower) {
        try (follower) {
            follower.start();
            follower.awaitUntil(
                    new CompletableFuture<Boolean>().completeOnTimeout(true, time.toMillis(), TimeUnit.MILLISECONDS));
        }
    }
}
