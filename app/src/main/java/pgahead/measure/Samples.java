package pgahead.measure;

import com.google.common.math.Stats;
import com.google.common.primitives.Doubles;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.apache.commons.statistics.descriptive.Quantile;

/** One quantity, measured once a round. */
public final class Samples {
    private static final Quantile QUANTILE = Quantile.withDefaults().with(Quantile.EstimationMethod.HF7);

    private final List<Double> values = new ArrayList<>();

    public void add(double value) {
        values.add(value);
    }

    public int count() {
        return values.size();
    }

    /** In the order measured. */
    public List<Double> values() {
        return List.copyOf(values);
    }

    public double median() {
        return quantile(0.5);
    }

    public double mean() {
        return Stats.meanOf(values);
    }

    /** The distance between the quartiles, as a share of the median. */
    public double spread() {
        return (quantile(0.75) - quantile(0.25)) / median();
    }

    public double quantile(double share) {
        return QUANTILE.evaluate(Doubles.toArray(values), share);
    }

    public static Samples of(List<Double> values) {
        return of(values, Double::doubleValue);
    }

    public static <T> Samples of(List<T> items, ToDoubleFunction<T> figure) {
        Samples samples = new Samples();
        items.forEach(item -> samples.add(figure.applyAsDouble(item)));
        return samples;
    }

    public static double geometricMean(List<Double> values) {
        return Math.exp(values.stream().mapToDouble(Math::log).average().orElseThrow());
    }
}
