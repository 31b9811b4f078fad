package pgahead.tune.probe;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import pgahead.measure.Samples;
import pgahead.util.Units;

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
                "Other processes were using the device (" + Units.number(otherIops) + " IOPS, "
                        + Units.number(otherMbPerS)
                        + " MB/s), "
                        + (fatal
                                ? "and took more than was left to measure. Try again at a quieter time."
                                : "so it may be faster than shown."),
                fatal));
    }

    /** Says what was seen of saved-up credit, if any. */
    static Optional<Finding> credit(
            Optional<Double> burstIops, double iops, Optional<Double> burstMbPerS, double mbPerS) {
        List<String> parts = new ArrayList<>();
        burstIops.ifPresent(
                burst -> parts.add(Units.number(burst) + " IOPS after a rest, but sustains " + Units.number(iops)));
        burstMbPerS.ifPresent(
                burst -> parts.add(Units.number(burst) + " MB/s after a rest, but sustains " + Units.number(mbPerS)));
        return parts.isEmpty()
                ? Optional.empty()
                : Optional.of(new Finding(
                        "This volume saves up credit while it is idle. It reaches " + String.join("; and ", parts)
                                + ". The figures and the advice are for what it sustains.",
                        false));
    }

    /** How many times the rate moved, up or down, between the first third of the rounds and the last. */
    static double driftRatio(List<Double> rateByRound) {
        double ratio = firstThird(rateByRound) / firstThird(rateByRound.reversed());
        return Math.max(ratio, 1 / ratio);
    }

    private static double firstThird(List<Double> values) {
        return Samples.of(values.subList(0, Math.max(1, values.size() / 3))).median();
    }

    static Optional<Finding> drift(String what, List<Double> rateByRound) {
        double early = firstThird(rateByRound);
        double late = firstThird(rateByRound.reversed());
        double change = driftRatio(rateByRound);
        if (change < NOTABLE_DRIFT) {
            return Optional.empty();
        }
        return Optional.of(new Finding(
                "The peak " + what + " drifted from " + Units.number(early) + " to " + Units.number(late)
                        + " during the run, "
                        + (late < early ? "as when burst credits run out" : "as when other load ends")
                        + ". Measure again, with a longer --time.",
                change >= FATAL_DRIFT && rateByRound.size() >= ROUNDS_TO_BE_SURE));
    }
}
