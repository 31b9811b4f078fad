package pgahead.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.host.Host;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.ServerIdentity;
import pgahead.postgres.live.Wait;
import pgahead.tune.advice.Profiles;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Units;

/** On made-up looks, for what a test cannot make a real disk do. */
class DiagnosisTest {
    private static final double LOOK_SECONDS = 0.1;
    private static final int LOOKS = 100;

    /** It makes 16 reads at once, each in 800 µs. */
    private static final Optional<StorageProfile> DISK = Optional.of(Profiles.disk(800, 16, 16));

    private final Observation seen = new Observation();

    @Test
    void aDiskIsAtItsLimitOnlyByAProfileAndUnderEnoughReads() {
        repeat(look(16, Wait.OWN_READ));
        assertThat(causes(result(DISK))).containsExactly(Cause.DISK_LIMIT);
        assertThat(causes(result(Optional.empty()))).containsExactly(Cause.SINGLE_READS);

        Observation few = new Observation();
        IntStream.range(0, LOOKS).forEach(_ -> few.add(look(4, Wait.OWN_READ)));
        assertThat(causes(resultOf(few, DISK))).containsExactly(Cause.SINGLE_READS);
    }

    @Test
    void readsFromTheKernelsCacheAreNoFinding() {
        repeat(look(1, Wait.OWN_READ));
        repeat(look(1, Wait.CPU));
        seen.add(new Counters(2_500_000, OptionalDouble.empty(), Map.of(), Map.of()));

        WatchResult result = result(Optional.empty());
        assertThat(result.readWaitShare()).isEqualTo(0.5);
        assertThat(result.findings()).isEmpty();
        assertThat(result.answer()).startsWith("The disk is not the problem");
    }

    /** Sixteen requests circle through three workers that take 800 µs each, so each waits for thirteen others' thirds. */
    @Test
    void findsTheWaitForAWorkerByLittlesLaw() {
        Random random = new Random(1);
        double cycleSeconds = 16 * 800e-6 / 3;
        double now = 0;
        for (int look = 0; look < LOOKS; look++) {
            double pause = LOOK_SECONDS * random.nextDouble(0.5, 1.5);
            now += pause;
            double cycles = now / cycleSeconds;
            seen.add(new Look(
                    pause,
                    List.of(backend(1, Wait.ASYNCHRONOUS_READ, "")),
                    Collections.nCopies(3, backend(9, Wait.OWN_READ, "")),
                    Optional.empty(),
                    IntStream.range(0, 16)
                            .mapToObj(handle -> new Look.Read(
                                    1, handle, (long) (cycles + handle / 16.0), false, 8192, Optional.of("5/16384")))
                            .toList()));
        }

        WatchResult result = result(Optional.empty());
        assertThat(result.workers().orElseThrow().queueWaitUs()).isCloseTo(13 * 800.0 / 3, withinPercentage(3));
        assertThat(causes(result)).containsExactly(Cause.IO_WORKERS);
    }

    @ParameterizedTest
    @CsvSource({
        "OWN_READ, DataFileRead, REPLAY_READS",
        "CPU, '', REPLAY_CPU",
        "SLEEP, RecoveryApplyDelay, REPLAY_PAUSED"
    })
    void namesWhatALaggingReplayDoes(Wait doing, String event, Cause cause) {
        seen.replay.add(new ReplayTally.Position(0, Units.GB, Optional.of(Units.GB), false));
        repeat(new Look(LOOK_SECONDS, List.of(), List.of(), Optional.of(backend(1, doing, event)), List.of()));

        assertThat(causes(result(Optional.empty()))).containsExactly(cause);
        assertThat(result(Optional.empty()).answer()).contains("1.0 GB of WAL");
    }

    @Test
    void comparesQueryByQueryUnlessTheLoadOrTheCacheDiffered() {
        WatchResult before = loaded(4, 400, 100, 0.9);

        BeforeAfter helped = BeforeAfter.of(before, loaded(4, 2000, 20, 0.9));
        assertThat(helped.doubts()).isEmpty();
        assertThat(helped.changes()).singleElement().matches(change -> change.differs() && change.ratio() == 0.2);
        assertThat(BeforeAfter.of(before, loaded(4, 390, 103, 0.9))
                        .changes()
                        .getFirst()
                        .differs())
                .isFalse();
        assertThat(BeforeAfter.of(before, loaded(1, 200, 50, 0.9)).doubts())
                .singleElement()
                .asString()
                .contains("fewer queries");
        assertThat(BeforeAfter.of(before, loaded(4, 2000, 20, 0.2)).doubts())
                .singleElement()
                .asString()
                .contains("kernel's cache");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "SELECT * FROM t ORDER BY k LIMIT 3000 | 3000 | true",
                "SELECT * FROM t ORDER BY k LIMIT 20 | 20 | false",
                "SELECT sum(n) FROM t WHERE k = 1 | 1000 | true",
                "SELECT * FROM t WHERE k = 1 | 3 | false",
                "SELECT * FROM t JOIN u USING (k) | 3000 | false"
            })
    void recommendsIndexFollowOnlyForLongScans(String sql, int blocksPerRun, boolean recommended) {
        repeat(new Look(
                LOOK_SECONDS,
                List.of(new Look.Backend(1, Wait.OWN_READ, "", "", Optional.of("7"), sql, 5, 10, "", 5)),
                List.of(),
                Optional.empty(),
                List.of(new Look.Read(1, 1, 1, true, 8192, Optional.of("5/16384")))));
        seen.add(new Counters(
                10_000,
                OptionalDouble.empty(),
                Map.of(),
                Map.of("7", new Counters.Statement(10, 100, 1000, 10.0 * blocksPerRun))));
        assertThat(result(Optional.empty())
                        .queries()
                        .getFirst()
                        .remedy()
                        .orElseThrow()
                        .contains("index follow"))
                .isEqualTo(recommended);
    }

    @Test
    void keepsTheHeaviestOfEndlessQueries() {
        for (int number = 0; number < 10_000; number++) {
            seen.add(new Look(
                    LOOK_SECONDS,
                    List.of(
                            backend(1, Wait.CPU, ""),
                            new Look.Backend(
                                    2, Wait.CPU, "", "", Optional.empty(), "SELECT FROM t" + number, 5, 10, "", 1)),
                    List.of(),
                    Optional.empty(),
                    List.of()));
        }
        assertThat(seen.queries()).hasSizeLessThan(2100);
        assertThat(result(Optional.empty()).queries().getFirst().timeShare()).isEqualTo(0.5);
    }

    private static WatchResult loaded(int sessions, int calls, double meanMs, double diskShare) {
        Observation load = new Observation();
        IntStream.range(0, LOOKS).forEach(_ -> load.add(look(sessions, Wait.OWN_READ)));
        load.add(new Counters(
                100.0 * calls,
                OptionalDouble.of(diskShare * 100 * calls),
                Map.of(),
                Map.of(
                        "7",
                        new Counters.Statement(calls, calls * meanMs, 1.25 * calls * meanMs * meanMs, 100.0 * calls))));
        return resultOf(load, Optional.empty());
    }

    private void repeat(Look look) {
        IntStream.range(0, LOOKS).forEach(_ -> seen.add(look));
    }

    private static Look look(int sessions, Wait doing) {
        return new Look(
                LOOK_SECONDS,
                IntStream.range(0, sessions)
                        .mapToObj(pid -> backend(pid, doing, ""))
                        .toList(),
                List.of(),
                Optional.empty(),
                List.of());
    }

    private static Look.Backend backend(long pid, Wait doing, String event) {
        return new Look.Backend(pid, doing, "", event, Optional.of("7"), "SELECT * FROM t WHERE k = 1", 5, 10, "", 10);
    }

    private WatchResult result(Optional<StorageProfile> disk) {
        return resultOf(seen, disk);
    }

    private static WatchResult resultOf(Observation observation, Optional<StorageProfile> disk) {
        Map<String, String> settings = Map.of(
                "effective_io_concurrency", "16", "io_method", "worker", "random_page_cost", "4", "seq_page_cost", "1");
        return Diagnosis.of(
                observation,
                new Surroundings(
                        new ServerIdentity("local", 5432, "1", "/data"),
                        18,
                        settings,
                        settings,
                        5,
                        Map.of(5L, "app"),
                        Map.of(),
                        Map.of(),
                        disk,
                        true),
                Host.withoutDisk(),
                List.of());
    }

    private static List<Cause> causes(WatchResult result) {
        return result.findings().stream().map(WatchResult.Finding::cause).toList();
    }
}
