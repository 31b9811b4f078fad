package pgahead.stream.policy;

import pgahead.stream.engine.Read;

/** One measurement of a running stream: a queue's worth of consecutive reads from the device. */
final class Round {
    private static final int MIN_READS = 12;
    private static final int MIN_LONG_READS = 6;
    private static final long LONG_ROUND_BYTES = 1 << 20;
    /** Completions come in bunches, so a shorter round would be mostly rounding. */
    private static final long MIN_NANOS = 1_500_000;

    private int readsToSkip = 1;
    /** Until it ends, nothing bounds the depth, so it ends as soon as it can. */
    private boolean first = true;

    private int reads;
    private long blocks;
    private long bytes;
    private long startedBeforeNanos;
    private long endedBeforeNanos;
    private long lastStartedNanos;
    private long lastEndedNanos;
    private long latencySumNanos;
    private long consumerNanos;
    private int stalls;

    /** Begins anew, once this many reads, which were started under other settings, have ended. */
    void restart(int skippedReads) {
        first &= reads == 0;
        readsToSkip = skippedReads;
        startedBeforeNanos = lastStartedNanos;
        endedBeforeNanos = lastEndedNanos;
        reads = 0;
        blocks = 0;
        bytes = 0;
        latencySumNanos = 0;
        consumerNanos = 0;
        stalls = 0;
    }

    void countRead(Read read) {
        lastStartedNanos = read.startedNanos();
        lastEndedNanos = read.finishedNanos();
        if (readsToSkip > 0) {
            restart(readsToSkip - 1);
            return;
        }
        reads++;
        blocks += read.blocks();
        latencySumNanos += read.latencyNanos();
        bytes += read.bytes();
    }

    void countStall() {
        stalls++;
    }

    void countConsumer(long nanos) {
        consumerNanos += nanos;
    }

    boolean isComplete(int depth) {
        return reads >= Math.max(bytes >= LONG_ROUND_BYTES ? MIN_LONG_READS : MIN_READS, first ? 0 : depth)
                && elapsedNanos() >= MIN_NANOS;
    }

    int reads() {
        return reads;
    }

    double meanBlocks() {
        return (double) blocks / reads;
    }

    /**
     * After any pause, finished reads are collected in a burst that is faster than the device. But they were not started
     * that fast, so taking the slower of the two paces leaves errors in one direction only.
     */
    double nanosPerRead() {
        return (double) Math.max(elapsedNanos(), lastStartedNanos - startedBeforeNanos) / reads;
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
