package pgahead.watch.memory;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Counts pages that leave the cache and come back. A page that is read again would have been kept by as much memory as the pages take that
 * left after it and are still out. Counts are of sampled blocks.
 */
final class Refaults {
    /** The blocks that left between two looks. */
    static final class Cohort {
        private int stillOut;
        private double blocksToKeep;
        private double readsSinceLook;
    }

    private final Deque<Cohort> newestFirst = new ArrayDeque<>();
    private final Map<Integer, Double> returnsByStep = new HashMap<>();
    private final Map<Integer, Double> unknownByStep = new HashMap<>();
    private int blocksOut;

    /** Returns the cohort of the blocks that this look will find gone. */
    Cohort beginLook() {
        newestFirst.addFirst(new Cohort());
        return newestFirst.getFirst();
    }

    /** A block came back at some time between two looks, so it counts with the mean of what would have kept it at each. */
    void endLook() {
        blocksOut = 0;
        for (Cohort cohort : newestFirst) {
            double blocksToKeep = blocksOut + cohort.stillOut / 2.0;
            if (cohort.readsSinceLook > 0) {
                returnsByStep.merge(
                        CacheCounts.stepOf((cohort.blocksToKeep + blocksToKeep) / 2),
                        cohort.readsSinceLook,
                        Double::sum);
            }
            cohort.blocksToKeep = blocksToKeep;
            cohort.readsSinceLook = 0;
            blocksOut += cohort.stillOut;
        }
        newestFirst.removeIf(cohort -> cohort.stillOut == 0);
    }

    void left(Cohort cohort) {
        cohort.stillOut++;
    }

    /** The cohort is null for a block that was never seen to leave. */
    void arrived(@Nullable Cohort cohort, double reads) {
        if (cohort == null) {
            unknownByStep.merge(CacheCounts.stepOf(blocksOut), reads, Double::sum);
        } else {
            cohort.readsSinceLook += reads;
            forget(cohort);
        }
    }

    /** Of a block that no longer exists. */
    void forget(Cohort cohort) {
        cohort.stillOut--;
    }

    int blocksOut() {
        return blocksOut;
    }

    /** Hands over the reads since the last call. */
    CacheCountsBuilder takeReads() {
        CacheCountsBuilder counts = CacheCountsBuilder.builder()
                .returnsByStep(Map.copyOf(returnsByStep))
                .unknownByStep(Map.copyOf(unknownByStep));
        returnsByStep.clear();
        unknownByStep.clear();
        return counts;
    }
}
