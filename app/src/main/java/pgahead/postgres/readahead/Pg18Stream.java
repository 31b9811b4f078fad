package pgahead.postgres.readahead;

import java.io.IOException;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Issue;
import pgahead.stream.engine.Read;
import pgahead.stream.engine.Window;

/** The read stream of 18: the distance doubles at every read, waited for or not, and shrinks by one at every hit. */
class Pg18Stream extends PostgresStream {
    private static final long NONE = -1;
    /** Where {@code io_max_concurrency = -1} stops. */
    private static final int MAX_READS_PER_PROCESS = 64;

    private static final int OFFLOAD_ABOVE_DEPTH = 4;

    /** The latest jump, until the consumer reaches it and the kernel's read-ahead can take over. */
    private long unreachedJumpBlock = NONE;

    Pg18Stream(ScanSettings settings) {
        super(
                settings,
                (settings.ioConcurrency() + 1) * settings.combineBlocks(),
                SMALLEST_RING_BLOCKS + settings.ioConcurrency() * settings.combineBlocks());
    }

    /** Whether io_uring sends a buffered read to a kernel thread. */
    boolean offloads(Window window, int blocks) {
        return window.readsInFlight() > OFFLOAD_ABOVE_DEPTH;
    }

    void adaptToRead(Read read, boolean stalled) {
        doubleDistance();
    }

    @Override
    void startRead(Window window, int blocks) throws IOException {
        if (settings.ioConcurrency() > 0 && window.reach() == IoMethod.Reach.BUFFERS) {
            window.awaitDepthBelow(Math.clamp(settings.pinShareBlocks(), 1, MAX_READS_PER_PROCESS));
            start(window, blocks, !window.isDirect() && offloads(window, blocks) ? Issue.AHEAD_OFFLOADED : Issue.AHEAD);
        } else {
            start(window, blocks, advises(window) ? Issue.AHEAD : Issue.ON_ARRIVAL);
        }
    }

    @Override
    public final void readReached(Read read, boolean stalled) {
        adaptToRead(read, stalled);
        if (read.firstBlock() == unreachedJumpBlock) {
            unreachedJumpBlock = NONE;
        }
    }

    private boolean advises(Window window) {
        if (settings.ioConcurrency() == 0 || settings.sequential()) {
            return false;
        }
        if (window.firstPendingBlock() == continuationBlock) {
            return unreachedJumpBlock != NONE;
        }
        unreachedJumpBlock = window.firstPendingBlock();
        return window.startedBlocks() > 0;
    }
}
