package pgahead.index.backends;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.host.SystemFiles;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.stream.engine.Clock;
import pgahead.util.Units;

/** Which backends count as waiting for one read after another, by the counters in a /proc of our own. */
class ProcessSurveyTest implements Clock {
    private static final long MILLISECOND = 1_000_000;
    private static final String QUERY = "postgres: ann courier [local] SELECT";

    @TempDir
    Path root;

    private ProcessSurvey survey;
    private long nowNanos = 12_345 * MILLISECOND;
    private long allBlocks;
    private long allSleeps;
    private long allCalls;

    @BeforeEach
    void startAServerWithOneBackend() throws IOException {
        Files.writeString(
                Files.createDirectories(root.resolve("proc/100/task/100")).resolve("children"), "101 ");
        Files.createDirectories(root.resolve("proc/101/task/101"));
        entitle(QUERY);
        survey = new ProcessSurvey(
                new ServerProcess(100, new SystemFiles(root)),
                ClusterFiles.of(DataDirectory.at(Path.of("../packaging/rehearsal/cluster"))),
                this);
    }

    @AfterEach
    void close() {
        survey.close();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "an index scan sleeps once for each block, 100, 100, 100, true",
        "so does one that the kernel reads a little ahead of, 100, 25, 25, true",
        "a disk that answers at once lets a scan of single blocks sleep seldom, 100, 2, 100, true",
        "short statements also sleep for their client, 100, 200, 200, false",
        "a sequential scan reads many blocks in a call and seldom sleeps, 1600, 20, 100, false",
        "a look-up reads too few to tell, 3, 3, 3, false",
        "a cached scan reads nothing from the disk, 0, 0, 5000, false"
    })
    void tellsAScanByItsCounters(String story, long blocks, long sleeps, long calls, boolean found) throws IOException {
        assertThat(after(100, 1, 1, 1)).isEmpty();
        assertThat(after(100, blocks, sleeps, calls)).as(story).hasSize(found ? 1 : 0);
    }

    @Test
    void takesASecondLookBeforeItJudges() throws IOException {
        assertThat(after(100, 5000, 5000, 5000)).isEmpty();
        assertThat(survey.hasSuspects()).isTrue();

        Backend backend = after(80, 100, 100, 100).getFirst();
        assertThat(backend.pid()).isEqualTo(101);

        assertThat(backend.isParallelWorker()).isFalse();
        assertThat(survey.hasSuspects()).isFalse();
    }

    @Test
    void addsUpTheFewReadsOfASlowDiskOverSeveralLooks() throws IOException {
        after(100, 1, 1, 1);
        assertThat(after(20, 2, 2, 2)).isEmpty();
        assertThat(after(20, 2, 2, 2)).hasSize(1);
    }

    @Test
    void doesNotHoldWhatABackendDidLongAgoAgainstIt() throws IOException {
        after(100, 1, 1, 1);
        assertThat(after(5000, 100, 9000, 9000)).isEmpty();
        assertThat(survey.hasSuspects()).isTrue();
        assertThat(after(100, 100, 100, 100)).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({
        "postgres: io worker 0, false",
        "postgres: 18/main: startup recovering 00000001000000000000000B, false",
        "postgres: autovacuum launcher, false",
        "postgres: autovacuum worker courier, true",
        "postgres: walsender ann [local] streaming 0/3000000, false",
        "postgres: startups courier [local] SELECT, true",
        "postgres: 18/main: ann courier [local] SELECT, true"
    })
    void findsOnlyProcessesThatSearchIndexes(String title, boolean found) throws IOException {
        entitle(title);
        after(100, 1, 1, 1);
        assertThat(after(100, 100, 100, 100)).hasSize(found ? 1 : 0);
    }

    @Test
    void knowsAParallelWorker() throws IOException {
        entitle("postgres: parallel worker for PID 99");
        after(100, 1, 1, 1);
        assertThat(after(100, 100, 100, 100)).singleElement().matches(Backend::isParallelWorker);
    }

    @Test
    void forgetsABackendThatHasEnded() throws IOException {
        after(100, 1, 1, 1);
        Files.writeString(root.resolve("proc/100/task/100/children"), "");
        assertThat(after(100, 100, 100, 100)).isEmpty();
        assertThat(survey.hasSuspects()).isFalse();
    }

    @Test
    void aSweepTakesABackendAtItsFirstReadAndAsksNobodyWhileTheHostReadsNothing() throws IOException {
        advance(100, 1, 1, 1);
        assertThat(survey.sweep(0)).isEmpty();
        assertThat(survey.sweep(Units.BLOCK_BYTES)).singleElement().returns(101L, Backend::pid);
        assertThat(survey.sweptInVain()).isFalse();
        assertThat(survey.sweep(Units.BLOCK_BYTES)).isEmpty();
        assertThat(survey.sweptInVain()).isTrue();
    }

    @Test
    void countsNeitherWaitsForTheClientNorReadsThatWereMadeAhead() throws IOException {
        after(100, 500, 500, 500);
        assertThat(survey.takeReadsAwaited()).as("from before it started").isZero();
        after(100, 100, 300, 100);
        assertThat(survey.takeReadsAwaited()).isEqualTo(100);
        after(100, 1600, 20, 100);
        assertThat(survey.takeReadsAwaited()).isEqualTo(20);
    }

    @Override
    public long nanos() {
        return nowNanos;
    }

    @Override
    public void sleepUntil(long deadlineNanos) {
        nowNanos = Math.max(nowNanos, deadlineNanos);
    }

    private void entitle(String title) throws IOException {
        Files.writeString(root.resolve("proc/101/cmdline"), title + "\0");
    }

    /** Looks once the backend has done so much more. */
    private List<Backend> after(long milliseconds, long blocks, long sleeps, long calls) throws IOException {
        advance(milliseconds, blocks, sleeps, calls);
        return survey.look(false);
    }

    private void advance(long milliseconds, long blocks, long sleeps, long calls) throws IOException {
        nowNanos += milliseconds * MILLISECOND;
        allBlocks += blocks;
        allSleeps += sleeps;
        allCalls += calls;
        Files.writeString(
                root.resolve("proc/101/io"),
                "rchar: 1\nsyscr: " + allCalls + "\nread_bytes: " + allBlocks * Units.BLOCK_BYTES
                        + "\nwrite_bytes: 0\n");
        Files.writeString(
                root.resolve("proc/101/status"),
                "voluntary_ctxt_switches:\t" + allSleeps + "\nnonvoluntary_ctxt_switches:\t7777\n");
    }
}
