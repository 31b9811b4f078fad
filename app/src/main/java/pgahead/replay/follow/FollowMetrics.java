package pgahead.replay.follow;

import io.prometheus.metrics.core.metrics.CounterWithCallback;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/** Serves a follower's status to Prometheus. Dashboards rely on these names. */
public final class FollowMetrics {
    private static final String PREFIX = "pgahead_wal_";

    private final PrometheusRegistry registry = new PrometheusRegistry();
    private final Supplier<FollowStatus> status;

    private FollowMetrics(Supplier<FollowStatus> status) {
        this.status = status;
        gauge("lag_bytes", "WAL that is there and has not been replayed", FollowStatus::lagBytes);
        gauge("lead_bytes", "WAL ahead of replay whose blocks have been dealt with", FollowStatus::leadBytes);
        gauge(
                "memory_budget_bytes",
                "The most page cache that may be filled ahead of replay",
                FollowStatus::budgetBytes);
        counter("blocks_prefetched_total", "Blocks read ahead of replay", FollowStatus::prefetched);
        counter("blocks_already_cached_total", "Blocks found in the page cache", FollowStatus::alreadyCached);
        counter("blocks_too_late_total", "Blocks that replay reached first", FollowStatus::tooLate);
        counter("blocks_failed_total", "Blocks that could not be read", FollowStatus::failed);
        counter("evictions_total", "Times that prefetched blocks were found evicted", FollowStatus::evictions);
        counter("requests_total", "Reads, after merging", FollowStatus::requests);
        counter("read_bytes_total", "Bytes that those reads asked for", FollowStatus::bytesRead);
        CounterWithCallback.builder()
                .name(PREFIX + "blocks_skipped_total")
                .help("Block references that needed no read")
                .labelNames("reason")
                .callback(sink -> {
                    FollowStatus now = status.get();
                    sink.call((double) now.images(), "image");
                    sink.call((double) now.initialised(), "init");
                    sink.call((double) now.repeats(), "repeat");
                    sink.call((double) now.missing(), "missing");
                })
                .register(registry);
        GaugeWithCallback.builder()
                .name(PREFIX + "state")
                .help("1 for what the follower is doing")
                .labelNames("state")
                .callback(sink -> {
                    FollowState now = status.get().state();
                    for (FollowState state : FollowState.values()) {
                        sink.call(state == now ? 1 : 0, state.name().toLowerCase(Locale.ROOT));
                    }
                })
                .register(registry);
    }

    public static PrometheusRegistry of(Supplier<FollowStatus> status) {
        return new FollowMetrics(status).registry;
    }

    private void gauge(String name, String help, ToLongFunction<FollowStatus> value) {
        GaugeWithCallback.builder()
                .name(PREFIX + name)
                .help(help)
                .callback(sink -> sink.call((double) value.applyAsLong(status.get())))
                .register(registry);
    }

    private void counter(String name, String help, ToLongFunction<FollowStatus> value) {
        CounterWithCallback.builder()
                .name(PREFIX + name)
                .help(help)
                .callback(sink -> sink.call((double) value.applyAsLong(status.get())))
                .register(registry);
    }
}
