package pgahead.prove;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.statistics.distribution.TDistribution;
import pgahead.measure.Samples;
import pgahead.util.Units;

/** One total time over another, with its 95% confidence interval. Below 1 is faster. */
public record Ratio(
        @JsonProperty("ratio") double ratio,
        @JsonProperty("low") double low,
        @JsonProperty("high") double high) {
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

    /** From here on, a slowdown is named even if the noise could explain it. */
    private static final double PERHAPS_SLOWER = 1.5;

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

    /** Whether the interval leaves out "no difference". */
    public boolean differs() {
        return low > 1 || high < 1;
    }

    public boolean faster() {
        return high < 1;
    }

    boolean mayBeMuchSlower() {
        return ratio > PERHAPS_SLOWER;
    }

    /** The verdict, the reasons and the tables all use these words, so that their figures agree. */
    public String inWords() {
        if (differs()) {
            return factor(ratio);
        }
        return mayBeMuchSlower() ? "perhaps " + factor(ratio) : "no different";
    }

    public String withInterval() {
        return differs()
                ? inWords() + " (" + Units.number(faster() ? 1 / high : low) + " to "
                        + Units.number(faster() ? 1 / low : high) + ")"
                : inWords();
    }

    /** With its interval, if it has one, even where that includes "no difference". */
    public String inFull() {
        return low == high
                ? factor(ratio)
                : differs() ? withInterval() : inWords() + " (" + factor(low) + " to " + factor(high) + ")";
    }

    /** One time over another, as "N× faster" or "N× slower". */
    public static String factor(double ratio) {
        String times = Units.number(Math.max(ratio, 1 / ratio));
        return times.equals(Units.number(1)) ? "as fast" : times + (ratio < 1 ? "× faster" : "× slower");
    }

    private static double weight(List<Double> times, double total) {
        return Math.pow(Samples.geometricMean(times) / total, 2) / times.size();
    }

    private static double rounded(double logarithm) {
        return Units.significant(Math.exp(logarithm));
    }
}
