package pgahead.stream.policy;

import java.util.function.LongConsumer;
import pgahead.stream.engine.Window;

/** Merging, as the fixed and adaptive policies both do it. */
final class Runs {
    /** Is asked once about each gap that a read could span. */
    interface Gaps {
        boolean readsThrough(long gapBlocks);
    }

    private Runs() {}

    /**
     * Grows the pending run as far as it will go: to one held block, or to wanted blocks that one read can cover.
     *
     * @return true if there is a run to start; false if the source has ended, or memory is short and the consumer has
     *     other blocks to get on with
     */
    static boolean gather(Window window, int combineBlocks, Gaps gaps, LongConsumer onWanted) {
        while (window.pendingBlocks() < combineBlocks && window.peek()) {
            boolean held = window.upcomingIsHeld();
            long gap = window.gapToUpcoming();
            int pending = window.pendingBlocks();
            if (pending > 0 && (held || gap >= combineBlocks - pending || (gap > 0 && !gaps.readsThrough(gap)))) {
                break;
            }
            if (!window.take()) {
                return pending > 0 && window.startedBlocks() == 0;
            }
            if (held) {
                break;
            }
            onWanted.accept(window.upcomingBlock());
        }
        return window.pendingBlocks() > 0;
    }
}
