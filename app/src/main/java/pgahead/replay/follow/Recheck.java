package pgahead.replay.follow;

import java.util.Optional;

/**
 * Looks again at the blocks that replay needs within the next moments. Those that replay itself has written, or that were
 * cached when the {@link Window} passed, are gone by then only if the kernel is short of memory. So this runs only while
 * samples show such losses, and as late as it can, since nothing keeps a block from being evicted after the look.
 */
final class Recheck {
    /** A few looks at replay, and a slow disk's time for a batch. */
    private static final double LEAD_SECONDS = 0.02;

    private static final int LEAST_LEAD = 128;
    private static final int MOST_LEAD = 2048;

    /** Fewer losses could be mistakes of the {@link BufferModel}, and reading those would be waste. */
    private static final double LEAST_LOST_BLOCKS = 3;

    private static final double LEAST_LOST_SHARE = 0.005;

    /** How many sampled blocks it takes for earlier ones to count a third as much. */
    private static final double MEMORY_BLOCKS = 2000;

    private final NeededBlocks needs;
    private final Counts counts;
    private double sampledBlocks;
    private double lostBlocks;
    private long checked;
    private boolean running;

    Recheck(NeededBlocks needs, Counts counts) {
        this.needs = needs;
        this.counts = counts;
    }

    boolean isActive() {
        return lostBlocks >= Math.max(LEAST_LOST_BLOCKS, LEAST_LOST_SHARE * sampledBlocks);
    }

    /** The first need that has not been looked at again. */
    long checked() {
        return checked;
    }

    void sampled(int blocks, int lost) {
        double kept = Math.exp(-blocks / MEMORY_BLOCKS);
        sampledBlocks = kept * sampledBlocks + blocks;
        lostBlocks = kept * lostBlocks + lost;
    }

    /** The keys to load now. {@code surelyWritten} is the {@link BufferModel}'s. */
    Optional<long[]> next(long replayed, double needsPerSecond, long surelyWritten) {
        counts.overtaken += running ? Math.max(0, replayed - checked) : 0;
        checked = Math.max(checked, Math.max(needs.oldest(), replayed));
        running = isActive();
        long lead = Math.clamp((long) (LEAD_SECONDS * needsPerSecond), LEAST_LEAD, MOST_LEAD);
        long from = checked;
        long to = Math.min(needs.end(), replayed + lead);
        if (!running || to <= from || (to < needs.end() && to - from < lead / 8)) {
            return Optional.empty();
        }
        checked = to;
        return Optional.of(needs.keys(from, to, BufferModel.NOT_LATELY, surelyWritten));
    }
}
