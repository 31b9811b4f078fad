package pgahead.cli;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import pgahead.replay.Replay;
import pgahead.replay.follow.Follower;
import pgahead.util.Interruption;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "follow",
        abbreviateSynopsis = true,
        description = {
            "Prefetch what replay will read, on a standby or during crash recovery, until stopped.",
            "It only reads, and may start before the server. Without -d it watches the startup process."
        })
final class WalFollowCommand extends ClusterCommand {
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
                dataDirectory(),
                connection.connectorIfGiven(err()),
                Optional.ofNullable(archive),
                Values.given(memoryBytes),
                statusInterval);

        Thread loop = Thread.currentThread();
        try (Interruption interruption = new Interruption(() -> LockSupport.unpark(loop))) {
            Replay.follow(request, Optional.ofNullable(metricsAddress), this::say, interruption);
            // Being told to stop is this command's normal end, and the JVM would report the signal instead.
            Runtime.getRuntime().halt(ExitStatus.DONE);
        }
        return ExitStatus.DONE;
    }
}
