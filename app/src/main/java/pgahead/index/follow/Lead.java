package pgahead.index.follow;

import pgahead.index.route.Route;

/**
 * How far a scan is read ahead of. Nothing shows where it will stop, and the lead is wasted when it does. So the lead is a share of what
 * the backend has read so far, and ends where earlier scans mostly did.
 */
record Lead(int blocks, long stopStep) {
    /** Enough for a network volume's full rate, as long as the backend's progress is seen promptly. Each level of look-ups takes as much again. */
    static final int FIRST_BLOCKS = 24;

    static final Lead NONE = new Lead(0, 0);

    /** From the start, if earlier scans say that it will be used. */
    private static final int CONFIDENT_BLOCKS = 128;

    private static final int MOST_BLOCKS = 1024;
    private static final int READS_PER_BLOCK = 8;

    /** Past the usual end, since one more wait costs as much as a dozen wasted reads. */
    private static final int SPARE_STEPS = 4;

    /** Where it is not known which rows will be taken, so many are read for each that earlier scans took. */
    private static final int STEPS_PER_ROW_OUT_OF_ORDER = 3;

    /** For a scan that has made so many reads, with look-ups so many tables deep. */
    static Lead of(Route route, ScanProgress progress, ScanHistory.Past past, long reads, int depth) {
        ScanHistory.Length length = past.lengthBeyond(progress.steps());
        double usualSteps = length.usual() * (route.isInOrder() ? 1 : STEPS_PER_ROW_OUT_OF_ORDER);
        long stopStep = usualSteps == 0
                ? Long.MAX_VALUE
                : (long) ((double) route.foundStep() + Math.max(usualSteps, progress.steps()) + SPARE_STEPS);
        double likelySteps =
                route.isInOrder() ? length.likely() - progress.steps() : (double) Math.min(stopStep, route.end());
        long earned = (long) FIRST_BLOCKS * (1 + depth) + reads / READS_PER_BLOCK;
        double likely = Math.min(CONFIDENT_BLOCKS, likelySteps * (1 + 2 * depth));
        return new Lead((int) Math.min(MOST_BLOCKS, Math.max((double) earned, likely)), stopStep);
    }

    /** Of a scan that ended at that step. One that took all of its equal keys says nothing of how many the next will have. */
    static double lengthOf(Route route, ScanProgress progress, double endStep) {
        double steps = endStep - (double) route.foundStep();
        boolean tookEqualKeys =
                Math.abs(endStep - (double) route.endOfEqualKeys(progress.reached)) <= SPARE_STEPS + 0.1 * steps;
        return tookEqualKeys ? Double.POSITIVE_INFINITY : steps;
    }
}
