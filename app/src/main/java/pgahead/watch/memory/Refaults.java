package pgahead.watch.memory;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/**
 * Tells what more memory would save from pages that leave the cache and come back. A page that is read again would have been kept by as much
 * memory as the pages take that left after it and are still out.
 *
 * <p>A page that left before the sample began would have needed more than all that have left since, and no more is known of it. So each size
 * is judged only by the reads that could have shown it, as in the estimator of Kaplan and Meier. Counts are of sampled blocks.
 */
final class Refaults {
    /** The blocks that left between two looks. */
    static final class Cohort {
        private int stillOut;
        private double blocksToKeep;
        private double readsSinceLook;
    }

    /** With fewer, a share would be off by more than about ten points. */
    private static final double LEAST_READS = 60;

    private static final int STEPS_PER_DOUBLING = 16;
    private static final int STEPS = 32 * STEPS_PER_DOUBLING;

    private final Deque<Cohort> newestFirst = new ArrayDeque<>();
    private final double[] returnsByStep = new double[STEPS];
    private final double[] unknownByStep = new double[STEPS];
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
            returnsByStep[stepOf((cohort.blocksToKeep + blocksToKeep) / 2)] += cohort.readsSinceLook;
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
            unknownByStep[stepOf(blocksOut)] += reads;
        } else {
            cohort.readsSinceLook += reads;
            forget(cohort);
        }
    }

    /** Of a block that no longer exists. */
    void forget(Cohort cohort) {
        cohort.stillOut--;
    }

    double reads() {
        return DoubleStream.of(returnsByStep).sum()
                + DoubleStream.of(unknownByStep).sum();
    }

    int blocksOut() {
        return blocksOut;
    }

    /** The most extra memory for which there were enough reads to tell. */
    double mostBlocksJudged() {
        int step = STEPS;
        for (double reads = 0; step > 0 && reads < LEAST_READS; step--) {
            reads += returnsByStep[step - 1] + unknownByStep[step - 1];
        }
        return Math.pow(2, (double) step / STEPS_PER_DOUBLING) - 1;
    }

    double removedShare(double extraBlocks) {
        double open = reads();
        double remainingShare = 1;
        for (int step = 0; step <= stepOf(extraBlocks); step++) {
            remainingShare *= returnsByStep[step] > 0 ? Math.max(0, 1 - returnsByStep[step] / open) : 1;
            open -= returnsByStep[step] + unknownByStep[step];
        }
        return 1 - remainingShare;
    }

    private static int stepOf(double blocks) {
        return Math.min(STEPS - 1, (int) (STEPS_PER_DOUBLING * Math.log1p(blocks) / Math.log(2)));
    }
}
