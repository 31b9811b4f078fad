package pgahead.watch.disk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** On seeded disks whose latency wanders, under a server that keeps about so many reads under way. */
class DiskJudgeTest {
    private static final int SLICES = 60;
    private static final double SLICE_SECONDS = 0.45;

    /** {@code swing} is by how much the load's reads at once vary, and {@code noise} by how much the latency does. */
    private static DiskTally tally(
            int seed, double depth, double swing, double latencyMs, double noise, double capPerS, double readBytes) {
        Random random = new Random(seed);
        DiskTally tally = new DiskTally();
        for (int slice = 0; slice < SLICES; slice++) {
            double atOnce = depth * Math.exp(swing * random.nextGaussian());
            double seconds = SLICE_SECONDS * random.nextDouble(0.9, 1.1);
            double reads = Math.floor(random.nextDouble()
                    + seconds * Math.min(capPerS, 1e3 * atOnce / latencyMs / Math.exp(noise * random.nextGaussian())));
            tally.add(new Slice(seconds, reads, reads * readBytes, atOnce * seconds, 0, 0));
        }
        return tally;
    }

    @ParameterizedTest
    @CsvSource({
        "three workers on a fast volume, 2.8, 0.01, 0.8, 0.02, 16000, 8192, HAS_ROOM",
        "three workers at the cap, 2.8, 0.01, 0.8, 0.02, 3000, 8192, AT_LIMIT",
        "twelve clients at the cap, 11, 0.03, 0.8, 0.1, 3000, 8192, AT_LIMIT",
        "a scan at the bandwidth, 2.8, 0.01, 1.2, 0.05, 950, 131072, AT_LIMIT",
        "a lone reader, 0.9, 0.02, 0.8, 0.05, 3000, 8192, HAS_ROOM",
        "a load that comes and goes, 12, 0.4, 4, 0.02, 100000, 8192, HAS_ROOM",
        "a slow disk under a steady load, 12, 0.002, 4, 0.05, 100000, 8192, UNDETERMINED"
    })
    void tellsALimitByTheDevicesCounters(
            String name,
            double depth,
            double swing,
            double latencyMs,
            double noise,
            double capPerS,
            double readBytes,
            DiskState state) {
        for (int seed = 0; seed < 20; seed++) {
            DiskVerdict verdict = new DiskJudge(Optional.empty(), 1)
                    .byCounters(
                            tally(seed, depth, swing, latencyMs, noise, capPerS, readBytes), "sda", Optional.empty());

            assertThat(verdict.state()).as("%s, seed %d", name, seed).isEqualTo(state);
            if (state == DiskState.AT_LIMIT) {
                assertThat(verdict.limit().orElseThrow().usedShare(capPerS, capPerS * readBytes / 1e6))
                        .isCloseTo(1, within(0.01));
            }
        }
    }

    @Test
    void aDiskThatIsOnlyVerySteadyIsNotAtALimit() {
        for (int seed = 0; seed < 20; seed++) {
            assertThat(new DiskJudge(Optional.empty(), 1)
                            .byCounters(tally(seed, 3, 0.001, 2, 0.002, 1e5, 8192), "sda", Optional.empty())
                            .state())
                    .isNotEqualTo(DiskState.AT_LIMIT);
        }
    }

    @ParameterizedTest
    @CsvSource({"3600, AT_LIMIT, true", "16000, HAS_ROOM, true", "1000, HAS_ROOM, false"})
    void takesTheLimitThatIsPaidForUnlessTheDiskExceedsIt(double iops, DiskState state, boolean taken) {
        DiskVerdict verdict = new DiskJudge(paid(iops), 1)
                .byCounters(tally(1, 2.8, 0.01, 0.8, 0.02, 16_000, 8192), "sda", Optional.empty());

        assertThat(verdict.state()).isEqualTo(state);
        assertThat(verdict.limit().isPresent()).isEqualTo(taken);
    }

    @ParameterizedTest
    @CsvSource({"0.01, 0, UNDETERMINED", "0.4, 0, AT_LIMIT", "0.01, 3000, AT_LIMIT", "0.01, 16000, HAS_ROOM"})
    void throughSqlItTakesAChangingLoadOrTheLimit(double swing, double iops, DiskState state) {
        DiskTally tally = tally(1, 12, swing, 0.8, 0.02, 3000, 8192);

        assertThat(new DiskJudge(paid(iops), 1)
                        .throughSql(Optional.of(tally.total()), tally, 12)
                        .state())
                .isEqualTo(state);
    }

    @Test
    void throughSqlTheKernelsCacheIsNotTakenForTheDisk() {
        DiskTally tally = tally(1, 3, 0.01, 0.1, 0.02, 1e5, 8192);

        assertThat(new DiskJudge(paid(3000), 1).throughSql(Optional.of(tally.total()), tally, 3))
                .extracting(DiskVerdict::load, DiskVerdict::state)
                .containsExactly(Optional.empty(), DiskState.UNDETERMINED);
    }

    @ParameterizedTest
    @CsvSource({"3700, AT_LIMIT, SEEN", "14000, HAS_ROOM, BURST"})
    void aBurstTellsADiskNearItsLimitFromOneFarBelowIt(double burstIops, DiskState state, DiskLimit.Source source) {
        DiskVerdict verdict = new DiskJudge(Optional.empty(), 1)
                .byCounters(tally(1, 2.8, 0.01, 0.8, 0.02, 16_000, 8192), "sda", Optional.of(burstIops));

        assertThat(verdict.state()).isEqualTo(state);
        assertThat(verdict.limit()).contains(new DiskLimit(Optional.of(burstIops), Optional.empty(), source));
    }

    @ParameterizedTest
    @CsvSource({"1200, 1, 8192, 24", "15000, 12, 8192, 64", "150, 1, 8192, 0", "3000, 40, 8192, 0", "1000, 2, 131072, 0"
    })
    void aBurstTakesLittleOfTheDisksTimeOrIsNotMade(double readsPerS, double readsAtOnce, double readBytes, int reads) {
        assertThat(Bursts.readsAfter(new Slice(1, readsPerS, readsPerS * readBytes, readsAtOnce, 0, 0)))
                .isEqualTo(reads);
    }

    @ParameterizedTest
    @CsvSource({"12, true", "2, false"})
    void uncountedReadsMayQueueIfSoManyWouldAtTheLimit(double readsAtOnce, boolean mayQueue) {
        assertThat(new DiskJudge(paid(3000), 1)
                        .throughSql(Optional.empty(), new DiskTally(), readsAtOnce)
                        .mayQueue(readsAtOnce))
                .isEqualTo(mayQueue);
    }

    @Test
    void aRateThatIsOnlyRoughlyFlatDoesNotOverruleTheLimitThatIsPaidFor() {
        DiskTally tally = new DiskTally();
        for (int slice = 0; slice < 12; slice++) {
            double reads = 3000 + 30 * (slice * 5 % 12);
            tally.add(new Slice(1, reads, 8192 * reads, 4 + slice, 0, 0));
        }

        assertThat(new DiskJudge(Optional.empty(), 1)
                        .byCounters(tally, "sda", Optional.empty())
                        .state())
                .isEqualTo(DiskState.AT_LIMIT);
        assertThat(new DiskJudge(paid(16_000), 1)
                        .byCounters(tally, "sda", Optional.empty())
                        .state())
                .isEqualTo(DiskState.HAS_ROOM);
    }

    private static Optional<DiskLimit> paid(double iops) {
        return Optional.of(iops)
                .filter(_ -> iops > 0)
                .map(_ -> new DiskLimit(Optional.of(iops), Optional.empty(), DiskLimit.Source.GIVEN));
    }
}
