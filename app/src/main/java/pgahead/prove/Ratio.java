package pgahead.prove;

import java.util.List;
import org.apache.commons.statistics.distribution.TDistribution;
import pgahead.common.Samples;
import pgahead.common.Units;

/** One time over another, as a geometric mean with its 95% confidence interval. Below 1 is faster. */
public record Ratio(double ratio, double low, double high) {
    /** One query's difference in the logarithms of its times, with the variance of that and the degrees of freedom. */
    record Term(double difference, double variance, double freedom) {
        /** The noise is judged from every entrant's times, since two or three of one entrant say little. */
        static Term of(List<Double> times, List<Double> baseline, List<List<Double>> everyEntrant) {
            double squares = 0;
            double freedom = 0;
            for (List<Double> entrant : everyEntrant) {
                double mean = Samples.geometricMean(entrant);
                squares += entrant.stream()
                        .mapToDouble(time -> Math.pow(Math.log(time / mean), 2))
                        .sum();
                freedom += entrant.size() - 1;
            }
            return new Term(
                    Math.log(Samples.geometricMean(times) / Samples.geometricMean(baseline)),
                    squares / freedom * (1.0 / times.size() + 1.0 / baseline.size()),
                    freedom);
        }
    }

    static final Ratio SAME = new Ratio(1, 1, 1);

    /** Student's t, with Satterthwaite's degrees of freedom for the mean of several terms. */
    static Ratio of(List<Term> terms) {
        double difference =
                terms.stream().mapToDouble(Term::difference).average().orElseThrow();
        double variance = terms.stream().mapToDouble(Term::variance).sum();
        double freedom = variance
                * variance
                / terms.stream()
                        .mapToDouble(term -> term.variance() * term.variance() / term.freedom())
                        .sum();
        double margin = variance == 0
                ? 0
                : TDistribution.of(freedom).inverseCumulativeProbability(0.975) * Math.sqrt(variance) / terms.size();
        return new Ratio(rounded(difference), rounded(difference - margin), rounded(difference + margin));
    }

    /** Whether the interval leaves out "no difference". */
    public boolean differs() {
        return low > 1 || high < 1;
    }

    public boolean faster() {
        return high < 1;
    }

    private static double rounded(double logarithm) {
        return Units.significant(Math.exp(logarithm));
    }
}
