package pgahead.postgres.live;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import pgahead.postgres.client.Row;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.settings.Feature;
import pgahead.util.Units;

/**
 * How long a server's queries spend in reads. PostgreSQL counts a page from the kernel's cache as read too, so only the time
 * for each read tells whether it came from the disk.
 *
 * @param sampled true for a short sample of waits, false for the counters since the statistics were reset
 * @param activeUs the time of all sessions that were running a query; 0 if the version does not count it
 * @param readAheadUs the part of {@code readUs} in scans that were seen to read ahead
 * @param blocksFromDisk what the kernel read for the server's processes meanwhile, where they are in sight
 */
public record ReadTime(
        boolean sampled,
        double activeUs,
        double readUs,
        long blocksRead,
        long blocksHit,
        OptionalLong blocksFromDisk,
        double readAheadUs) {
    public static final Duration SAMPLING_TIME = Duration.ofSeconds(3);

    /** With fewer, a share would be off by more than ten points. */
    private static final int LEAST_ACTIVE_SAMPLES = 20;

    private static final double LEAST_COUNTED_BLOCKS = 10_000;

    /** What the server does now if it is busy enough to tell, and otherwise what it has counted; empty if neither says anything. */
    public static Optional<ReadTime> measure(LiveServer server) throws IOException {
        Optional<ServerProcess> process = server.process();
        ReadTime before = counters(server, process);
        long startNanos = System.nanoTime();
        ActivitySampler sampler = new ActivitySampler(server, false);
        long active = 0;
        double activeUs = 0;
        Map<String, Double> readUsByQuery = new HashMap<>();
        Set<String> readingAhead = new HashSet<>();
        while (System.nanoTime() - startNanos < SAMPLING_TIME.toNanos()) {
            Look look = sampler.next();
            for (Look.Backend backend : look.sessions()) {
                if (!backend.type().equals(Look.CLIENT)) {
                    continue;
                }
                // No setting shortens these, so they would only dilute the share.
                if (backend.doing() != Wait.SLEEP && backend.doing() != Wait.CLIENT) {
                    active++;
                    activeUs += 1e6 * look.seconds();
                }
                String query = backend.queryId().orElse(backend.query());
                if (backend.doing().isRead()) {
                    readUsByQuery.merge(query, 1e6 * look.seconds(), Double::sum);
                }
                if (backend.doing() == Wait.PREFETCH || backend.doing() == Wait.ASYNCHRONOUS_READ) {
                    readingAhead.add(query);
                }
            }
        }
        ReadTime after = counters(server, process);
        if (active >= LEAST_ACTIVE_SAMPLES) {
            return Optional.of(new ReadTime(
                    true,
                    activeUs,
                    readUsByQuery.values().stream()
                            .mapToDouble(Double::doubleValue)
                            .sum(),
                    Math.max(0, after.blocksRead - before.blocksRead),
                    Math.max(0, after.blocksHit - before.blocksHit),
                    after.blocksFromDisk.stream()
                            .map(blocks -> Math.max(0, blocks - before.blocksFromDisk.orElse(0)))
                            .findFirst(),
                    readingAhead.stream()
                            .mapToDouble(query -> readUsByQuery.getOrDefault(query, 0.0))
                            .sum()));
        }
        // The kernel counts from the server's start, and the server from the last reset of its statistics.
        return Optional.of(new ReadTime(
                        false,
                        after.activeUs,
                        after.readUs,
                        after.blocksRead,
                        after.blocksHit,
                        OptionalLong.empty(),
                        0))
                .filter(counted ->
                        counted.readUs > 0 && counted.blocksRead + counted.blocksHit >= LEAST_COUNTED_BLOCKS);
    }

    private static ReadTime counters(LiveServer server, Optional<ServerProcess> process) throws IOException {
        Row sums = server.session()
                .rows(
                        "SELECT pg_catalog.sum("
                                + (Feature.SESSION_TIME_COUNTERS.isIn(server.version()) ? "active_time" : "0")
                                + ") AS active_ms, pg_catalog.sum(blk_read_time) AS read_ms,"
                                + " pg_catalog.sum(blks_read) AS reads, pg_catalog.sum(blks_hit) AS hits FROM pg_catalog.pg_stat_database")
                .getFirst();
        return new ReadTime(
                false,
                1e3 * sums.decimal("active_ms"),
                server.raw("track_io_timing").equals("on") ? 1e3 * sums.decimal("read_ms") : 0,
                sums.whole("reads"),
                sums.whole("hits"),
                process.stream()
                        .flatMapToLong(backend -> backend.bytesReadByServer().stream())
                        .map(bytes -> bytes / Units.BLOCK_BYTES)
                        .findFirst(),
                0);
    }
}
