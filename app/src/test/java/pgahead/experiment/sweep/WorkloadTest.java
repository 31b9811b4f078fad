package pgahead.experiment.sweep;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.measure.BlockPattern;

class WorkloadTest {
    @ParameterizedTest
    @CsvSource({"RANDOM, 1", "RANDOM_8, 8", "RANDOM_32, 32"})
    void choosesTheFractionInWholeRunsFromAllOverTheFile(BlockPattern pattern, int runBlocks) {
        int[] blocks = Workload.of(pattern, 0.25, 12_800, 0, 0).toArray();
        assertThat(blocks).hasSize(3200).isSorted().doesNotHaveDuplicates();
        assertThat(Arrays.stream(blocks).map(block -> block / runBlocks).distinct())
                .hasSize(3200 / runBlocks);
        assertThat(blocks[1600]).isBetween(5000, 7800);
    }

    @Test
    void alternatesThroughAtMostTheWholeFile() {
        assertThat(Workload.of(BlockPattern.ALTERNATING, 0.3, 10, 0, 0).toArray())
                .containsExactly(0, 2, 4);
        assertThat(Workload.of(BlockPattern.ALTERNATING, 0.75, 10, 0, 0).toArray())
                .containsExactly(0, 2, 4, 6, 8);
        assertThat(Workload.of(BlockPattern.SEQUENTIAL, 0.3, 10, 0, 0).toArray())
                .containsExactly(0, 1, 2);
    }

    @Test
    void anIndexRepeatsAndHasItsSharesHeldAndCached() {
        Workload index = Workload.of(BlockPattern.INDEX, 0.1, 100_000, 0.8, 0.5);
        int[] blocks = index.toArray();
        assertThat(Arrays.stream(blocks).distinct().count()).isBetween(8000L, 9000L);
        assertThat(IntStream.range(0, blocks.length).filter(index.isHeld()).count())
                .isEqualTo(8000);
        assertThat(index.cachedAtStart().cardinality()).isBetween(900, 1100);
        assertThat(index.coldBlocks()).isBetween(900, 1100);
    }
}
