package pgahead.measure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DifferenceTest {
    private static final int TRIALS = 3000;

    private final Random random = new Random(4);

    @ParameterizedTest
    @ValueSource(ints = {1, 8})
    void claimsADifferenceInOneResultOfFiftyHoweverManyItCompares(int comparisons) {
        long claims = IntStream.range(0, TRIALS)
                .filter(_ -> IntStream.range(0, comparisons)
                        .anyMatch(_ -> Difference.ofPairs(runs(4, 1), runs(4, 1))
                                .among(comparisons)
                                .differs()))
                .count();
        assertThat(claims).isBetween(35L, 85L);
    }

    @Test
    void allowingForDriftNeverMakesAClaimEasier() {
        for (int trial = 0; trial < 200; trial++) {
            Difference measured = Difference.ofPairs(runs(2, 1), runs(2, 1));
            assertThat(measured.withDrift(0.03).among(1).low())
                    .isLessThanOrEqualTo(measured.among(1).low());
        }
    }

    @Test
    void pairsCancelWhatARoundHasInCommon() {
        List<Double> load = List.of(1.0, 3.0, 1.5, 5.0, 2.0, 1.0);
        List<Double> before = load.stream().map(factor -> factor * noise(0.03)).toList();
        List<Double> after =
                load.stream().map(factor -> factor * noise(0.03) / 2).toList();
        assertThat(Difference.ofPairs(after, before).among(10).faster()).isTrue();
    }

    @Test
    void noNumberOfRunsShowsAChangeAsSmallAsTheDrift() {
        Difference measured = Difference.ofSummary(0.85, 0.2, 100_000).over(Difference.ofSummary(1, 0.2, 100_000));
        assertThat(measured.among(1).faster()).isTrue();
        assertThat(measured.withDrift(0.1).among(1).differs()).isFalse();
    }

    @Test
    void aTotalDiffersJustWhereItsOnlyChangedPartDoes() {
        for (int trial = 0; trial < 200; trial++) {
            Difference part = Difference.ofPairs(runs(4, 0.4), runs(4, 1));
            Difference total =
                    Difference.ofTotal(List.of(new Difference.Part(1, part), new Difference.Part(9, Difference.NONE)));
            assertThat(total.ratio()).isCloseTo((9 + part.ratio()) / 10, within(1e-9));
            assertThat(total.among(1).faster()).isEqualTo(part.among(1).faster());
        }
    }

    private List<Double> runs(int count, double mean) {
        return Stream.generate(() -> mean * noise(0.2)).limit(count).toList();
    }

    private double noise(double spread) {
        return Math.exp(spread * random.nextGaussian());
    }
}
