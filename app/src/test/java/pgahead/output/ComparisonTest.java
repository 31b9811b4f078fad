package pgahead.output;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.measure.Samples;
import pgahead.output.SavedResults.Subject;
import pgahead.output.text.Text;
import pgahead.result.CommandResult;
import pgahead.tune.Measurement;
import pgahead.tune.TuneResult;
import pgahead.tune.advice.Profiles;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.StorageProfileBuilder;

class ComparisonTest {
    private static final StorageProfile SLOW = Profiles.disk(850, 40, 4);
    private static final StorageProfile FAST = Profiles.disk(100, 10, 6);
    private static final TuneResult ANY = resultOf(SLOW);

    private record Timed(CommandResult result, List<Figure> figures) implements ReportSection {
        @Override
        public List<Part> verdict() {
            return List.of();
        }

        @Override
        public List<Part> evidence() {
            return List.of();
        }

        @Override
        public String nextStep() {
            return "";
        }

        @Override
        public String method() {
            return "";
        }
    }

    @Test
    void namesTheFasterDiskWhateverItsHostsCachedPage() {
        StorageProfile fast =
                StorageProfileBuilder.builder(FAST).cachedReadUs(9).build();
        assertThat(compare(SLOW, fast)).startsWith("“b” is better than “a”.").doesNotContain("Cached page");
        assertThat(compare(fast, SLOW)).startsWith("“a” is better than “b”,");
    }

    @Test
    void aPeakThatIsOnlyALowerBoundIsNotCompared() {
        StorageProfile capped = StorageProfileBuilder.builder(SLOW)
                .lowerBound(true)
                .peakIops(200)
                .peakMbPerS(8)
                .build();
        assertThat(compare(SLOW, capped)).contains("none of 2 figures differs").doesNotContain("Peak");
    }

    @Test
    void anUntrustedResultGetsNoMarks() {
        assertThat(compare(
                        SLOW, StorageProfileBuilder.builder(FAST).trusted(false).build()))
                .contains("is not known", "not compared")
                .doesNotContain("✓", "faster");
    }

    /** Each run has a load of its own, which all of its rounds share. */
    @ParameterizedTest
    @ValueSource(ints = {4, 36})
    void seldomClaimsADifferenceWhereThereIsNoneAndFindsATrueDoubling(int figures) {
        Random random = new Random(figures);
        int falseClaims = 0;
        int found = 0;
        for (int trial = 0; trial < 100; trial++) {
            falseClaims +=
                    verdict(run(random, figures, 1), run(random, figures, 1)).contains("none of") ? 0 : 1;
            found += verdict(run(random, figures, 1), run(random, figures, 0.5)).startsWith("“b” is better") ? 1 : 0;
        }
        assertThat(falseClaims).isLessThanOrEqualTo(5);
        assertThat(found).isGreaterThanOrEqualTo(90);
    }

    private static ReportSection run(Random random, int figures, double time) {
        double load = Math.exp(0.08 * random.nextGaussian());
        return new Timed(
                ANY,
                IntStream.range(0, figures)
                        .mapToObj(index -> {
                            Samples rounds = Samples.of(
                                    Stream.generate(() -> time * load * Math.exp(0.15 * random.nextGaussian()))
                                            .limit(5)
                                            .toList());
                            return new ReportSection.Figure("f" + index, rounds.median(), rounds.spread(), 5, false);
                        })
                        .toList());
    }

    private static String verdict(ReportSection first, ReportSection second) {
        return Text.of(new Comparison(subjects(first, second)).verdict(), false).replace('\n', ' ');
    }

    private static String compare(StorageProfile first, StorageProfile second) {
        return Text.of(
                        new SavedResults(subjects(new TuneSection(resultOf(first)), new TuneSection(resultOf(second))))
                                .forTerminal(),
                        false)
                .replace('\n', ' ');
    }

    private static List<Subject> subjects(ReportSection first, ReportSection second) {
        return List.of(new Subject("a", first, Optional.empty()), new Subject("b", second, Optional.empty()));
    }

    private static TuneResult resultOf(StorageProfile disk) {
        return TuneResult.of(
                new Measurement(
                        Profiles.machine(1L << 34, Optional.empty()),
                        List.of(),
                        disk,
                        Optional.empty(),
                        Optional.empty()),
                ServerFacts.of(18).build(),
                Optional.empty());
    }
}
