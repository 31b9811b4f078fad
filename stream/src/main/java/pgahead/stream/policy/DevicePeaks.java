package pgahead.stream.policy;

/**
 * The most requests and the most blocks a second that any stretch of a reader's prefetching has shown. Noise only slows a
 * stretch, so it does not lower them. The best gap is the one at which both bind alike.
 *
 * <p>A peak that has never bound is too low. So each in turn is hoped to be higher, which leads the next stretch to the gap
 * that would show it. A hope that comes true is tried again; after both have failed there is a rest, longer each time.
 */
public final class DevicePeaks {
    /** In case the device slows down. */
    private static final double FADING_PER_STRETCH = 0.998;

    private static final double HOPE_FOR_BLOCKS = 1.8;

    /** Where blocks are dense, even one step to a shorter gap more than doubles the requests. */
    private static final double HOPE_FOR_READS = 3;

    private static final double CONFIRMED_GAIN = 1.1;
    private static final int FIRST_REST_STRETCHES = 8;
    private static final int LONGEST_REST_STRETCHES = 128;

    private double readsPerNano;
    private double blocksPerNano;
    private boolean hopesForBlocks = true;
    private int failedHopes;
    private int restStretches = FIRST_REST_STRETCHES;
    private int restLeft;

    synchronized void record(int reads, long blocks, long nanos) {
        double readPace = (double) reads / nanos;
        double blockPace = (double) blocks / nanos;
        if (restLeft > 0) {
            restLeft--;
        } else if (hopesForBlocks
                ? blockPace > CONFIRMED_GAIN * blocksPerNano
                : readPace > CONFIRMED_GAIN * readsPerNano) {
            failedHopes = 0;
        } else {
            hopesForBlocks = !hopesForBlocks;
            if (++failedHopes == 2) {
                failedHopes = 0;
                restLeft = restStretches;
                restStretches = Math.min(LONGEST_REST_STRETCHES, 3 * restStretches);
            }
        }
        readsPerNano = Math.max(FADING_PER_STRETCH * readsPerNano, readPace);
        blocksPerNano = Math.max(FADING_PER_STRETCH * blocksPerNano, blockPace);
    }

    /** The same for any reads until a stretch has been recorded. */
    synchronized double hopedNanos(int reads, int blocks) {
        double hope = restLeft > 0 ? 1 : hopesForBlocks ? HOPE_FOR_BLOCKS : HOPE_FOR_READS;
        return readsPerNano == 0
                ? 1
                : Math.max(
                        reads / readsPerNano / (hopesForBlocks ? 1 : hope),
                        blocks / blocksPerNano / (hopesForBlocks ? hope : 1));
    }
}
