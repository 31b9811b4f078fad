package pgahead.tune.advice;

import java.util.List;
import pgahead.measure.Samples;
import pgahead.util.Units;

/**
 * How many times faster one way of reading is than another.
 *
 * @param ratio in the quiet rounds, which are the ones that repeat from run to run
 * @param usualRatio in the median round
 */
record Speedup(double ratio, double usualRatio, double spread) {
    /** Of several kinds of scan together. */
    static Speedup mean(List<Speedup> parts) {
        return new Speedup(
                Samples.geometricMean(parts.stream().map(Speedup::ratio).toList()),
                Samples.geometricMean(parts.stream().map(Speedup::usualRatio).toList()),
                parts.stream().mapToDouble(Speedup::spread).average().orElseThrow());
    }

    /** Whether it is a gain of this much at least, and of more than the noise. */
    boolean isCertain(double least, Noise noise) {
        return ratio >= least && ratio > noise.ratio(spread) && usualRatio > 1;
    }

    /** Why a gain that is not certain was passed over, to follow "is". */
    String shortfall(double least, Noise noise) {
        if (Wording.isSame(ratio) || ratio < 1) {
            return usualRatio >= least ? "faster only in the rounds that other work disturbed" : "no faster";
        }
        return ratio < least
                ? "only " + Wording.speedup(ratio)
                : Wording.speedup(ratio) + ", which this run's noise of " + Units.times(noise.ratio(spread))
                        + " leaves uncertain";
    }
}
