package pgahead.watch.memory;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import pgahead.util.Units;

/**
 * What a {@link CacheSample} has seen in some time. Counts are of sampled blocks, and can be added up.
 *
 * <p>A page that left before the sample began would have needed more than all that have left since, and no more is known of it. So each size
 * is judged only by the reads that could have shown it, as in the estimator of Kaplan and Meier.
 *
 * @param bytesPerBlock the data that a sampled block stands for
 * @param returnsByStep reads of pages that had been seen to leave, by the memory that would have kept them
 * @param unknownByStep the other reads, by the least memory that it would have taken
 * @param cachedBlockLooks the cached blocks, summed over the looks
 * @param singleReads those that the kernel may add to
 */
@RecordBuilder
public record CacheCounts(
        double bytesPerBlock,
        Map<Integer, Double> returnsByStep,
        Map<Integer, Double> unknownByStep,
        long looks,
        double cachedBlockLooks,
        double arrivals,
        double departures,
        double singleReads,
        Latest latest) {
    /** At the last look: the blocks that had left and were still out, and those of the files that are read page by page. */
    public record Latest(double blocksOut, double cachedOfReadFiles, double sampledOfReadFiles) {}

    /** With fewer, a share would be off by more than about ten points. */
    private static final double LEAST_READS = 60;

    private static final int STEPS_PER_DOUBLING = 16;
    private static final int STEPS = 32 * STEPS_PER_DOUBLING;
    private static final int LEAST_POINTS = 16;

    /** Fewer tell nothing of whether the cache is full. */
    private static final int LEAST_ARRIVALS = 20;

    /** The kernel takes a read behind two cached blocks for part of a sequential scan, and was measured to add so many reads to it. */
    private static final double READS_ADDED_BEHIND_CACHED = 1.3;

    static int stepOf(double blocks) {
        return Math.min(STEPS - 1, (int) (STEPS_PER_DOUBLING * Math.log1p(blocks) / Math.log(2)));
    }

    private static double blocksAt(double step) {
        return Math.pow(2, step / STEPS_PER_DOUBLING) - 1;
    }

    /** A sample that was begun anew may be of another share of the data. The sum has the later one's. */
    public CacheCounts plus(CacheCounts later) {
        double scale = bytesPerBlock / later.bytesPerBlock;
        return CacheCountsBuilder.builder(later)
                .returnsByStep(sum(returnsByStep, scale, later.returnsByStep))
                .unknownByStep(sum(unknownByStep, scale, later.unknownByStep))
                .looks(looks + later.looks)
                .cachedBlockLooks(scale * cachedBlockLooks + later.cachedBlockLooks)
                .arrivals(scale * arrivals + later.arrivals)
                .departures(scale * departures + later.departures)
                .singleReads(scale * singleReads + later.singleReads)
                .build();
    }

    private static Map<Integer, Double> sum(Map<Integer, Double> earlier, double scale, Map<Integer, Double> later) {
        Map<Integer, Double> sum = new HashMap<>(later);
        earlier.forEach((step, reads) -> sum.merge(stepOf(scale * blocksAt(step + 0.5)), scale * reads, Double::sum));
        return sum;
    }

    /** They were counted in so long. */
    public Savings savings(double seconds) {
        double cachedBlocks = cachedBlockLooks / (double) Math.max(1, looks);
        double judged = mostBlocksJudged();
        boolean isWhole = judged > 0 && removedShare(judged) >= Savings.MOST_OF_THE_READS;
        Optional<Long> cachedBytes = Optional.of(bytesOf(cachedBlocks));
        if (!isWhole && (judged < LEAST_POINTS || judged < cachedBlocks / 4)) {
            boolean isFilling = arrivals >= LEAST_ARRIVALS && 10 * departures < arrivals;
            return new Savings(
                    new Memory(
                            isFilling ? Memory.State.FILLING : Memory.State.TOO_SHORT,
                            cachedBytes,
                            Optional.of(2 * seconds * Math.max(1, cachedBlocks / Math.max(1, latest.blocksOut)))
                                    .filter(_ -> !isFilling && latest.blocksOut >= LEAST_ARRIVALS)
                                    .map(Units::significant)),
                    List.of());
        }
        // Once nearly all reads are gone, more memory can only remove the few others.
        long lastBytes = bytesOf(isWhole ? Math.max(1.25 * judged, 3 * cachedBlocks) : judged);
        long stepBytes = Long.highestOneBit(Math.max(Units.BLOCK_BYTES, lastBytes / LEAST_POINTS));
        List<MemoryPoint> curve = new ArrayList<>();
        double removedShare = 0;
        for (long extraBytes = stepBytes; extraBytes <= lastBytes; extraBytes += stepBytes) {
            double extraBlocks = (double) extraBytes / bytesPerBlock;
            removedShare = Math.max(
                    removedShare,
                    1 - (1 - removedShare(extraBlocks)) * readAheadFactor(extraBlocks) / readAheadFactor(0));
            curve.add(new MemoryPoint(extraBytes, Units.significant(removedShare)));
        }
        return new Savings(new Memory(Memory.State.MEASURED, cachedBytes, Optional.empty()), curve);
    }

    /** The disk's reads for each that the server asks for. They grow as the files that are read fill up. */
    private double readAheadFactor(double extraBlocks) {
        double cachedShare = (latest.cachedOfReadFiles + extraBlocks) / Math.max(1, latest.sampledOfReadFiles);
        return 1
                + READS_ADDED_BEHIND_CACHED
                        * singleReads
                        / Math.max(1, reads())
                        * Math.pow(Math.min(1, cachedShare), 2);
    }

    /** The most extra memory for which there were enough reads to tell. */
    private double mostBlocksJudged() {
        int step = STEPS;
        for (double reads = 0; step > 0 && reads < LEAST_READS; step--) {
            reads += readsAt(step - 1);
        }
        return blocksAt(step);
    }

    private double removedShare(double extraBlocks) {
        double open = reads();
        double remainingShare = 1;
        for (int step = 0; step <= stepOf(extraBlocks); step++) {
            double returns = returnsByStep.getOrDefault(step, 0.0);
            remainingShare *= returns > 0 ? Math.max(0, 1 - returns / open) : 1;
            open -= readsAt(step);
        }
        return 1 - remainingShare;
    }

    private double reads() {
        return IntStream.range(0, STEPS).mapToDouble(this::readsAt).sum();
    }

    private double readsAt(int step) {
        return returnsByStep.getOrDefault(step, 0.0) + unknownByStep.getOrDefault(step, 0.0);
    }

    private long bytesOf(double sampledBlocks) {
        return Math.round(sampledBlocks * bytesPerBlock);
    }
}
