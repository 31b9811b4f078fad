package pgahead.postgres.readahead;

import java.io.IOException;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Issue;
import pgahead.stream.engine.Read;
import pgahead.stream.engine.Window;

/** The read stream of 19: grows only after a wait, holds off shrinking, and tracks the length of its reads apart. */
final class Pg19Stream extends Pg18Stream {
    private static final int OFFLOAD_FROM_BLOCKS = 4;

    private int combineDistanceBlocks = 1;
    private int hitsToIgnore;
    private boolean synchronous;

    /** A sequential scan that finds only hits looks one block ahead, and reads the next miss itself. */
    private boolean inCachedStretch;

    Pg19Stream(ScanSettings settings) {
        super(settings);
    }

    @Override
    public void begin(Window window) throws IOException {
        synchronous = settings.ioConcurrency() == 0 || window.reach() != IoMethod.Reach.BUFFERS;
        super.begin(window);
    }

    @Override
    void countHit(Window window) {
        if (window.readsAhead() > 0) {
            return;
        }
        if (hitsToIgnore > 0) {
            hitsToIgnore--;
        } else {
            super.countHit(window);
            combineDistanceBlocks = Math.max(1, combineDistanceBlocks - 1);
        }
        inCachedStretch = settings.sequential() && distanceBlocks == 1 && combineDistanceBlocks == 1;
    }

    @Override
    void startRead(Window window, int blocks) throws IOException {
        if (inCachedStretch) {
            start(window, blocks, Issue.ON_ARRIVAL);
        } else {
            super.startRead(window, blocks);
        }
    }

    @Override
    int fullRunBlocks() {
        return combineDistanceBlocks;
    }

    @Override
    boolean wantsAnotherBlock(Window window) {
        int pending = window.pendingBlocks();
        return super.wantsAnotherBlock(window)
                || (window.startedBlocks() == 0 && pending > 0 && pending < combineDistanceBlocks);
    }

    @Override
    boolean offloads(Window window, int blocks) {
        return blocks >= OFFLOAD_FROM_BLOCKS || super.offloads(window, blocks);
    }

    @Override
    void adaptToRead(Read read, boolean stalled) {
        if (stalled || synchronous || inCachedStretch) {
            doubleDistance();
        }
        inCachedStretch = false;
        hitsToIgnore = maxDistanceBlocks;
        combineDistanceBlocks =
                Math.min(2 * combineDistanceBlocks, Math.min(settings.combineBlocks(), maxDistanceBlocks));
    }
}
