package pgahead.cli;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import pgahead.util.HeapUpkeep;
import pgahead.util.Interruption;
import picocli.CommandLine.Option;

/** A command that prefetches beside a server until it is stopped. */
abstract class FollowCommand extends ClusterCommand {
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
    Duration statusInterval = Duration.ofSeconds(10);

    /** The thread is unparked when it should stop. */
    abstract void follow(Optional<InetSocketAddress> metricsAddress, BooleanSupplier stopped) throws IOException;

    @Override
    public final Integer call() throws IOException {
        HeapUpkeep.start();
        Thread loop = Thread.currentThread();
        try (Interruption interruption = new Interruption(() -> LockSupport.unpark(loop))) {
            follow(Optional.ofNullable(metricsAddress), interruption);
            // Being told to stop is this command's normal end, and the JVM would report the signal instead.
            Runtime.getRuntime().halt(ExitStatus.DONE);
        }
        return ExitStatus.DONE;
    }
}
