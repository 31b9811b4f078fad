package pgahead.index.follow;

import java.util.HashMap;
import java.util.Map;
import pgahead.postgres.datadir.RelationFile;

/** What has been done since the start. A scan's use of its blocks is counted when it ends. For the following thread. */
final class Totals {
    long scans;
    long prefetched;
    long used;
    long unused;
    long requests;
    long failed;
    long pauses;
    long savedNanos;

    /** Since the last status line. */
    final Map<RelationFile, Long> recentlyUsedByIndex = new HashMap<>();

    void ended(Scan scan) {
        long usedBlocks = scan.usedBlocks();
        scans++;
        used += usedBlocks;
        unused += scan.loadedBlocks() - usedBlocks;
        savedNanos += Math.max(0, usedBlocks * scan.nanosPerRead - (scan.reachedNanos - scan.startNanos));
        recentlyUsedByIndex.merge(scan.index(), usedBlocks, Long::sum);
    }
}
