package pgahead.stream.policy;

/**
 * A drive passes over a short gap in the time that it would take to read it, which no price for requests or blocks can
 * express. So where a device may be a drive, one round reads through every gap, to see whether skipping them saves time.
 */
final class GapTrial {
    /** With fewer reads to save, the verdict would be noise, and would not matter. */
    private static final double WORTHWHILE_READS = 0.7;

    private enum State {
        UNTRIED,
        RUNNING,
        /** One slow round before the trial may have been a hiccup, so the trial has to beat the one after it too. */
        CONFIRMING,
        SKIPPING_PAYS,
        SKIPPING_IS_FUTILE
    }

    private State state = State.UNTRIED;
    private double previousNanosPerBlock;

    boolean isRunning() {
        return state == State.RUNNING;
    }

    boolean isConfirming() {
        return state == State.CONFIRMING;
    }

    boolean skippingIsFutile() {
        return state == State.SKIPPING_IS_FUTILE;
    }

    /** Takes a round that ran under {@code current}; the trial's own round is to run under {@code gapless}. */
    void observe(Round round, BlockSample sample, Merging current, Merging gapless) {
        sample.merge(current);
        int reads = sample.reads();
        double nanosPerBlock = round.nanosPerRead() / round.meanBlocks() * sample.blocksRead() / sample.blocksWanted();
        if (state == State.RUNNING) {
            state = nanosPerBlock < previousNanosPerBlock ? State.CONFIRMING : State.SKIPPING_PAYS;
        } else if (state == State.CONFIRMING) {
            state = previousNanosPerBlock < nanosPerBlock ? State.SKIPPING_IS_FUTILE : State.SKIPPING_PAYS;
        } else if (state == State.UNTRIED) {
            sample.merge(gapless);
            if (sample.reads() < WORTHWHILE_READS * reads) {
                state = State.RUNNING;
            }
        }
        previousNanosPerBlock = nanosPerBlock;
    }
}
