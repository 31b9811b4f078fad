package pgahead.stream.policy;

import java.io.IOException;
import pgahead.linux.IoUring;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Issue;
import pgahead.stream.engine.Policy;
import pgahead.stream.engine.Window;

/**
 * Keeps the same number of reads in flight, whatever happens.
 *
 * @param depth reads in flight; 0 makes each read when its block is needed
 * @param combineBlocks the most blocks in one read, gaps included
 * @param gapBlocks the longest gap to read through
 */
public record FixedPolicy(int depth, int combineBlocks, int gapBlocks) implements Policy, Runs.Gaps {
    public static final int MAX_DEPTH = IoUring.MAX_DEPTH;

    /** Reads end out of order. Room for this many times the depth keeps the device busy behind one slow read. */
    private static final int REORDER_FACTOR = 4;
    /** Held blocks take up distance but no depth, and so need room even when nothing merges. */
    private static final int MIN_BLOCKS_PER_READ = 16;

    public FixedPolicy {
        if (depth < 0 || depth > MAX_DEPTH) {
            throw new IllegalArgumentException("depth must be from 0 to " + MAX_DEPTH + ", not " + depth);
        }
        if (combineBlocks < 1 || combineBlocks > Window.MAX_READ_BLOCKS) {
            throw new IllegalArgumentException(
                    "a read can combine from 1 to " + Window.MAX_READ_BLOCKS + " blocks, not " + combineBlocks);
        }
        if (gapBlocks < 0) {
            throw new IllegalArgumentException("a gap cannot be negative: " + gapBlocks);
        }
    }

    /** The buffers that it takes to reach the depth with reads of full length. */
    public long blocksAtFullDepth() {
        return (depth + 1L) * combineBlocks;
    }

    @Override
    public int maxDepth() {
        return depth;
    }

    @Override
    public void begin(Window window) throws IOException {
        if (looksAhead(window)) {
            refill(window);
        } else {
            startRun(window, Issue.ON_ARRIVAL);
        }
    }

    @Override
    public void blockDelivered(Window window) throws IOException {
        if (looksAhead(window)) {
            refill(window);
        }
    }

    @Override
    public void depthFreed(Window window) throws IOException {
        refill(window);
    }

    @Override
    public boolean readsThrough(long gap) {
        return gap <= gapBlocks;
    }

    @Override
    public boolean canStartOver() {
        return true;
    }

    private boolean looksAhead(Window window) {
        return depth > 0 && window.reach() != IoMethod.Reach.NONE;
    }

    private void refill(Window window) throws IOException {
        int maxReads = REORDER_FACTOR * depth;
        long maxDistanceBlocks = (long) maxReads * Math.max(combineBlocks, MIN_BLOCKS_PER_READ);
        boolean started = true;
        while (started
                && window.readsInFlight() < depth
                && window.readsAhead() < maxReads
                && window.startedBlocks() < maxDistanceBlocks
                && !window.isThrottled()) {
            started = startRun(window, Issue.AHEAD);
        }
    }

    private boolean startRun(Window window, Issue issue) throws IOException {
        if (!Runs.gather(window, combineBlocks, this, _ -> {})) {
            return false;
        }
        if (window.pendingUntilHeld() == 0) {
            window.passHeld();
        } else {
            window.start(window.pendingBlocks(), issue);
        }
        return true;
    }
}
