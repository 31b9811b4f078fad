package pgahead.watch;

import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import pgahead.postgres.live.Look;
import pgahead.watch.disk.DiskLoad;

/** What {@code watch} serves to Prometheus. Dashboards rely on these names. */
final class WatchMetrics {
    private static final String PREFIX = "pgahead_watch_";

    /** The gauges speak of the last one to two of these. */
    private static final Duration WINDOW = Duration.ofSeconds(30);

    private final PrometheusRegistry registry;
    private final Counter sessionSeconds;
    private final Deque<Observation> windows = new ArrayDeque<>(List.of(new Observation()));

    /** Empty while the server cannot be watched, so that no stale figure is served. */
    private volatile Optional<WatchResult> latest = Optional.empty();

    WatchMetrics(PrometheusRegistry registry) {
        this.registry = registry;
        sessionSeconds = Counter.builder()
                .name(PREFIX + "session_seconds_total")
                .help("Active sessions' time, by what it went on")
                .labelNames("wait")
                .register(registry);
        Stream.of(WaitKind.values()).forEach(wait -> sessionSeconds.initLabelValues(wait.toString()));
        GaugeWithCallback.builder()
                .name(PREFIX + "up")
                .help("1 while the server is being watched")
                .callback(sink -> sink.call(latest.isPresent() ? 1 : 0))
                .register(registry);
        gauge(
                "read_wait_share",
                "The share of active sessions' time that waits for reads",
                result -> Optional.of(result.readWaitShare()));
        gauge(
                "active_sessions",
                "The mean number of sessions that run a query",
                result -> Optional.of(result.activeSessions()));
        gauge(
                "io_workers",
                "The number of I/O workers",
                result -> result.workers().map(workers -> (double) workers.count()));
        gauge(
                "io_workers_busy_share",
                "The share of the I/O workers' time that they work",
                result -> result.workers().map(WatchResult.Workers::busyShare));
        gauge(
                "io_queue_wait_seconds",
                "How long a read waits for an I/O worker",
                result -> result.workers().map(workers -> workers.queueWaitUs() / 1e6));
        gauge(
                "own_read_share",
                "The share of reads in progress that backends make themselves",
                result -> result.workers().map(WatchResult.Workers::ownReadShare));
        gauge(
                "replay_lag_bytes",
                "WAL that a standby knows of and has not replayed",
                result ->
                        result.replay().flatMap(WatchResult.ReplayLag::lagBytes).map(Long::doubleValue));
        gauge(
                "replay_lag_seconds",
                "For how long the oldest WAL that is not replayed has been seen waiting",
                result -> result.replay().flatMap(WatchResult.ReplayLag::lagSeconds));
        gauge(
                "disk_reads_per_second",
                "Reads that reach the disk",
                result -> result.disk().map(DiskLoad::readsPerS));
        gauge(
                "disk_read_seconds",
                "How long a read takes at the disk",
                result -> result.disk().map(disk -> disk.readMs() / 1e3));
        GaugeWithCallback.builder()
                .name(PREFIX + "finding_share")
                .help("The share of the time that each cause takes; 0 if it is no finding")
                .labelNames("cause")
                .callback(sink -> latest.ifPresent(result -> {
                    for (Cause cause : Cause.values()) {
                        sink.call(
                                result.findings().stream()
                                        .filter(finding -> finding.cause() == cause)
                                        .mapToDouble(WatchResult.Finding::share)
                                        .sum(),
                                cause.toString());
                    }
                }))
                .register(registry);
    }

    /** What the next look is to be added to. */
    static List<Observation> withWindows(Observation longest, Optional<WatchMetrics> metrics) {
        return Stream.concat(Stream.of(longest), metrics.stream().flatMap(served -> served.windows().stream()))
                .toList();
    }

    private Deque<Observation> windows() {
        if (windows.getLast().seconds() >= WINDOW.toSeconds()) {
            windows.addLast(windows.getLast().next());
            if (windows.size() > 2) {
                windows.removeFirst();
            }
        }
        return windows;
    }

    void add(Look look) {
        look.sessions()
                .forEach(backend -> sessionSeconds
                        .labelValues(WaitKind.of(backend.doing()).toString())
                        .inc(look.seconds()));
    }

    void publish(Function<Observation, WatchResult> diagnosis) {
        latest = Optional.of(diagnosis.apply(windows.getFirst()));
    }

    void markDown() {
        latest = Optional.empty();
    }

    private void gauge(String name, String help, Function<WatchResult, Optional<Double>> value) {
        GaugeWithCallback.builder()
                .name(PREFIX + name)
                .help(help)
                .callback(sink -> latest.flatMap(value).ifPresent(known -> sink.call(known)))
                .register(registry);
    }
}
