package pgahead.pagecache;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import pgahead.util.Io;

/**
 * Drops pages from the page cache until they are seen to be gone. A page stays while read-ahead is still filling it, and a
 * dirty one until it has been written, which asking to drop it sets off. Syncing would be quicker, but could take for
 * itself a write error that a server has to see.
 */
public final class Eviction {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(5);
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private Eviction() {}

    /** Of a cluster's files. Returns the share that stays cached, counting none where the kernel will not tell. */
    public static double ofFiles(List<Path> paths) throws IOException {
        return repeat(PATIENCE, () -> {
            long[] blocks = {0};
            long[] cached = {0};
            for (Path path : paths) {
                CachedFile.with(path, file -> {
                    file.evict();
                    blocks[0] += file.blockCount();
                    cached[0] += file.cached().map(BitSet::cardinality).orElse(0);
                });
            }
            return (double) cached[0] / Math.max(1, blocks[0]);
        });
    }

    /** Each attempt drops the pages once. It and this return the share of them that stays cached. */
    public static double repeat(Duration patience, Io.Supplier<Double> attempt) throws IOException {
        double cached = attempt.get();
        // Each pause is as long as all before it together.
        for (long pause = FIRST_PAUSE.toNanos(); cached > 0 && pause < patience.toNanos(); pause *= 2) {
            LockSupport.parkNanos(pause);
            cached = attempt.get();
        }
        return cached;
    }
}
