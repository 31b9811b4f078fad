package pgahead.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static pgahead.watch.MadeUp.LOOK_SECONDS;
import static pgahead.watch.MadeUp.backend;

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
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.output.WatchSection;
import pgahead.output.text.Text;
import pgahead.postgres.live.Look;
import pgahead.tune.advice.Profiles;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Units;
import pgahead.watch.disk.DiskLimit;

/** On made-up looks, for what a test cannot make a real disk do. */
class DiagnosisTest {
    private static final int LOOKS = 100;
    private static final String READ = "IO:DataFileRead";
    private static final String CPU = "";

    /** It makes 16 reads at once, each in 800 µs. */
    private static final Optional<StorageProfile> DISK = Optional.of(Profiles.disk(800, 16, 16));

    private final Observation seen = new Observation();
    private final SurroundingsBuilder server = MadeUp.server("worker");

    @ParameterizedTest
    @CsvSource({"16, true, DISK_LIMIT", "16, false, SINGLE_READS", "4, true, SINGLE_READS"})
    void aDiskIsAtItsLimitOnlyByAProfileAndUnderEnoughReads(int sessions, boolean profiled, Cause cause) {
        server.disk(DISK.filter(_ -> profiled));
        repeat(look(sessions, READ));

        assertThat(causes()).containsExactly(cause);
    }

    @Test
    void readsFromTheKernelsCacheAreNoFinding() {
        repeat(look(1, READ));
        repeat(look(1, CPU));
        seen.add(MadeUp.counters(2_500_000, Map.of()));

        assertThat(result().readWaitShare()).isEqualTo(0.5);
        assertThat(result().findings()).isEmpty();
        assertThat(text()).startsWith("The disk is not the problem");
    }

    /** Sixteen requests circle through three workers that take 800 µs each, so each waits for thirteen others' thirds. */
    @Test
    void findsTheWaitForAWorkerByLittlesLaw() {
        server.paidLimit(Optional.of(new DiskLimit(Optional.of(16_000.0), Optional.empty(), DiskLimit.Source.GIVEN)));
        Random random = new Random(1);
        double cycleSeconds = 16 * 800e-6 / 3;
        double now = 0;
        for (int look = 0; look < LOOKS; look++) {
            double pause = LOOK_SECONDS * random.nextDouble(0.5, 1.5);
            now += pause;
            double cycles = now / cycleSeconds;
            seen.add(
                    new Look(
                            pause,
                            List.of(backend(1, "IO:AioIoCompletion").build()),
                            Collections.nCopies(3, backend(9, READ).build()),
                            Optional.empty(),
                            IntStream.range(0, 16)
                                    .mapToObj(handle -> new Look.Read(
                                            1,
                                            handle,
                                            (long) (cycles + handle / 16.0),
                                            false,
                                            8192,
                                            Optional.of(MadeUp.FILE),
                                            true))
                                    .toList(),
                            1),
                    server.build());
        }

        seen.add(MadeUp.counters(now * 3 / 800e-6, Map.of()));

        assertThat(result().workers().orElseThrow().queueWaitUs()).isCloseTo(13 * 800.0 / 3, withinPercentage(3));
        assertThat(result().findings())
                .containsExactly(
                        new WatchResult.Finding(Cause.IO_WORKERS, 1, List.of(SettingAtFault.of("io_workers", "3"))));
    }

    /** One session reads a page at a time, beside another with 32 reads in its ring. */
    @ParameterizedTest
    @CsvSource({"IO:AioIoUringExecution, true", "'', false", "Client:ClientWrite, false", "IO:DataFileRead, false"})
    void theReadsInARingAreAtTheDiskOnlyWhileTheirProcessWaitsForThem(String event, boolean atLimit) {
        server.settings(MadeUp.server("io_uring").settings()).disk(DISK);
        repeat(MadeUp.look(
                List.of(backend(1, READ).build(), backend(2, event).build()),
                IntStream.range(0, 32)
                        .mapToObj(handle -> MadeUp.read(2, handle, false))
                        .toList()));

        assertThat(causes().contains(Cause.DISK_LIMIT)).isEqualTo(atLimit);
    }

    @ParameterizedTest
    @CsvSource({
        "IO:DataFileRead, REPLAY_READS, data pages to be read",
        "IO:WalRead, REPLAY_READS_WAL, waits for WAL to be read",
        "IO:WALRead, REPLAY_READS_WAL, waits for WAL to be read",
        "IO:DataFileWrite, REPLAY_WRITES, waits for its writes",
        "IO:ControlFileSyncUpdate, REPLAY_WRITES, waits for its writes",
        "LWLock:BufferMapping, REPLAY_OTHER_WAITS, LWLock:BufferMapping (100%)",
        "'', REPLAY_CPU, a faster core",
        "Timeout:RecoveryApplyDelay, REPLAY_PAUSED, recovery_min_apply_delay = 0"
    })
    void namesWhatALaggingReplayDoes(String event, Cause cause, String words) {
        Optional<Long> end = Optional.of(Units.GB);
        seen.replay.add(new ReplayTally.Position(Optional.of(0L), end, end, Optional.of(true), false));
        repeat(replaying(event));

        assertThat(causes()).containsExactly(cause);
        assertThat(text()).contains("1.0 GB of WAL", words);
        assertThat(text().contains("faster core")).isEqualTo(cause == Cause.REPLAY_CPU);
    }

    @Test
    void aStandbyThatHasCaughtUpTellsHowFarItWasBehind() {
        Optional<Long> end = Optional.of(86 * Units.MB);
        for (long replayed : new long[] {0, 40 * Units.MB}) {
            seen.replay.add(new ReplayTally.Position(Optional.of(replayed), end, end, Optional.of(true), false));
            repeat(replaying(READ));
        }
        seen.replay.add(new ReplayTally.Position(end, end, end, Optional.of(true), false));
        IntStream.range(0, 3).forEach(_ -> repeat(replaying("Activity:RecoveryWalStream")));

        assertThat(causes()).isEmpty();
        assertThat(text())
                .startsWith(
                        "This standby's replay keeps up now, but was up to 86 MB and 10 s behind, and then mostly waited for data pages.");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"VACUUM t | maintenance_io_concurrency | bitmap", "COPY t (a) TO stdout | It copies | bitmap"})
    void maintenanceAndDumpsAreToldInTheirOwnWords(String sql, String words, String unfitting) {
        server.paidLimit(Optional.of(new DiskLimit(Optional.of(1e5), Optional.of(1e4), DiskLimit.Source.GIVEN)));
        repeat(MadeUp.look(
                List.of(backend(1, "IO:AioIoCompletion").query(sql).build()), List.of(MadeUp.read(1, 1, false))));
        seen.add(MadeUp.counters(1000, Map.of()));

        assertThat(Text.of(new WatchSection(result()).forTerminal(true), false))
                .contains(words)
                .doesNotContain(unfitting);
    }

    @Test
    void aStandbyThatRefusesItsPositionsIsNeitherCutOffNorKeepingUp() {
        seen.replay.add(
                new ReplayTally.Position(Optional.of(9L), Optional.empty(), Optional.empty(), Optional.empty(), false));
        repeat(replaying("Activity:RecoveryWalStream"));

        assertThat(causes()).isEmpty();
        assertThat(text()).startsWith("This standby does not tell").doesNotContain("streaming");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"Extension:Neon/PS_ReadIO", "Extension:Neon/FileCache_Read", "IO:AuroraOptimizedReadsCacheRead"})
    void theReadsOfNeonAndAuroraAreReads(String event) {
        repeat(look(2, event));

        assertThat(result().outcome()).isEqualTo(Outcome.READS);
        assertThat(result().readWaitShare()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({
        "0, 10, 0, UNKNOWN_WAITS",
        "3, 6, 1, UNKNOWN_WAITS",
        "1, 3, 6, UNKNOWN_WAITS",
        "6, 3, 1, READS",
        "0, 1, 9, NOT_READS"
    })
    void unknownEventsThatCouldChangeTheVerdictAreNamedInstead(
            int reading, int unknown, int computing, Outcome outcome) {
        repeat(look(reading, READ));
        repeat(look(unknown, "IO:RemotePageFetch"));
        repeat(look(computing, CPU));

        assertThat(result().outcome()).isEqualTo(outcome);
        assertThat(result().unknownWaits())
                .containsExactly(new WatchResult.Share<>("IO:RemotePageFetch", unknown / 10.0));
        if (outcome == Outcome.UNKNOWN_WAITS) {
            assertThat(result().findings()).isEmpty();
            assertThat(text())
                    .startsWith("It cannot be told")
                    .contains("IO:RemotePageFetch")
                    .doesNotContain("Change no I/O setting");
        }
    }

    @Test
    void autovacuumAtTheDisksLimitIsNamedWithItsOwnRemedy() {
        server.disk(DISK);
        repeat(MadeUp.look(
                List.of(backend(1, READ)
                        .type(Look.AUTOVACUUM)
                        .query("autovacuum: VACUUM public.t")
                        .build()),
                List.of()));
        seen.add(MadeUp.counters(DISK.orElseThrow().peakMbPerS() * 1e7 / Units.BLOCK_BYTES, Map.of()));

        assertThat(causes()).containsExactly(Cause.DISK_LIMIT);
        assertThat(text()).contains("autovacuum worker (100%)", "autovacuum: VACUUM public.t");
        assertThat(result().recommendedStep().map(Step::action)).contains(Step.Action.SLOW_AUTOVACUUM);
        assertThat(text()).contains("autovacuum_vacuum_cost_limit");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "SELECT * FROM t ORDER BY k LIMIT 3000 | 3000 | ORDERED_LIMIT | true",
                "SELECT * FROM t ORDER BY k LIMIT 10 | 10 | ORDERED_LIMIT | false",
                "SELECT sum(u) FROM t WHERE k = 1 | 1000 | PLAIN | true",
                "SELECT * FROM t WHERE k = 1 | 3 | FEW_PAGES | false",
                "SELECT * FROM t JOIN u USING (k) | 3000 | JOIN | true",
                "SELECT * FROM t, u WHERE t.k = u.k | 3000 | JOIN | true",
                "SELECT * FROM some_function(1) | 3000 | PLAIN | true",
                "UPDATE t SET n = 1 WHERE k = 1 | 3000 | OTHER | true",
                "INSERT INTO t VALUES (1) | 3000 | OTHER | false",
                "SELECT * FROM items ORDER BY v <=> $1 LIMIT 5 | 900 | VECTOR_SEARCH | true"
            })
    void recommendsIndexFollowOnlyForReadsThatItCanForesee(String sql, int blocks, QueryForm form, boolean followable) {
        repeat(MadeUp.look(
                List.of(backend(1, READ).query(sql).ageMs(blocks / 2.0).build()), List.of(MadeUp.read(1, 1, true))));
        seen.add(new Counters(
                10_000,
                OptionalDouble.empty(),
                ProcessorQueue.Times.NONE,
                Map.of(),
                Map.of(
                        new Counters.StatementKey(MadeUp.DATABASE, "7"),
                        StatementCounts.ofSlice(
                                new StatementCounts.Totals(10, 100, 1000, 10.0 * blocks, 10.0 * blocks)),
                        new Counters.StatementKey(MadeUp.OTHER_DATABASE, "7"),
                        StatementCounts.ofSlice(new StatementCounts.Totals(1e6, 100, 1000, 0, 0)))));

        WatchResult.Reads reads = result().queries().getFirst().reads().orElseThrow();
        assertThat(reads.form()).contains(form);
        assertThat(reads.followable()).isEqualTo(followable);
        assertThat(text().contains("pgahead index follow")).isEqualTo(followable);
        assertThat(result().followableShare().orElseThrow() > 0.5).isEqualTo(followable);
    }

    @Test
    void aReadOfTheNextStatementIsNotChargedToThisOne() {
        Look.File index = new Look.File(MadeUp.TABLESPACE, MadeUp.DATABASE, 99);
        List<Look.Backend> updating = List.of(backend(1, READ).build());
        repeat(MadeUp.look(updating, List.of(MadeUp.read(1, 1, true))));
        repeat(MadeUp.look(updating, List.of(new Look.Read(1, 1, 1, true, 8192, Optional.of(index), false))));

        assertThat(result().queries().getFirst().relations())
                .extracting(WatchResult.Relation::name)
                .containsExactly("file 5/16384");
    }

    @Test
    void keepsTheHeaviestOfEndlessQueries() {
        Surroundings surroundings = server.build();
        for (int number = 0; number < 10_000; number++) {
            Look.Backend once = backend(2, CPU)
                    .queryId(Optional.empty())
                    .query("SELECT FROM t" + number)
                    .build();
            seen.add(MadeUp.look(List.of(backend(1, CPU).build(), once), List.of()), surroundings);
        }
        assertThat(seen.queries()).hasSizeLessThan(2100);
        assertThat(result().queries().getFirst().timeShare()).isEqualTo(0.5);
    }

    private void repeat(Look look) {
        IntStream.range(0, LOOKS).forEach(_ -> seen.add(look, server.build()));
    }

    private static Look look(int sessions, String event) {
        return MadeUp.look(
                IntStream.range(0, sessions)
                        .mapToObj(pid -> backend(pid, event).build())
                        .toList(),
                List.of());
    }

    private static Look replaying(String event) {
        return new Look(
                LOOK_SECONDS,
                List.of(),
                List.of(),
                Optional.of(backend(1, event).build()),
                List.of(),
                1);
    }

    private WatchResult result() {
        return MadeUp.result(seen, server.build());
    }

    private String text() {
        return Text.of(new WatchSection(result())).replaceAll("[\\s\\u00a0]+", " ");
    }

    private List<Cause> causes() {
        return result().findings().stream().map(WatchResult.Finding::cause).toList();
    }
}
