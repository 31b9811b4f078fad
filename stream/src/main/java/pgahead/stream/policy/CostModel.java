package pgahead.stream.policy;

/**
 * What reads cost a busy device, as a price for each request and a price for each block.
 *
 * <p>How the two combine depends on the device. A cloud volume caps requests and bytes separately, so only the greater
 * counts; a processor or a disk arm pays for both. The difference is greatest at the knee, the length at which the
 * prices are equal, and {@code kneeExcess} says where between the two kinds a device lies.
 *
 * <p>A price is known only once it has been seen to bind alone. Until then it is just the best so far, and planning
 * hopes for less, which leads the stream to the lengths that will settle it.
 *
 * @param kneeExcess the cost at the knee over either price: 1 for separate caps, 2 where they add
 */
record CostModel(
        double nanosPerRead, double nanosPerBlock, boolean readPriceKnown, boolean blockPriceKnown, double kneeExcess) {
    /** How far from the knee a read's length must be for just one of the two limits to bind. */
    static final double CLEAR_OF_KNEE = 1.4;

    private static final double OPTIMISM = 0.35;
    private static final double LEAST_EXCESS = 1.05;

    /** What the device has shown that it can do for a read of this mean length, at best. */
    double leastNanos(double blocks) {
        return Math.max(nanosPerRead, nanosPerBlock * blocks);
    }

    double hopedNanos(double blocks) {
        boolean pastKnee = nanosPerBlock * blocks > nanosPerRead;
        // Near the knee a round settles nothing, and the shortest reads may lie there: hope would hold the stream for
        // ever.
        boolean clearlyShort = CLEAR_OF_KNEE * nanosPerBlock * blocks < nanosPerRead;
        double forRead = nanosPerRead * (readPriceKnown || !clearlyShort ? 1 : OPTIMISM);
        double forBlocks = nanosPerBlock * blocks * (blockPriceKnown || !pastKnee ? 1 : OPTIMISM);
        double greater = Math.max(forRead, forBlocks);
        if (kneeExcess < LEAST_EXCESS) {
            return greater;
        }
        // The p-norm that has this excess where its terms are equal.
        double power = Math.log(2) / Math.log(kneeExcess);
        return greater * Math.pow(1 + Math.pow(Math.min(forRead, forBlocks) / greater, power), 1 / power);
    }
}
