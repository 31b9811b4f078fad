package pgahead.index.follow;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import pgahead.pagecache.Tally;
import pgahead.postgres.datadir.RelationFile;

/** What has been done since the start. A scan's use of its blocks is counted when it ends. For the following thread. */
final class Totals {
    final Tally tally;
    long scans;
    long prefetched;
    long used;
    long unused;
    long requests;
    long savedNanos;

    /** Since the last status line. */
    final Map<RelationFile, Long> recentlyUsedByIndex = new HashMap<>();

    Totals(Consumer<String> failures) {
        tally = new Tally(failures);
    }

    void ended(Scan scan) {
        long usedBlocks = scan.usedBlocks();
        scans++;
        used += usedBlocks;
        unused += scan.loadedBlocks() - usedBlocks;
        savedNanos += scan.savedNanos();
        recentlyUsedByIndex.merge(scan.index(), usedBlocks, Long::sum);
    }
}
