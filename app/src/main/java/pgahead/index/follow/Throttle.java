package pgahead.index.follow;

import java.time.Duration;
import java.util.Arrays;
import java.util.function.BooleanSupplier;
import pgahead.pagecache.StreamPrefetcher;
import pgahead.stream.engine.Clock;

/** How many reads may be under way on one disk: as many as it serves without a queue in which the server's own would wait. */
final class Throttle {
    private static final int LEAST_DEPTH = 2;
    private static final int FIRST_DEPTH = 16;
    private static final int LEAST_READS_PER_ROUND = 16;

    /** A read may take this many times as long as on the quiet disk, and so much more, which no query notices. */
    private static final int TOLERATED_FACTOR = 2;

    private static final long TOLERATED_NANOS = 2_000_000;

    /** Where even the least depth is too slow for so many rounds, others may be using all of the disk. */
    private static final int SATURATED_ROUNDS = 2;

    private static final long PAUSE_NANOS = Duration.ofSeconds(1).toNanos();

    /** Volumes are changed while in use, so the quickest read is forgotten after one or two such periods. */
    private static final long MEMORY_NANOS = Duration.ofMinutes(10).toNanos();

    private final Clock clock;
    private final long[] latencies = new long[StreamPrefetcher.MAX_READS];
    private int depth = FIRST_DEPTH;
    private int reads;

    private int slowRounds;
    private boolean wasFull;
    private long quickestNanos = Long.MAX_VALUE;
    private long earlierQuickestNanos = Long.MAX_VALUE;
    private long periodStartNanos;
    private long resumeNanos;

    Throttle(Clock clock) {
        this.clock = clock;
        periodStartNanos = clock.nanos();
        resumeNanos = periodStartNanos;
    }

    /** A read of this disk has been seen to take no longer than this. */
    void observe(long latencyNanos) {
        if (clock.nanos() - periodStartNanos > MEMORY_NANOS) {
            periodStartNanos = clock.nanos();
            earlierQuickestNanos = quickestNanos;
            quickestNanos = Long.MAX_VALUE;
        }
        quickestNanos = Math.min(quickestNanos, latencyNanos);
    }

    boolean hasRoom(int underWay) {
        wasFull |= underWay >= depth;
        return underWay < depth && clock.nanos() - resumeNanos >= 0;
    }

    /** Returns true if that shows the disk to be saturated, so that a pause begins. */
    boolean ended(long latencyNanos, BooleanSupplier othersUseDisk) {
        latencies[reads] = latencyNanos;
        if (++reads < Math.max(depth, LEAST_READS_PER_ROUND)) {
            return false;
        }

        Arrays.sort(latencies, 0, reads);
        long medianNanos = latencies[reads / 2];
        observe(medianNanos);
        long toleratedNanos = TOLERATED_NANOS + TOLERATED_FACTOR * Math.min(quickestNanos, earlierQuickestNanos);
        // A queue delays every read, and a moment without a processor only some.
        boolean slow = latencies[reads / 4] > toleratedNanos;
        slowRounds = slow && depth == LEAST_DEPTH ? slowRounds + 1 : 0;
        depth = Math.clamp(
                slow ? depth * 3 / 4 : wasFull && medianNanos <= toleratedNanos ? depth * 5 / 4 + 1 : depth,
                LEAST_DEPTH,
                StreamPrefetcher.MAX_READS);
        reads = 0;

        wasFull = false;
        if (slowRounds < SATURATED_ROUNDS) {
            return false;
        }
        if (othersUseDisk.getAsBoolean()) {
            resumeNanos = clock.nanos() + PAUSE_NANOS;
            return true;
        }
        // Nothing queues, so the disk itself has become slower, and reading ahead is worth all the more.
        quickestNanos = medianNanos;
        earlierQuickestNanos = medianNanos;
        depth = FIRST_DEPTH;
        return false;
    }
}
