package pgahead.server;

import static pgahead.common.Units.format;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import pgahead.common.Units;
import pgahead.postgres.settings.Setting;

/** The share of page requests that memory serves. PostgreSQL counts only its own buffers, so the kernel's part is estimated. */
public record CacheHit(double share, String basis) {
    private static final long LEAST_REQUESTS = 100_000;
    /** Even a cache that holds everything is cold after a reboot or a failover. */
    private static final double MOST = 0.99;

    /** Empty if the server has done too little to tell. The memory is 0 if it is not known. */
    public static Optional<CacheHit> estimate(LiveServer server, long memoryBytes) throws IOException {
        List<String> row = server.session().rows("""
                SELECT coalesce(pg_catalog.sum(blks_hit), 0), coalesce(pg_catalog.sum(blks_read), 0), coalesce(pg_catalog.sum(pg_catalog.pg_database_size(datid)), 0)
                FROM pg_catalog.pg_stat_database WHERE datid <> 0""").getFirst();
        long buffersBytes = Long.parseLong(server.raw("shared_buffers")) * Units.BLOCK_BYTES;
        Optional<ServerSetting> declared = server.setting(Setting.EFFECTIVE_CACHE_SIZE.settingName())
                .filter(setting -> !setting.origin().equals("default"));
        // Unseen memory is taken from what the server was told of it, or from the custom of a quarter for
        // shared_buffers.
        long cacheBytes = memoryBytes > 0
                ? memoryBytes * 3 / 4
                : declared.map(size -> Long.parseLong(size.raw()) * Units.BLOCK_BYTES)
                        .orElse(3 * buffersBytes);
        String from = memoryBytes > 0 ? "memory" : declared.isPresent() ? "effective_cache_size" : "shared_buffers";
        return of(
                Double.parseDouble(row.get(0)),
                Double.parseDouble(row.get(1)),
                Long.parseLong(row.get(2)),
                buffersBytes,
                cacheBytes,
                from);
    }

    /** What misses shared buffers is taken to fall evenly on the rest of the data. */
    static Optional<CacheHit> of(
            double hits, double reads, long dataBytes, long buffersBytes, long cacheBytes, String cacheFrom) {
        if (hits + reads < LEAST_REQUESTS) {
            return Optional.empty();
        }
        double inBuffers = hits / (hits + reads);
        double inKernel =
                Math.clamp((double) (cacheBytes - buffersBytes) / Math.max(1, dataBytes - buffersBytes), 0, 1);
        double share = Math.min(MOST, Math.round(1000 * (inBuffers + (1 - inBuffers) * inKernel)) / 1000.0);
        return Optional.of(new CacheHit(
                share,
                format(
                        "%.1f%% of requests hit shared buffers, and a cache of %s (judged by %s) for %s of data serves %s of the rest",
                        100 * inBuffers,
                        Units.size(cacheBytes),
                        cacheFrom,
                        Units.size(dataBytes),
                        Units.percent(inKernel))));
    }
}
