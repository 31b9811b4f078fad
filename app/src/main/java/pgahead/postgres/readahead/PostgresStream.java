package pgahead.postgres.readahead;

import java.io.IOException;
import pgahead.stream.engine.Issue;
import pgahead.stream.engine.Policy;
import pgahead.stream.engine.Window;

/**
 * What the read streams of 17, 18 and 19 share. They look ahead after each block, never while waiting; they count a
 * read until the consumer reaches it; and they learn of a hit only as its run starts. The versions differ in how the
 * distance moves and in how a read is issued.
 */
abstract class PostgresStream implements Policy {
    static final int SMALLEST_RING_BLOCKS = 32;

    final ScanSettings settings;
    final int maxDistanceBlocks;
    int distanceBlocks = 1;
    /** The block after the last read that was started. */
    long continuationBlock = -1;

    PostgresStream(ScanSettings settings, int distanceCapBlocks, int ringBlocks) {
        this.settings = settings;
        int limitBlocks = Math.min(distanceCapBlocks, settings.pinShareBlocks());
        maxDistanceBlocks = Math.max(1, settings.sequential() ? Math.min(limitBlocks, ringBlocks) : limitBlocks);
    }

    /** Starts the misses at the front of the pending run. */
    abstract void startRead(Window window, int blocks) throws IOException;

    void countHit(Window window) {
        distanceBlocks = Math.max(1, distanceBlocks - 1);
    }

    /** The length at which a run starts without waiting for more. */
    int fullRunBlocks() {
        return settings.combineBlocks();
    }

    boolean wantsAnotherBlock(Window window) {
        return window.startedBlocks() + window.pendingBlocks() < distanceBlocks;
    }

    @Override
    public final int maxDepth() {
        return Math.max(1, settings.ioConcurrency());
    }

    @Override
    public void begin(Window window) throws IOException {
        lookAhead(window);
    }

    @Override
    public final void blockDelivered(Window window) throws IOException {
        lookAhead(window);
    }

    final void start(Window window, int blocks, Issue issue) throws IOException {
        continuationBlock = window.firstPendingBlock() + blocks;
        window.start(blocks, issue);
    }

    final void doubleDistance() {
        distanceBlocks = Math.min(2 * distanceBlocks, maxDistanceBlocks);
    }

    private void lookAhead(Window window) throws IOException {
        boolean hasMemory = true;
        while (hasMemory && hasFreeRead(window) && !window.sourceEnded() && wantsAnotherBlock(window)) {
            if (window.pendingBlocks() >= fullRunBlocks()) {
                startFront(window);
            } else if (window.peek()) {
                if (window.gapToUpcoming() > 0 && !flush(window)) {
                    return;
                }
                hasMemory = window.take();
            }
        }
        boolean consumerWouldStarve = window.startedBlocks() == 0;
        if (window.pendingBlocks() > 0
                && hasFreeRead(window)
                && (window.pendingBlocks() >= fullRunBlocks() || window.sourceEnded() || consumerWouldStarve)) {
            startFront(window);
        }
    }

    /** Starts the whole pending run, and returns whether a read is still free afterwards. */
    private boolean flush(Window window) throws IOException {
        while (window.pendingBlocks() > 0 && hasFreeRead(window)) {
            startFront(window);
        }
        return hasFreeRead(window);
    }

    private void startFront(Window window) throws IOException {
        int misses = window.pendingUntilHeld();
        if (misses == 0) {
            window.passHeld();
            countHit(window);
        } else {
            startRead(window, misses);
        }
    }

    private boolean hasFreeRead(Window window) {
        return window.readsAhead() < maxDepth();
    }
}
