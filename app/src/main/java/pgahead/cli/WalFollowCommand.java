package pgahead.cli;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import pgahead.common.BadInputException;
import pgahead.standby.FollowMetrics;
import pgahead.standby.Follower;
import pgahead.wal.WalException;
import pgahead.wal.WalReader;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "follow",
        abbreviateSynopsis = true,
        description = {
            "Prefetch what replay will read, on a standby or during crash recovery, until stopped.",
            "It only reads, and may start before the server. Without -d it watches the startup process."
        })
final class WalFollowCommand extends Subcommand {
    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Mixin
    private ConnectionOptions connection = new ConnectionOptions();

    @Option(
            names = "--archive",
            paramLabel = "DIR",
            description =
                    "A directory of plain or gzip segments (default: the one in a simple restore_command). Backup tools' own repositories are not read.")
    private @Nullable Path archive;

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            converter = Values.Memory.class,
            description = "The most page cache to fill ahead of replay (default: a quarter of what is available).")
    private @Nullable Long memoryBytes;

    @Option(
            names = "--metrics",
            paramLabel = "[HOST:]PORT",
            converter = Values.Address.class,
            description = "Serve Prometheus metrics there; on loopback unless HOST is given.")
    private @Nullable InetSocketAddress metricsAddress;

    @Option(
            names = "--status-interval",
            paramLabel = "TIME",
            converter = Values.RunTime.class,
            description = "How often to log a status line while anything changes (default: 10s).")
    private Duration statusInterval = Duration.ofSeconds(10);

    @Override
    public Integer call() throws IOException {

        Follower.Request request = new Follower.Request(
                cluster.dataDirectory(),
                connection.connectorIfGiven(err()),
                Optional.ofNullable(archive),
                Values.given(memoryBytes),
                statusInterval);
        if (archive != null) {
            checkArchive(archive);
        }
        Thread loop = Thread.currentThread();
        try (Interruption interruption = new Interruption(() -> LockSupport.unpark(loop))) {
            Follower follower = new Follower(request, this::say, interruption);
            if (metricsAddress != null) {
                int port = FollowMetrics.serve(metricsAddress, follower::status);
                say("serving metrics on http://" + metricsAddress.getHostString() + ":" + port + "/metrics");
            }
            follower.run();
            // Being told to stop is this command's normal end, and the JVM would report the signal instead.
            Runtime.getRuntime().halt(ExitStatus.DONE);
        }
        return ExitStatus.DONE;
    }

    /** An empty archive may yet fill. */
    private void checkArchive(Path directory) throws IOException {
        if (!Files.isDirectory(directory) || !Files.isReadable(directory)) {
            throw new BadInputException("--archive " + directory + " is not a directory that this user may read");
        }
        try {
            WalReader.builder(directory).startAt(0).open().close();
        } catch (WalException unusable) {
            say(String.valueOf(unusable.getMessage()));
        }
    }
}
