package pgahead.tune.probe;

import java.util.List;
import java.util.Optional;
import pgahead.common.Samples;
import pgahead.common.Units;

/** Judges what went on beside a measurement: other load on the device, and a device whose speed changed. */
final class Disturbances {
    /** A fatal finding leaves the figures untrustworthy. */
    record Finding(String warning, boolean fatal) {}

    private static final double NOTABLE_LOAD_SHARE = 0.05;
    private static final double NOTABLE_DRIFT = 1.33;
    private static final double FATAL_DRIFT = 2;
    /** With fewer, a drift may be two unlucky rounds. */
    private static final int ROUNDS_TO_BE_SURE = 6;

    private Disturbances() {}

    /** Compares what others asked of the device in the pauses with the most that the measurement got from it. */
    static Optional<Finding> otherLoad(double otherIops, double otherMbPerS, double peakIops, double peakMbPerS) {
        double share = Math.max(otherIops / peakIops, otherMbPerS / peakMbPerS);
        if (share < NOTABLE_LOAD_SHARE) {
            return Optional.empty();
        }
        boolean fatal = share >= 1;
        return Optional.of(new Finding(
                "Other load was on the device (" + Units.number(otherIops) + " IOPS, " + Units.number(otherMbPerS)
                        + " MB/s), "
                        + (fatal
                                ? "more than was left to measure; try a quieter time."
                                : "so it may be faster than shown."),
                fatal));
    }

    /** Compares the first third of the rounds with the last. */
    static Optional<Finding> drift(String what, List<Double> rateByRound) {
        int third = Math.max(1, rateByRound.size() / 3);
        double early = Samples.of(rateByRound.subList(0, third)).median();
        double late = Samples.of(rateByRound.reversed().subList(0, third)).median();
        double change = Math.max(early / late, late / early);
        if (change < NOTABLE_DRIFT) {
            return Optional.empty();
        }
        return Optional.of(new Finding(
                "The peak " + what + " drifted from " + Units.number(early) + " to " + Units.number(late)
                        + " during the run, "
                        + (late < early ? "as when burst credits run out" : "as when other load ends")
                        + "; measure again, with a longer --time.",
                change >= FATAL_DRIFT && rateByRound.size() >= ROUNDS_TO_BE_SURE));
    }
}
