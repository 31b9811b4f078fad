package pgahead.postgres.readahead;

import java.io.IOException;
import pgahead.stream.engine.Issue;
import pgahead.stream.engine.Policy;
import pgahead.stream.engine.Window;

/** The bitmap heap scan up to 17: one-block reads, and one-block advice for a distance that only grows. */
final class BitmapRamp implements Policy {
    private final int limitBlocks;
    private final int rowsPerBlock;
    private int targetBlocks = -1;

    BitmapRamp(ScanSettings settings) {
        limitBlocks = settings.sequential() ? 0 : settings.ioConcurrency();
        rowsPerBlock = settings.rowsPerBlock();
    }

    @Override
    public int maxDepth() {
        return limitBlocks;
    }

    @Override
    public void begin(Window window) throws IOException {
        startOne(window, Issue.ON_ARRIVAL);
    }

    @Override
    public void blockDelivered(Window window) throws IOException {
        if (targetBlocks >= limitBlocks / 2) {
            targetBlocks = limitBlocks;
        } else {
            targetBlocks = targetBlocks > 0 ? 2 * targetBlocks : targetBlocks + 1;
        }
        // Each row after the first adds one, and so does the request that finds no more.
        targetBlocks = Math.min(limitBlocks, targetBlocks + rowsPerBlock);
        boolean started = true;
        while (started && window.startedBlocks() < targetBlocks) {
            started = startOne(window, Issue.AHEAD);
        }
    }

    private static boolean startOne(Window window, Issue issue) throws IOException {
        if (!window.peek() || !window.take()) {
            return false;
        }
        if (window.pendingUntilHeld() == 0) {
            window.passHeld();
        } else {
            window.start(1, issue);
        }
        return true;
    }
}
