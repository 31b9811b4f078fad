package pgahead.stream.policy;

import pgahead.stream.engine.Read;

/**
 * The depth. It grows when the consumer stalls. A saturated device stalls it at any depth, so growth stops at a ceiling
 * that follows from the bandwidth-delay product. Hits never shrink it: they cost nothing at any depth.
 */
final class DepthControl {
    static final int MAX_DEPTH = 256;

    private static final int LEAST_CEILING = 4;
    /** Before any round is measured; and what a drive's own queue holds. */
    private static final int DRIVE_QUEUE_DEPTH = 32;
    /** One product only just fills the device; the second covers reads that end out of turn. */
    private static final double PRODUCTS = 2;
    /** How long the device must keep busy while this thread is away, or gathers a batch. */
    private static final double ABSENCE_NANOS = 2_000_000;

    private static final double QUEUEING_DELAY = 1.25;
    private static final int READS_BEFORE_QUEUEING = 4;
    /** A read this slow may be a seek, and a drive shortens its seeks the more reads it has to choose from. */
    private static final long SEEK_NANOS = 3_000_000;
    /** No drive seeks faster than this, however well it sorts. */
    private static final long SORTED_SEEK_NANOS = 1_000_000;

    private static final int READS_BEFORE_SORTING_TRIAL = 512;
    private static final int READS_IN_SORTING_TRIAL = 48;
    private static final double SORTING_GAIN = 1.1;

    private enum Sorting {
        NONE,
        PRESUMED,
        ON_TRIAL,
        PROVED
    }

    private final DeviceModel device;
    private final int firstDepth;
    private int depth;
    private int ceiling = DRIVE_QUEUE_DEPTH;

    private long readsReached;
    private int stalls;
    private boolean measured;
    private double delayNanos = Double.MAX_VALUE;

    private Sorting sorting = Sorting.NONE;
    private int sortingReads;
    private double sortingNanos;
    private double deepNanosPerRead;

    DepthControl(DeviceModel device, int firstDepth) {
        this.device = device;
        this.firstDepth = firstDepth;
        depth = firstDepth;
    }

    int depth() {
        return depth;
    }

    void readReached(Read read, boolean stalled) {
        readsReached++;
        if (!stalled) {
            return;
        }
        // Only a read that was waited for shows the device's own latency, and only before a queue has built up.
        if (stalls < READS_BEFORE_QUEUEING) {
            if (stalls++ == 0 && read.latencyNanos() >= SEEK_NANOS && !device.sortsNothing()) {
                sorting = Sorting.PRESUMED;
                device.noteThatItMaySeek();
            }
            delayNanos = Math.min(delayNanos, (double) read.latencyNanos());
        }
        // Until a round has set the ceiling, a read that has queued for long is the only sign of too much depth.
        if (!measured && sorting == Sorting.NONE && read.latencyNanos() > PRODUCTS * delayNanos + ABSENCE_NANOS) {
            return;
        }
        // Never far beyond what has been consumed, so that a consumer that stops early has wasted little.
        long earned = firstDepth + 3 * readsReached;
        depth = (int) Math.max(depth, Math.min(Math.min(ceiling, earned), depth + Math.max(3, depth / 2)));
    }

    /** Whether more depth would not have made this round faster: its reads queued, or the consumer seldom waited. */
    boolean hadEnough(Round round) {
        return round.meanLatencyNanos() > QUEUEING_DELAY * delayNanos + round.nanosPerRead()
                || !round.stalledOften()
                || depth == MAX_DEPTH;
    }

    /** Sets the ceiling for the reads that come next, which are {@code growth} times as long and should each take {@code expectedNanos}. */
    void setCeiling(Round round, double growth, double expectedNanos) {
        measured = true;
        delayNanos = Math.min(delayNanos, round.meanLatencyNanos());
        // Too low a ceiling would slow the rounds that are to correct it, so the best case sets it.
        double nanosPerRead = Math.min(round.nanosPerRead() * Math.max(1, growth), expectedNanos);
        // Until reads queue, the product is only known to be greater than the depth.
        double products = hadEnough(round) ? PRODUCTS : 2 * PRODUCTS;
        ceiling = (int) Math.min(LEAST_CEILING + (products * delayNanos + ABSENCE_NANOS) / nanosPerRead, MAX_DEPTH);
        // One slow read may have been a hiccup. Reads that come faster than seeks can have none to shorten, and a deep
        // queue would only make the planner's trials of long reads last.
        if (presumesSorting(round) && round.nanosPerRead() >= SORTED_SEEK_NANOS) {
            ceiling = Math.max(ceiling, DRIVE_QUEUE_DEPTH);
        }
        depth = Math.min(depth, ceiling);
    }

    /** Keeps a deep queue for a slow device, but tries once whether the device really gains by it. */
    private boolean presumesSorting(Round round) {
        if (sorting == Sorting.PRESUMED
                || (sorting == Sorting.ON_TRIAL && round.meanLatencyNanos() < 2 * ceiling * round.nanosPerRead())) {
            sortingReads += round.reads();
            sortingNanos += (double) round.elapsedNanos();
        }
        if (sorting == Sorting.PRESUMED && sortingReads >= READS_BEFORE_SORTING_TRIAL) {
            deepNanosPerRead = sortingNanos / sortingReads;
            sortingReads = 0;
            sortingNanos = 0;
            sorting = Sorting.ON_TRIAL;
        } else if (sorting == Sorting.ON_TRIAL && sortingReads >= READS_IN_SORTING_TRIAL) {
            sorting = sortingNanos / sortingReads > SORTING_GAIN * deepNanosPerRead ? Sorting.PROVED : Sorting.NONE;
            if (sorting == Sorting.NONE) {
                device.noteThatItSortsNothing();
            }
        }
        return sorting == Sorting.PRESUMED || sorting == Sorting.PROVED;
    }
}
