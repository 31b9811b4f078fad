package pgahead.tune.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.tune.profile.DepthPoint;

class ContentionTest {
    private static final Contention QUIET = new Contention(20, 0, 0);

    @ParameterizedTest
    @CsvSource({"80, 32, 0", "800, 16, 0", "800, 16, 4", "800, 3, 0", "6000, 1, 0", "8000, 64, 0", "200, 8, 2"})
    void aDiskWithRoomIsMeasuredHoweverSlow(double readUs, int channels, int others) {
        List<DepthPoint> curve = curve(readUs, channels, others);
        Contention seen = new Contention(20, others, 0);
        assertThat(seen.spoilsPage(curve, readUs)).isEmpty();
        assertThat(seen.spoilsCurve(curve, readUs)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"800, 3, 24", "800, 16, 128", "800, 16, 16", "6000, 1, 1", "80, 8, 12"})
    void aQueueIsNotTakenForTheDiskWhetherSessionsOrTheDeviceShowIt(double readUs, int channels, int others) {
        List<DepthPoint> curve = curve(readUs, channels, others);
        double queuedUs = curve.getFirst().p50Us();
        assertThat(Stream.of(new Contention(20, others, 0), new Contention(20, 0, 1e6 / readUs * channels)))
                .allSatisfy(seen -> assertThat(seen.spoilsPage(curve, queuedUs).orElseThrow())
                        .contains("not measured", "queue"));
    }

    @Test
    void besideOtherReadsOneAtATimeCannotShowRoom() {
        List<DepthPoint> single = curve(800, 16, 4).subList(0, 1);
        assertThat(new Contention(20, 4, 0).spoilsPage(single, 800)).isPresent();
        assertThat(QUIET.spoilsPage(single, 800)).isEmpty();
    }

    @Test
    void busyProcessorsSpoilTheCurveFirstAndThenThePage() {
        List<DepthPoint> curve = curve(900, 16, 0);
        assertThat(new Contention(150, 0, 0).spoilsPage(curve, 900)).isEmpty();
        assertThat(new Contention(150, 0, 0).spoilsCurve(curve, 900).orElseThrow())
                .contains("not measured", "processors");
        assertThat(new Contention(500, 0, 0).spoilsPage(curve, 900).orElseThrow())
                .contains("not measured", "processors");
    }

    @ParameterizedTest
    @CsvSource({"2, 22, 900", "2, 22, 90000", "8, 1300, 900"})
    void aRateThatNoDiskGivesIsNotMeasured(int depth, double iops, double medianUs) {
        List<DepthPoint> curve =
                List.of(new DepthPoint(1, 1200, 0, 0, 0, 0), new DepthPoint(depth, iops, 0, medianUs, 0, 0));
        assertThat(QUIET.spoilsCurve(curve, 830).orElseThrow()).contains("not measured", "stalled");
    }

    /** Our share of a disk that serves so many reads at once, beside others who keep so many under way. */
    private static List<DepthPoint> curve(double readUs, int channels, int others) {
        return Stream.of(1, 2, 4, 8, 16, 32)
                .map(depth -> {
                    double us = readUs * Math.max(1, (double) (depth + others) / channels);
                    return new DepthPoint(depth, 1e6 * depth / us, 0, us, us, us);
                })
                .toList();
    }
}
