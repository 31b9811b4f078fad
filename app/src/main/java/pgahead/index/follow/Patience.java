package pgahead.index.follow;

import java.util.Map;
import pgahead.index.btree.IndexLevel;
import pgahead.util.Caches;

/** How long a scan of each index must go on before it is prefetched for. That grows while an index's scans end too soon to use what was read. */
final class Patience {
    private static final class History {
        double usedBlocks;
        double unusedBlocks;
        long reads;
    }

    private static final double TOLERATED_UNUSED_PER_USED = 0.2;

    /** Of the history that is left after one more scan. */
    private static final double REMEMBERED_SHARE = 0.75;

    private static final long LEAST_READS = 16;
    private static final long MOST_READS = 4096;
    /** A scan that passed its blocks without reading them counts for more than one that ended early. */
    private static final int FUTILE_FACTOR = 8;

    private static final int MAX_INDEXES = 10_000;

    private final Map<IndexLevel, History> histories = Caches.ofAtMost(MAX_INDEXES);

    long readsFor(IndexLevel level) {
        History history = histories.get(level);
        return history == null ? 0 : history.reads;
    }

    void ended(Scan scan) {
        long usedBlocks = scan.passedBlocks();
        long unusedBlocks = scan.loadedBlocks() - usedBlocks;
        History history = histories.computeIfAbsent(scan.route.level(), _ -> new History());
        history.usedBlocks = REMEMBERED_SHARE * history.usedBlocks + (double) usedBlocks;
        history.unusedBlocks = REMEMBERED_SHARE * history.unusedBlocks + (double) unusedBlocks;
        if (scan.isFutile()) {
            history.reads = Math.clamp(FUTILE_FACTOR * history.reads, FUTILE_FACTOR * LEAST_READS, MOST_READS);
        } else if ((double) unusedBlocks <= TOLERATED_UNUSED_PER_USED * (double) usedBlocks) {
            history.reads /= 4;
        } else if (history.unusedBlocks > TOLERATED_UNUSED_PER_USED * history.usedBlocks) {
            history.reads = Math.clamp(2 * history.reads, LEAST_READS, MOST_READS);
        }
    }
}
