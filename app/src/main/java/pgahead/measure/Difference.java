package pgahead.measure;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.statistics.descriptive.Mean;
import org.apache.commons.statistics.descriptive.Variance;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.apache.commons.statistics.distribution.TDistribution;
import pgahead.util.Units;

/**
 * The one test of "did it differ?": the logarithm of one time over another, and how uncertain that is.
 *
 * <p>Three things make a difference appear where there is none, and each has its place here.
 *
 * <ul>
 *   <li>Noise between runs. It multiplies times, so it is judged on their logarithms, with Student's interval.
 *   <li>A host whose load drifts. Runs that took turns share the drift of their round, which {@link #ofPairs} cancels.
 *       Runs made at different times do not, and no number of them shows it: {@link #withDrift} adds it.
 *   <li>Looking many times. Of twenty intervals of 95%, one is wrong. {@link #among} widens each, so that all that
 *       one result claims holds together.
 * </ul>
 *
 * @param variance of {@code logRatio}, from the runs' noise
 * @param freedom the degrees of freedom with which the variance is known
 * @param driftVariance what is assumed beside it. It is kept apart, or two runs that agree by chance would pass for many
 */
public record Difference(double logRatio, double variance, double freedom, double driftVariance) {
    /** The chance that a result claims a difference, anywhere, although there is none. */
    private static final double FALSE_CLAIM_CHANCE = 0.02;

    private static final double FALSE_LEAD_CHANCE = 0.05;

    /** Student's distribution is the normal one by then. */
    private static final double KNOWN_FREEDOM = 1000;

    /** The same runs stand on both sides. */
    public static final Difference NONE = new Difference(0, 0, KNOWN_FREEDOM);

    /** One part of a total, with its time before, in any unit that all parts share. */
    public record Part(double baseline, Difference difference) {
        double after() {
            return baseline * Math.exp(difference.logRatio);
        }
    }

    /** Before any drift is allowed for. */
    public Difference(double logRatio, double variance, double freedom) {
        this(logRatio, variance, freedom, 0);
    }

    /** Times that were taken side by side, round by round. It needs two rounds. */
    public static Difference ofPairs(List<Double> times, List<Double> baseline) {
        double[] logRatios = IntStream.range(0, times.size())
                .mapToDouble(round -> Math.log(times.get(round) / baseline.get(round)))
                .toArray();
        return new Difference(
                Mean.of(logRatios).getAsDouble(),
                Variance.of(logRatios).getAsDouble() / logRatios.length,
                logRatios.length - 1.0);
    }

    /**
     * A figure of which only a summary is left, to be set {@link #over} another.
     *
     * @param spread the standard deviation of the runs, as a share of their mean
     */
    public static Difference ofSummary(double mean, double spread, long count) {
        return new Difference(Math.log(mean), spread * spread / (double) count, (double) Math.max(1, count - 1));
    }

    /**
     * A part adds to the variance of a total's logarithm by the square of its share. With shares of logarithmic means, the parts'
     * logarithms add up to the total's exactly, so a total in which one part changed differs just where that part does.
     */
    public static Difference ofTotal(List<Part> parts) {
        double before = parts.stream().mapToDouble(Part::baseline).sum();
        double after = parts.stream().mapToDouble(Part::after).sum();
        Difference total = new Difference(Math.log(after / before), 0, KNOWN_FREEDOM);
        for (Part part : parts) {
            double share = logarithmicMean(part.baseline, part.after()) / logarithmicMean(before, after);
            total = total.widened(part.difference, share);
        }
        return total;
    }

    /** This figure over an independent one. */
    public Difference over(Difference baseline) {
        return new Difference(logRatio - baseline.logRatio, variance, freedom, driftVariance).widened(baseline, 1);
    }

    /** What is left when so much of its logarithm is put down to another cause. */
    public Difference beyond(double logFactor) {
        return new Difference(logRatio - logFactor, variance, freedom, driftVariance);
    }

    /** The drift is the standard deviation of the ratio's logarithm when nothing has changed, beyond the runs' own noise. */
    public Difference withDrift(double drift) {
        return new Difference(logRatio, variance, freedom, driftVariance + drift * drift);
    }

    /** The interval for one of so many comparisons, any of which could have been claimed (Bonferroni). */
    public Ratio among(int comparisons) {
        double margin = margin(FALSE_CLAIM_CHANCE / 2 / Math.max(1, comparisons));
        return new Ratio(rounded(logRatio), rounded(logRatio - margin), rounded(logRatio + margin));
    }

    /** The estimate alone. */
    public double ratio() {
        return Math.exp(logRatio);
    }

    /** Whether a gain is likely enough to be worth other runs, which then decide. It is never a claim. */
    public boolean suggestsGain() {
        return logRatio + margin(FALSE_LEAD_CHANCE) < 0;
    }

    /** By which the estimate errs to one side only with this chance. */
    private double margin(double chance) {
        return Math.hypot(
                Math.sqrt(variance) * TDistribution.of(freedom).inverseSurvivalProbability(chance),
                Math.sqrt(driftVariance) * NormalDistribution.of(0, 1).inverseSurvivalProbability(chance));
    }

    private static double logarithmicMean(double one, double other) {
        return Math.abs(one - other) <= 1e-9 * one ? one : (one - other) / Math.log(one / other);
    }

    /** With Satterthwaite's degrees of freedom. */
    private Difference widened(Difference other, double share) {
        double more = share * share * other.variance;
        double sum = variance + more;
        return new Difference(
                logRatio,
                sum,
                sum == 0 ? freedom : sum * sum / (variance * variance / freedom + more * more / other.freedom),
                driftVariance + share * share * other.driftVariance);
    }

    /** Two wild runs can give an interval beyond what a number holds, and past a millionfold it says nothing more. */
    private static double rounded(double logarithm) {
        return Units.significant(Math.clamp(Math.exp(logarithm), 1e-6, 1e6));
    }
}
