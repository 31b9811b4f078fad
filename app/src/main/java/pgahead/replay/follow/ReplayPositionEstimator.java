package pgahead.replay.follow;

import pgahead.postgres.datadir.RelationKeys;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.util.Units;

/**
 * Places replay within the lookahead. Without SQL only its segment can be seen, and one segment may name more blocks than
 * memory holds. But replay makes one read call for each page of WAL and one for each need, cached or not, and the kernel
 * counts those calls. So the count since the last known position says how far it has come, and unlike elapsed time it
 * stays right when replay stalls or pauses. Each segment's end corrects the scale, and seeing the process wait for a
 * block, where that is allowed, gives a new known position.
 */
final class ReplayPositionEstimator {
    private static final int WAL_PAGE_BYTES = 8192;
    private static final double MAX_SCALE = 4;
    private static final int LEAST_CALLS_FOR_SCALE = 256;

    /** How far from the estimate an awaited block is looked for. Further off, it is likelier to be another need. */
    private static final int SEARCH_NEEDS = 4096;

    private final WalLookahead lookahead;
    private final NeededBlocks needs;
    private final int blocksPerFile;
    private long index;
    private long lsn;
    private long segmentEndLsn;
    private long knownIndex;
    private long knownLsn;
    private long knownCalls;
    private double callsPerRead = 1;
    private boolean pinpointed;

    /** {@code callsAtStart} had been made when replay was at {@code startLsn}. */
    ReplayPositionEstimator(WalLookahead lookahead, int blocksPerFile, long startLsn, long callsAtStart) {
        this.lookahead = lookahead;
        this.blocksPerFile = blocksPerFile;
        needs = lookahead.needs;
        lsn = startLsn;
        knownLsn = lsn;
        knownCalls = callsAtStart;
    }

    /** The first need that replay has not passed. */
    long index() {
        return index;
    }

    long lsn() {
        return lsn;
    }

    /** Whether the position has been seen, and not just estimated, in this segment. */
    boolean isPinpointed() {
        return pinpointed;
    }

    void update(ReplayPosition position) {
        long calls = position.readCalls().orElse(knownCalls);
        if (position.isExact() || position.lsn() > knownLsn) {
            if (!position.isExact() && position.lsn() == segmentEndLsn && position.lsn() <= lookahead.decodedLsn()) {
                rescale(position.lsn(), calls);
            }
            pinpointed = position.isExact();
            knownLsn = position.lsn();
            knownCalls = calls;
        }
        segmentEndLsn = position.untilLsn();
        // The needs before the known position may have been decoded only since.
        knownIndex = Math.max(needs.indexAt(knownLsn), pinpointed && !position.isExact() ? knownIndex : 0);
        estimate((calls - knownCalls) / callsPerRead);
        position.awaited().ifPresent(wait -> pinpoint(wait, position, calls));
    }

    private void rescale(long reachedLsn, long calls) {
        if (calls - knownCalls >= LEAST_CALLS_FOR_SCALE) {
            double expected = readsUpTo(needs.indexAt(reachedLsn), reachedLsn);
            callsPerRead = Math.clamp((calls - knownCalls) / Math.max(1, expected), 1 / MAX_SCALE, MAX_SCALE);
        }
    }

    private void estimate(double reads) {
        long low = Math.max(knownIndex, needs.oldest());
        long high = Math.max(low, needs.indexAt(segmentEndLsn));
        while (low < high) {
            long middle = (low + high) >>> 1;
            if (readsUpTo(middle, needs.lsn(middle)) < reads) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        index = low;
        long furthestLsn = Math.min(segmentEndLsn, index < needs.end() ? needs.lsn(index) : lookahead.decodedLsn());
        long pagesLsn = knownLsn + (long) (Math.max(0, reads - (index - knownIndex)) * WAL_PAGE_BYTES);
        lsn = Math.max(knownLsn, Math.min(pagesLsn, furthestLsn));
    }

    private double readsUpTo(long need, long position) {
        return need - knownIndex + (double) (position - knownLsn) / WAL_PAGE_BYTES;
    }

    private void pinpoint(ServerProcess.Wait wait, ReplayPosition position, long calls) {
        long first = needs.indexAt(position.lsn());
        long end = needs.indexAt(position.untilLsn());
        long block = wait.offsetBytes() / Units.BLOCK_BYTES;
        int reach = pinpointed ? SEARCH_NEEDS : NeededBlocks.CAPACITY;
        for (long distance = 0; distance < reach && (index + distance < end || index - distance > first); distance++) {
            for (long candidate : new long[] {index + distance, index - distance - 1}) {
                if (candidate >= first && candidate < end && isAwaited(needs.key(candidate), block, wait.path())) {
                    index = candidate;
                    lsn = needs.lsn(candidate);
                    knownIndex = index;
                    knownLsn = lsn;
                    knownCalls = calls;
                    pinpointed = true;
                    return;
                }
            }
        }
    }

    private boolean isAwaited(long key, long block, String path) {
        return RelationKeys.blockOf(key) % blocksPerFile == block
                && path.endsWith(
                        "/" + lookahead.relations.fileOf(key, blocksPerFile).name());
    }
}
