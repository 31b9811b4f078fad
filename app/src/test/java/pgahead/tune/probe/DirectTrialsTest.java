package pgahead.tune.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.host.CpuTime;
import pgahead.host.Volume;
import pgahead.measure.Pace;
import pgahead.measure.Rounds;
import pgahead.measure.Samples;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.engine.Policy;
import pgahead.testkit.SimulatedDisk;
import pgahead.testkit.SimulatedDisk.Model;
import pgahead.tune.profile.ConditionsBuilder;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.LoadLimit;
import pgahead.util.Progress;

/** The probe must recover disks whose figures are known. */
class DirectTrialsTest implements Progress {
    private static final int SEEDS = 4;
    private static final long BLOCKS = 131_072;
    private static final Duration TIME = Duration.ofSeconds(30);
    private static final Model CLOUD = new Model(700, 64, 3000, 125, 0.1);
    private static final Model FOUR_CHANNELS = new Model(1000, 4, 0, 500, 0.1);

    private final List<String> notes = new ArrayList<>();
    private long bytesRead;

    @ParameterizedTest
    @CsvSource({"3000, 1, false", "3000, 1, true", "3000, 5, false", "3000, 5, true", "800, 2, false", "800, 2, true"})
    void findsWhatAVolumeWithCreditSustains(double iops, double creditSeconds, boolean gentle) throws IOException {
        for (int seed = 0; seed < SEEDS; seed++) {
            Probe.Outcome outcome = probe(
                    disk(new Model(700, 64, iops, 125, 0.1), seed).withIopsCredit(creditSeconds),
                    gentle,
                    LoadLimit.UNLIMITED);
            StorageProfile profile = outcome.profile();
            assertThat(profile.peakIops()).isCloseTo(iops, withinPercentage(5));
            assertThat(profile.burstIops().orElseThrow()).isBetween(10_000.0, 16_000.0);
            assertThat(profile.saturatingDepth()).isEqualTo(iops == 800 ? 1 : 4);
            assertThat(profile.burstMbPerS()).isEmpty();
            assertThat(profile.disturbance().orElseThrow().drift()).isLessThan(1.1);
            assertThat(outcome.warnings()).singleElement().asString().contains("saves up credit");
        }
        assertThat(notes).hasSize(gentle ? SEEDS : 0);
    }

    @Test
    void findsCreditForBytes() throws IOException {
        for (int seed = 0; seed < SEEDS; seed++) {
            StorageProfile profile = probe(disk(FOUR_CHANNELS, seed).withByteCredit(100, 1), true, LoadLimit.UNLIMITED)
                    .profile();
            assertThat(profile.peakMbPerS()).isCloseTo(100, withinPercentage(5));
            assertThat(profile.burstMbPerS().orElseThrow()).isCloseTo(500, withinPercentage(15));
            assertThat(profile.burstIops()).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({"1000, 4, 0, 1066, 3750, 4", "100, 1, 6000, 6120, 163, 1"})
    void recoversLatencyPeakAndKnee(double latencyUs, int channels, double seekUs, double pageUs, double iops, int knee)
            throws IOException {
        for (int seed = 0; seed < SEEDS; seed++) {
            Probe.Outcome outcome = probe(
                    disk(new Model(latencyUs, channels, 0, 500, 0.1), seed).withSeeks(seekUs),
                    false,
                    LoadLimit.UNLIMITED);
            assertThat(outcome.profile().randomReadUs()).isCloseTo(pageUs, withinPercentage(3));
            assertThat(outcome.profile().peakIops()).isCloseTo(iops, withinPercentage(5));
            assertThat(outcome.profile().saturatingDepth()).isEqualTo(knee);
            assertThat(outcome.warnings()).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({"2, 20", "4, 100", "3, 500", "3, 2000"})
    void takesNoNoiseForCredit(double worstSlowdown, long spellMillis) throws IOException {
        for (int seed = 0; seed < 4 * SEEDS; seed++) {
            StorageProfile profile = probe(
                            disk(FOUR_CHANNELS, seed).withNoise(worstSlowdown, spellMillis * 1_000_000),
                            seed % 2 == 0,
                            LoadLimit.UNLIMITED)
                    .profile();
            assertThat(profile.burstIops()).as("seed %d", seed).isEmpty();
            assertThat(profile.burstMbPerS()).as("seed %d", seed).isEmpty();
        }
    }

    @Test
    void reportsADiskThatSlowsAsDriftAndNotAsCredit() throws IOException {
        Probe.Outcome outcome =
                probe(disk(FOUR_CHANNELS, 1).withSlowdown(nanos -> nanos < 4e9 ? 1 : 3), false, LoadLimit.UNLIMITED);
        assertThat(outcome.profile().disturbance().orElseThrow().drift()).isCloseTo(3, withinPercentage(10));
        assertThat(outcome.profile().burstIops()).isEmpty();
        assertThat(outcome.profile().trusted()).isFalse();
        assertThat(outcome.warnings()).anyMatch(warning -> warning.contains("drifted"));
    }

    @Test
    void keepsWithinACapAndCallsThePeakALowerBound() throws IOException {
        SimulatedDisk disk = disk(CLOUD, 1).withIopsCredit(1);
        StorageProfile profile =
                probe(disk, false, new LoadLimit(LoadLimit.NONE, 4_000_000)).profile();
        assertThat(bytesRead / (disk.nanos() / 1e9)).isLessThan(4_040_000);
        assertThat(profile.lowerBound()).isTrue();
        assertThat(profile.burstIops()).isEmpty();
    }

    @Test
    void aCapBetweenSustainedAndBurstGivesNoLowerBound() throws IOException {
        for (int seed = 0; seed < SEEDS; seed++) {
            StorageProfile profile = probe(
                            disk(CLOUD, seed).withIopsCredit(1), false, new LoadLimit(6000, LoadLimit.NONE))
                    .profile();
            assertThat(profile.peakIops()).isCloseTo(3000, withinPercentage(5));
            assertThat(profile.lowerBound()).isFalse();
        }
    }

    @Override
    public void update(String activity, double shareDone) {}

    @Override
    public void note(String message) {
        notes.add(message);
    }

    private static SimulatedDisk disk(Model model, long seed) {
        return new SimulatedDisk(model, BLOCKS, seed).withMemory(1024);
    }

    private Probe.Outcome probe(SimulatedDisk simulated, boolean gentle, LoadLimit limit) throws IOException {
        Disk disk = new Simulated(simulated
                .withRateLimit(limit.maxIops(), limit.maxBytesPerSecond())
                .withDirectReads());
        Rounds rounds = new Rounds(simulated);
        DirectTrials trials =
                new DirectTrials(disk, new RandomReads(disk, 1), new Pace(limit, gentle, simulated), rounds, TIME);
        rounds.run(Duration.ofSeconds(8).toNanos(), 20_000_000, trials::sampleOtherLoad, () -> {});
        trials.measureSustained(this);
        Samples pageUs = Samples.of(List.of(1.0));
        return trials.outcome(
                true,
                18,
                new DirectTrials.Buffered(pageUs, pageUs, List.of(), List.of()),
                ConditionsBuilder.builder()
                        .seconds(30)
                        .rounds(rounds.roundsDone())
                        .build());
    }

    private final class Simulated implements Disk {
        private final SimulatedDisk disk;

        Simulated(SimulatedDisk disk) {
            this.disk = disk;
        }

        @Override
        public long blocks() {
            return BLOCKS;
        }

        @Override
        public boolean isDirect() {
            return true;
        }

        @Override
        public Transfer read(BlockSource source, Policy policy) throws IOException {
            try (ReadStream stream =
                    disk.stream(source, policy, policy.maxDepth() == 0 ? ReadMethod.PREAD : ReadMethod.IO_URING)) {
                while (stream.next()) {
                    // Only the reads matter.
                }
                bytesRead += stream.statistics().bytes();
                return new Transfer(
                        stream.statistics().bytes(), stream.statistics().throttled());
            }
        }

        @Override
        public Optional<Volume.Activity> activity() {
            return Optional.empty();
        }

        @Override
        public Optional<Volume.Activity> readActivity() {
            return Optional.empty();
        }

        @Override
        public Optional<CpuTime> cpuTime() {
            return Optional.empty();
        }
    }
}
