package pgahead.stream.policy;

import pgahead.stream.engine.Read;

/** One measurement of a running stream: a queue's worth of consecutive reads from the device. */
final class Round {
    /** Fewer would be mostly the chance of which reads they were. */
    static final int MIN_READS = 6;

    /** Completions come in bunches, so a shorter round would be mostly rounding. */
    private static final long MIN_NANOS = 1_500_000;

    /** While nothing is being tried, rounds grow to this, which averages their noise and spares the planning. */
    private static final long MAX_NANOS = 16 * MIN_NANOS;

    private long wantedNanos = MIN_NANOS;
    private int readsToSkip = 1;
    /** Until it ends, nothing bounds the depth, so it ends as soon as it can. */
    private boolean first = true;

    private boolean skipsThoseBehind;
    private long skippedUntilNanos;
    private int reads;
    private long blocks;
    private long bytes;

    private long endedBeforeNanos;

    private long lastEndedNanos;
    private long latencySumNanos;
    private long depthSum;
    private long consumerNanos;
    private int stalls;

    /** Begins anew, once this many reads, which were started under other settings, have ended. */
    void restart(int skippedReads) {
        restart(skippedReads, false);
    }

    /** Shorter reads that queued behind longer ones end in a rush, so with {@code andThoseBehind} they are skipped too. */
    void restart(int skippedReads, boolean andThoseBehind) {
        skipsThoseBehind = andThoseBehind;
        first &= reads == 0;
        readsToSkip = skippedReads;

        endedBeforeNanos = lastEndedNanos;
        reads = 0;
        blocks = 0;
        bytes = 0;
        latencySumNanos = 0;
        depthSum = 0;
        consumerNanos = 0;
        stalls = 0;
    }

    void countRead(Read read) {

        lastEndedNanos = read.finishedNanos();
        if (readsToSkip > 0) {
            skippedUntilNanos = lastEndedNanos;
            restart(readsToSkip - 1, skipsThoseBehind);
            return;
        }
        if (skipsThoseBehind) {
            restart(0, read.startedNanos() - skippedUntilNanos <= 0);
            return;
        }
        reads++;
        blocks += read.blocks();
        latencySumNanos += read.latencyNanos();
        depthSum += Math.max(1, read.depth());
        bytes += read.bytes();
    }

    void countStall() {
        stalls++;
    }

    void countConsumer(long nanos) {
        consumerNanos += nanos;
    }

    boolean isComplete(int depth) {
        return reads >= Math.max(MIN_READS, first ? 0 : depth) && elapsedNanos() >= wantedNanos;
    }

    void setSettled(boolean settled) {
        wantedNanos = settled ? Math.min(MAX_NANOS, 2 * wantedNanos) : MIN_NANOS;
    }

    double bytesPerSecond() {
        return 1e9 * bytes / elapsedNanos();
    }

    int reads() {
        return reads;
    }

    double meanBlocks() {
        return (double) blocks / reads;
    }

    /**
     * Reads are collected in a burst after any pause, and a device that serves many at once ends them in waves, so their ends
     * alone may show a pace that the device does not have. Their latency over their depth is free of both, and taking the
     * slower of the two leaves errors in one direction only.
     */
    double nanosPerRead() {
        return Math.max((double) elapsedNanos() / reads, (double) latencySumNanos / depthSum);
    }

    /** By their ends alone, for sums over many rounds, in which a pause and its burst cancel out. */
    long elapsedNanos() {
        return lastEndedNanos - endedBeforeNanos;
    }

    double meanLatencyNanos() {
        return (double) latencySumNanos / reads;
    }

    boolean stalledOften() {
        return 8 * stalls > reads;
    }

    /** True if the consumer's own work set the pace, so that the round says nothing of the device. */
    boolean wasPacedByConsumer() {
        return 2 * consumerNanos > elapsedNanos() && !stalledOften();
    }
}
