package pgahead.stream.policy;

import java.util.Optional;

/**
 * What a reader's streams have learnt about its device: the best time for a read that it has shown when kept busy, by
 * the reads' mean length. Noise only ever adds time, so only records count. They fade, in case the device slows down.
 */
public final class DeviceCosts {
    private static final int POINTS_PER_DOUBLING = 4;
    private static final int POINTS = 11 * POINTS_PER_DOUBLING;
    private static final double FADING_PER_ROUND = 1.001;
    /** A device with a backlog can beat its own cap briefly, so a narrow record is only half believed. */
    private static final double SURELY_BETTER = 0.8;

    private static final double MAX_RISE = 1.03;
    private static final double NEAR_RECORD = 1.12;

    /** A shorter round may fall wholly within one hiccup of the processor, and counts for less. */
    private static final double FULL_VISIT_NANOS = 4_000_000;

    private static final int ROUNDS_TO_TRUST_KNEE = 5;
    private static final double LONG_READ_BYTES = 1 << 20;

    private final int blockBytes;
    private final double[] lengthBlocks = new double[POINTS];
    private final double[] nanosPerRead = new double[POINTS];
    private final double[] recentRounds = new double[POINTS];
    private final double[] visits = new double[POINTS];
    private final long[] lastVisitRounds = new long[POINTS];
    private long rounds;
    private volatile boolean sortsNothing;

    public DeviceCosts(int blockBytes) {
        this.blockBytes = blockBytes;
    }

    /** Starts from a device's peaks, which count as one round each. */
    public void assume(double peakIops, double peakBytesPerSecond) {
        for (double blocks : new double[] {1, Math.min(LONG_READ_BYTES / blockBytes, 1024)}) {
            record(blocks, Math.max(1e9 / peakIops, 1e9 * blocks * blockBytes / peakBytesPerSecond), Integer.MAX_VALUE);
        }
    }

    int blockBytes() {
        return blockBytes;
    }

    synchronized void record(double meanBlocks, double nanos, int reads) {
        for (int point = 0; point < POINTS; point++) {
            nanosPerRead[point] *= FADING_PER_ROUND;
            recentRounds[point] *= 0.98;
        }
        int point = Math.min(POINTS - 1, (int) (POINTS_PER_DOUBLING * Math.log(meanBlocks) / Math.log(2)));
        // Whichever limit binds, the geometric middle of time per read and time per block compares two near lengths.
        double change = nanos / Math.sqrt(meanBlocks) / (nanosPerRead[point] / Math.sqrt(lengthBlocks[point]));
        if (visits[point] == 0 || change < SURELY_BETTER) {
            lengthBlocks[point] = meanBlocks;
            nanosPerRead[point] = nanos;
        } else {
            nanosPerRead[point] *= Math.min(Math.sqrt(change), MAX_RISE);
        }
        recentRounds[point]++;
        visits[point] =
                Math.min(visits[point] + Math.min(1, reads * nanos / FULL_VISIT_NANOS), Evidence.MAX_CONFIRMATIONS);
        lastVisitRounds[point] = ++rounds;
    }

    /** None until a round has been recorded. */
    synchronized Optional<CostModel> model() {
        double perRead = Double.MAX_VALUE;
        double perBlock = Double.MAX_VALUE;
        for (int point = 0; point < POINTS; point++) {
            if (lengthBlocks[point] > 0) {
                perRead = Math.min(perRead, nanosPerRead[point]);
                perBlock = Math.min(perBlock, nanosPerRead[point] / lengthBlocks[point]);
            }
        }
        if (perRead == Double.MAX_VALUE) {
            return Optional.empty();
        }
        double kneeBlocks = perRead / perBlock;
        Evidence readLimit = new Evidence();
        Evidence blockLimit = new Evidence();
        double kneeExcess = 2;
        double kneeRounds = 0;
        for (int point = 0; point < POINTS; point++) {
            double length = lengthBlocks[point];
            double excess = nanosPerRead[point] / Math.max(perRead, perBlock * length);
            if (length > CostModel.CLEAR_OF_KNEE * kneeBlocks) {
                blockLimit.add(point, excess);
            } else if (length > kneeBlocks / CostModel.CLEAR_OF_KNEE) {
                kneeExcess = Math.min(kneeExcess, excess);
                kneeRounds += recentRounds[point];
            } else if (length > 0) {
                readLimit.add(point, excess);
            }
        }
        return Optional.of(new CostModel(
                perRead,
                perBlock,
                readLimit.holds(),
                blockLimit.holds(),
                kneeRounds < ROUNDS_TO_TRUST_KNEE ? 1 : kneeExcess));
    }

    /** Whether a stream has found that a queue deeper than the bandwidth-delay product gains nothing here. */
    boolean sortsNothing() {
        return sortsNothing;
    }

    void noteThatItSortsNothing() {
        sortsNothing = true;
    }

    /**
     * The rounds in which one limit bound alone. A noisy round looks just like one, so the evidence lapses, and is
     * sought again; each confirmation makes it last longer.
     */
    private final class Evidence {
        private static final int LIFE_ROUNDS = 4;
        private static final int LIFE_GROWTH = 4;
        private static final int MAX_CONFIRMATIONS = 4;

        private double count;
        private long lastRound;
        private boolean matchedRecord;

        void add(int point, double excess) {
            count += visits[point];
            lastRound = Math.max(lastRound, lastVisitRounds[point]);
            matchedRecord |= excess < NEAR_RECORD;
        }

        boolean holds() {
            // A round that fell short of the record shows even less, and a single one nothing.
            double confirmations = Math.min(count, MAX_CONFIRMATIONS) - (matchedRecord ? 0 : 1);
            return confirmations >= 1 && rounds - lastRound < LIFE_ROUNDS * Math.pow(LIFE_GROWTH, confirmations);
        }
    }
}
