package pgahead.prove;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.statistics.distribution.TDistribution;
import pgahead.measure.Ratio;
import pgahead.measure.Samples;
import pgahead.util.Units;

final class Totals {
    private Totals() {}

    /** One query's times under both settings, with the variance of a run's logarithm and its degrees of freedom. */
    record Term(List<Double> times, List<Double> baseline, double logVariance, double freedom) {
        /** The noise is judged from every contender's times, since two or three of one contender say little. */
        static Term of(List<Double> times, List<Double> baseline, List<List<Double>> everyContender) {
            double squares = 0;
            double freedom = 0;
            for (List<Double> contender : everyContender) {
                double mean = Samples.geometricMean(contender);
                squares += contender.stream()
                        .mapToDouble(time -> Math.pow(Math.log(time / mean), 2))
                        .sum();
                freedom += contender.size() - 1;
            }
            return new Term(times, baseline, squares / freedom, freedom);
        }

        /**
         * For runs that are alike within a round and differ between rounds, by their values or by what has been cached
         * meanwhile. What a whole round has in common is then no noise. Each contender has the same rounds, three at least.
         */
        static Term pairedByRound(List<Double> times, List<Double> baseline, List<List<Double>> everyContender) {
            int rounds = times.size();
            List<Double> roundMeans = IntStream.range(0, rounds)
                    .mapToObj(round -> Samples.geometricMean(everyContender.stream()
                            .map(contender -> contender.get(round))
                            .toList()))
                    .toList();
            Term within = of(
                    times,
                    baseline,
                    everyContender.stream()
                            .map(contender -> IntStream.range(0, rounds)
                                    .mapToObj(round -> contender.get(round) / roundMeans.get(round))
                                    .toList())
                            .toList());
            double freedom = within.freedom - (rounds - 1);
            return new Term(times, baseline, within.logVariance * within.freedom / freedom, freedom);
        }

        /** The same runs stand on both sides, so their noise makes no difference between them. */
        static Term shared(List<Double> times) {
            return new Term(times, times, 0, 1);
        }
    }

    /**
     * By the delta method, a query adds to the variance of a total's logarithm by the square of its share of that
     * total. The interval is Student's, with Satterthwaite's degrees of freedom.
     */
    static Ratio of(List<Term> terms) {
        double total = terms.stream()
                .mapToDouble(term -> Samples.geometricMean(term.times()))
                .sum();
        double baseline = terms.stream()
                .mapToDouble(term -> Samples.geometricMean(term.baseline()))
                .sum();
        double variance = 0;
        double squaresOverFreedom = 0;
        for (Term term : terms) {
            double part = term.logVariance() * (weight(term.times(), total) + weight(term.baseline(), baseline));
            variance += part;
            squaresOverFreedom += part * part / term.freedom();
        }
        double margin = variance == 0
                ? 0
                : TDistribution.of(variance * variance / squaresOverFreedom).inverseCumulativeProbability(0.975)
                        * Math.sqrt(variance);
        double difference = Math.log(total / baseline);
        return new Ratio(rounded(difference), rounded(difference - margin), rounded(difference + margin));
    }

    private static double weight(List<Double> times, double total) {
        return Math.pow(Samples.geometricMean(times) / total, 2) / times.size();
    }

    private static double rounded(double logarithm) {
        return Units.significant(Math.exp(logarithm));
    }
}
