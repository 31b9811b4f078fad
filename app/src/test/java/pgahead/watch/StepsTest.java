package pgahead.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static pgahead.watch.MadeUp.backend;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.output.WatchSection;
import pgahead.output.text.Text;
import pgahead.postgres.live.Look;
import pgahead.util.Units;
import pgahead.watch.disk.DiskLimit;
import pgahead.watch.disk.DiskState;
import pgahead.watch.disk.Slice;
import pgahead.watch.memory.Memory;
import pgahead.watch.memory.MemoryPoint;
import pgahead.watch.memory.Savings;

/** What is advised first, on made-up looks at a disk that makes 3,000 reads a second. */
class StepsTest {
    private static final int LOOKS = 100;
    private static final String READ = "IO:DataFileRead";

    private final Observation seen = new Observation();
    private final SurroundingsBuilder server = MadeUp.server("worker");

    @Test
    void workersAreRaisedAsFarAsTheDiskHasRoom() {
        payFor(6000);
        scanThroughWorkers();

        Step step = result().steps().getFirst();
        assertThat(step.settings()).containsExactly(new Step.Change(SettingAtFault.of("io_workers", "3"), "8"));
        assertThat(step.removedShare().orElseThrow()).isCloseTo(0.5, within(0.01));
        assertThat(text())
                .contains(
                        "First, raise io_workers, which should remove about 50%",
                        "ALTER SYSTEM SET io_workers = 8; SELECT pg_reload_conf();");
    }

    @Test
    void aManagedServiceIsGivenNoCommandThatItWouldRefuse() {
        payFor(16_000);
        server.managed(true).follower(Follower.IMPOSSIBLE);
        scanThroughWorkers();

        assertThat(text()).contains("parameter group").doesNotContain("ALTER SYSTEM", "host, as its user");
    }

    @Test
    void atTheLimitOnlyAFasterVolumeIsAdvised() {
        payFor(3000);
        scanThroughWorkers();

        assertThat(result().findings()).extracting(WatchResult.Finding::cause).containsExactly(Cause.DISK_LIMIT);
        assertThat(result().steps()).extracting(Step::action).containsExactly(Step.Action.FASTER_VOLUME);
        assertThat(Recommendation.of(result())).isEqualTo(Recommendation.VOLUME);
        assertThat(text()).contains("6,000 IOPS");
    }

    @Test
    void whereItCannotBeToldNothingIsBlamed() {
        scanThroughWorkers();

        assertThat(result().findings()).extracting(WatchResult.Finding::cause).containsExactly(Cause.UNDETERMINED);
        assertThat(Recommendation.of(result())).isEqualTo(Recommendation.UNDETERMINED);
        assertThat(text()).contains("--disk-iops", "pgahead tune -d CONN").doesNotContain("io_workers");
    }

    @Test
    void fewSharedBuffersAreBlamedAndNotAConcurrencyThatIsHighEnough() {
        payFor(16_000);
        Map<String, String> settings = new HashMap<>(server.settings().own());
        settings.put("shared_buffers", "2048");
        server.settings(new SessionSettings(settings, Map.of(), Map.of(), Map.of()));
        repeat(
                new Look(
                        MadeUp.LOOK_SECONDS,
                        List.of(backend(1, "IO:AioIoCompletion")
                                .query("COPY t TO STDOUT")
                                .build()),
                        List.of(
                                backend(9, READ).build(),
                                backend(8, "Activity:IoWorkerMain").build(),
                                backend(7, "Activity:IoWorkerMain").build()),
                        Optional.empty(),
                        List.of(new Look.Read(1, 1, 1, false, 14 * 8192, Optional.of(MadeUp.FILE), true)),
                        1),
                1);

        assertThat(text()).contains("shared_buffers from 16MB to 128MB").doesNotContain("effective_io_concurrency");
    }

    @ParameterizedTest
    @CsvSource({"1000, 0.3, FOLLOWER, 1", "1000, 0.85, FOLLOWER, 2", "2, 0.3, MEMORY, 1", "2, 0.01, NOTHING, 0"})
    void aStepThatCostsNothingComesFirstIfItGainsNearlyAsMuch(
            double ageMs, double memoryShare, Recommendation kind, int step) {
        payFor(16_000);
        server.savings(new Savings(
                new Memory(Memory.State.MEASURED, Optional.of(Units.GB), Optional.empty()),
                List.of(new MemoryPoint(Units.GB, memoryShare / 2), new MemoryPoint(2 * Units.GB, memoryShare))));
        scanOneAtATime(ageMs);

        assertThat(Recommendation.of(result())).isEqualTo(kind);
        assertThat(result().steps())
                .extracting(next -> -next.removedShare().orElseThrow())
                .isSorted();
        assertThat(text())
                .containsOnlyOnce("2.0 GB" + (step == 0 ? " more" : " of memory to"))
                .contains(step == 0 ? "No setting is seen to help" : "Take step " + step);
    }

    @Test
    void aFollowerThatRunsIsNotAdvisedAgain() {
        payFor(16_000);
        server.follower(Follower.RUNNING);
        scanOneAtATime(1000);

        assertThat(result().steps()).extracting(Step::action).doesNotContain(Step.Action.FOLLOW);
        assertThat(text()).contains("It is running");
    }

    @Test
    void eachTablespaceIsJudgedByItsOwnDisk() {
        payFor(3000);
        server.deviceByTablespace(Map.of(MadeUp.TABLESPACE, "sdb"));
        scanOneAtATime(1000);
        IntStream.range(0, LOOKS)
                .forEach(_ -> seen.addDevices(Map.of("sdb", new Slice(MadeUp.LOOK_SECONDS, 100, 819_200, 0.1, 0, 0))));

        assertThat(result().diskState()).isEqualTo(DiskState.AT_LIMIT);
        assertThat(result().findings()).extracting(WatchResult.Finding::cause).containsExactly(Cause.SINGLE_READS);
    }

    @Test
    void manyQueriesFitOneScreenAndCutOnesAreToldApartByTheirIds() {
        payFor(16_000);
        String columns = "SELECT " + "t1_0.some_column, ".repeat(60);
        repeat(
                MadeUp.look(
                        IntStream.range(0, 30)
                                .mapToObj(pid -> backend(pid, READ)
                                        .queryId(Optional.of(String.valueOf(Long.MIN_VALUE + pid)))
                                        .query(columns.substring(0, 1023))
                                        .ageMs(1000)
                                        .build())
                                .toList(),
                        List.of()),
                30);

        assertThat(result().queries()).hasSize(30);
        assertThat(Text.of(new WatchSection(result())).lines())
                .hasSizeLessThanOrEqualTo(40)
                .allMatch(line -> line.length() <= 120);
        assertThat(text()).contains("track_activity_query_size");
    }

    private void payFor(double iops) {
        server.paidLimit(Optional.of(new DiskLimit(Optional.of(iops), Optional.of(1000.0), DiskLimit.Source.GIVEN)));
    }

    private void scanOneAtATime(double ageMs) {
        repeat(MadeUp.look(List.of(backend(1, READ).ageMs(ageMs).build()), List.of(MadeUp.read(1, 1, true))), 3);
    }

    private void scanThroughWorkers() {
        repeat(
                new Look(
                        MadeUp.LOOK_SECONDS,
                        List.of(backend(1, "IO:AioIoCompletion").build()),
                        Collections.nCopies(3, backend(9, READ).build()),
                        Optional.empty(),
                        IntStream.range(0, 16)
                                .mapToObj(handle -> MadeUp.read(1, handle, false))
                                .toList(),
                        1),
                3);
    }

    private void repeat(Look look, double readsAtOnce) {
        for (int times = 0; times < LOOKS; times++) {
            seen.add(look, server.build());
            seen.addDevices(Map.of(
                    "sda", new Slice(MadeUp.LOOK_SECONDS, 300, 300 * 8192, readsAtOnce * MadeUp.LOOK_SECONDS, 0, 0)));
        }
    }

    private WatchResult result() {
        return MadeUp.result(seen, server.build());
    }

    private String text() {
        return Text.of(new WatchSection(result())).replaceAll("\\s+", " ");
    }
}
