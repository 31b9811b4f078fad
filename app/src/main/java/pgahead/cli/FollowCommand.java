package pgahead.cli;

import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import pgahead.prefetch.budget.Budgets;
import pgahead.stream.engine.Clock;
import pgahead.util.FollowerLog;
import pgahead.util.HeapUpkeep;
import pgahead.util.Interruption;
import pgahead.util.MetricsServer;
import pgahead.util.Service;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that prefetches beside a server until it is stopped. */
abstract class FollowCommand extends ClusterCommand {
    @Option(
            names = "--metrics",
            paramLabel = "[HOST:]PORT",
            converter = Values.Address.class,
            description = "Serve Prometheus metrics there; on loopback unless HOST is given.")
    @Nullable
    InetSocketAddress metricsAddress;

    @Option(
            names = "--status-interval",
            paramLabel = "TIME",
            converter = Values.RunTime.class,
            description = "How often to log a status line while anything changes (default: 10s; in the agent, 5min).")
    Duration statusInterval = Duration.ofSeconds(10);

    @Mixin
    RateOptions rates = new RateOptions();

    abstract Service follower(Budgets budgets, PrometheusRegistry metrics, FollowerLog log) throws IOException;

    @Override
    public final Integer call() throws IOException {
        CompletableFuture<Void> stop = new CompletableFuture<>();
        PrometheusRegistry metrics = new PrometheusRegistry();
        HeapUpkeep.start();
        try (Interruption _ = new Interruption(() -> stop.complete(null))) {
            try (Service service = follower(
                            new Budgets(rates.limit()),
                            metrics,
                            new FollowerLog(this::say, statusInterval, Clock.SYSTEM));
                    MetricsServer _ =
                            metricsAddress == null ? null : new MetricsServer(metricsAddress, metrics, this::say)) {
                service.start();
                service.awaitUntil(stop);
            }
            // Being told to stop is this command's normal end, and the JVM has no other way not to report the signal.
            Runtime.getRuntime().halt(ExitStatus.DONE);
        }
        return ExitStatus.DONE;
    }
}
