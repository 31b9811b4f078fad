package pgahead.postgres.readahead;

import java.io.IOException;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Issue;
import pgahead.stream.engine.Read;
import pgahead.stream.engine.Window;

/** The read stream of 17: advice at each jump, and no further look-ahead than one full read while blocks are in a row. */
final class Pg17Stream extends PostgresStream {
    private boolean opening;

    Pg17Stream(ScanSettings settings) {
        super(settings, Math.max(4 * settings.ioConcurrency(), settings.combineBlocks()), SMALLEST_RING_BLOCKS);
    }

    @Override
    public void begin(Window window) throws IOException {
        opening = true;
        super.begin(window);
        opening = false;
    }

    @Override
    void startRead(Window window, int blocks) throws IOException {
        boolean advise = !opening
                && window.reach() == IoMethod.Reach.PAGE_CACHE
                && !settings.sequential()
                && settings.ioConcurrency() > 0
                && window.firstPendingBlock() != continuationBlock;
        start(window, blocks, advise ? Issue.AHEAD : Issue.ON_ARRIVAL);
        // The hit that ends a read is pinned along with it, and does not shrink the distance.
        if (window.pendingBlocks() > 0) {
            window.passHeld();
            continuationBlock++;
        }
    }

    @Override
    public void readReached(Read read, boolean stalled) {
        if (read.issue() == Issue.AHEAD) {
            doubleDistance();
        } else if (distanceBlocks > settings.combineBlocks()) {
            distanceBlocks--;
        } else {
            doubleDistance();
            distanceBlocks = Math.min(distanceBlocks, settings.combineBlocks());
        }
    }
}
