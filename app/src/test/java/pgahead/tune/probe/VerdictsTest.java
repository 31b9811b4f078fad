package pgahead.tune.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.measure.ColdProof;
import pgahead.measure.FreeSpace;
import pgahead.measure.Shuffle;
import pgahead.util.Units;

/** The probe's verdicts, on figures that a real disk cannot be made to give on demand. */
class VerdictsTest {
    @Test
    void noticesBurstCreditsRunningOut() {
        assertThat(Disturbances.drift("IOPS", List.of(3000.0, 2900.0, 1000.0, 3100.0, 2950.0, 3000.0)))
                .isEmpty();
        assertThat(Disturbances.drift("IOPS", List.of(3000.0, 3000.0, 3000.0, 2000.0, 2000.0, 2000.0)))
                .hasValueSatisfying(found -> assertThat(found.fatal()).isFalse());
        Disturbances.Finding collapse = Disturbances.drift("IOPS", List.of(3000.0, 3000.0, 3000.0, 300.0, 300.0, 300.0))
                .orElseThrow();
        assertThat(collapse.fatal()).isTrue();
        assertThat(collapse.warning()).contains("from 3,000 to 300", "burst credits");
    }

    @Test
    void weighsOtherLoadAgainstWhatTheDiskCanDo() {
        assertThat(Disturbances.otherLoad(100, 1, 100_000, 2000)).isEmpty();
        assertThat(Disturbances.otherLoad(100, 1, 350, 180).orElseThrow().fatal())
                .isFalse();
        assertThat(Disturbances.otherLoad(100, 150, 350, 90).orElseThrow().fatal())
                .isTrue();
    }

    @Test
    void readAheadInOneTrialDoesNotHideCacheHitsInAnother() {
        ColdProof proof = new ColdProof();
        proof.addTrial(1000, 50_000);
        assertThat(proof.whyUntrusted()).isEmpty();
        proof.addTrial(1000, 0);
        assertThat(proof.whyUntrusted()).get().asString().contains("Only 50%");

        ColdProof resident = new ColdProof();
        resident.addResidency(0.3);
        assertThat(resident.whyUntrusted()).get().asString().contains("30%", "page cache");
    }

    @Test
    void leavesATenthOrTwoGigabytesFree() {
        assertThat(FreeSpace.of(Path.of("/d"), 10 * Units.GB, 3 * Units.GB).roomBytes())
                .isEqualTo(2 * Units.GB);
        FreeSpace large = FreeSpace.of(Path.of("/d"), 1000 * Units.GB, 3 * Units.GB);
        large.require(Units.GB);
        assertThatThrownBy(() -> large.require(Units.GB + 1)).hasMessageContaining("not enough free space in /d");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 1000, 1024, 1025})
    void aShuffleVisitsEverythingOnce(int size) {
        assertThat(LongStream.generate(new Shuffle(size, -7)::next)
                        .limit(size)
                        .sorted()
                        .toArray())
                .isEqualTo(LongStream.range(0, size).toArray());
    }
}
