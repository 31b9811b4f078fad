package pgahead.replay.follow;

import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.util.Map;
import java.util.function.Supplier;
import pgahead.util.Service;
import pgahead.util.StatusMetrics;

/** Serves a follower's status to Prometheus. Dashboards rely on these names. */
public final class FollowMetrics {
    private FollowMetrics() {}

    public static void register(PrometheusRegistry registry, Supplier<FollowStatus> status, Service service) {
        new StatusMetrics<>(registry, "pgahead_wal_", status)
                .gauge("lag_bytes", "WAL that is there and has not been replayed", FollowStatus::lagBytes)
                .gauge("lead_bytes", "WAL ahead of replay whose blocks have been dealt with", FollowStatus::leadBytes)
                .gauge(
                        "memory_budget_bytes",
                        "The most page cache that may be filled ahead of replay",
                        FollowStatus::budgetBytes)
                .counter("blocks_prefetched_total", "Blocks read ahead of replay", FollowStatus::prefetched)
                .counter("blocks_already_cached_total", "Blocks found in the page cache", FollowStatus::alreadyCached)
                .counter(
                        "blocks_too_late_total",
                        "Blocks that were not prefetched in time, and that replay waited for",
                        now -> (double) now.tooLate().orElse(0))
                .counter(
                        "archive_wait_seconds_total",
                        "Time that replay has waited for restore_command",
                        FollowStatus::archiveWaitSeconds)
                .gauge(
                        "lag_is_complete",
                        "0 if the archive may hold more WAL than lag_bytes counts",
                        now -> now.lagIsComplete() ? 1 : 0)
                .gauge("helping", "1 while replay needs blocks that are not cached", now -> now.helping() ? 1 : 0)
                .counter("blocks_failed_total", "Blocks that could not be read", FollowStatus::failed)
                .counter("evictions_total", "Times that prefetched blocks were found evicted", FollowStatus::evictions)
                .counter("requests_total", "Reads, after merging", FollowStatus::requests)
                .counter("read_bytes_total", "Bytes that those reads asked for", FollowStatus::bytesRead)
                .counter("saturation_pauses_total", "Pauses for a saturated disk", FollowStatus::pauses)
                .counters(
                        "blocks_skipped_total",
                        "Block references that needed no read",
                        "reason",
                        now -> Map.of(
                                "image",
                                now.images(),
                                "init",
                                now.initialised(),
                                "repeat",
                                now.repeats(),
                                "missing",
                                now.missing()))
                .state(FollowState.class, FollowStatus::state, service);
    }
}
