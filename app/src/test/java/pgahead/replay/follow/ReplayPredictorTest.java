package pgahead.replay.follow;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgahead.host.SystemFiles;
import pgahead.pagecache.StreamLoader;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.datadir.ServerTracker;
import pgahead.prefetch.PrefetchService;
import pgahead.prefetch.budget.Budgets;
import pgahead.prefetch.budget.Meters;
import pgahead.stream.engine.Clock;
import pgahead.testkit.PageCache;
import pgahead.util.FollowerLog;
import pgahead.util.LoadLimit;
import pgahead.util.Units;

/** The follower's timing, on real WAL, with a clock that moves only by the pauses it asks for, and a /proc of our own. */
class ReplayPredictorTest implements Clock {
    private static final Path CLUSTER = Path.of("../packaging/rehearsal/cluster");
    private static final String SEGMENT = "00000001000000000000000B";
    private static final long MILLISECOND = 1_000_000;

    @TempDir
    Path root;

    private final List<String> lines = new ArrayList<>();
    private long nowNanos = 12_345 * MILLISECOND;
    private Path data;
    private ReplayPredictor follower;
    private PrefetchService service;

    @BeforeEach
    void startBesideAStoppedServer() throws IOException {
        data = root.resolve("data");
        try (Stream<Path> tree = Files.walk(CLUSTER)) {
            for (Path file : tree.toList()) {
                Files.copy(file, data.resolve(CLUSTER.relativize(file)));
            }
        }
        Files.write(data.resolve("base/5/16384"), new byte[3000 * Units.BLOCK_BYTES]);
        startFollower(Units.GB);
    }

    /** The WAL changes 1,000 blocks, each once, and the budget is for 128. */
    @Test
    void keepsAheadOfAReplayThatMovesAndWithinItsBudget() throws IOException {
        PageCache.evict(data.resolve("base/5/16384"));
        startFollower(Units.MB);
        startPostmaster();
        startStartupProcess();

        FollowStatus before = afterReplayHasRead(0);
        assertThat(before.prefetched()).isBetween(32L, 128L);
        for (int reads = 20; reads <= 960; reads += 20) {
            FollowStatus status = afterReplayHasRead(reads);
            assertThat(status.replayLsn()).as("after %d reads", reads).isGreaterThanOrEqualTo(before.replayLsn());
            assertThat(status.prefetched()).as("after %d reads", reads).isBetween(reads + 20L, reads + 128L);
            before = status;
        }

        FollowStatus caughtUp = afterReplayHasRead(1100);
        assertThat(caughtUp.prefetched()).isEqualTo(1000);
        assertThat(caughtUp.lagBytes()).isZero();
    }

    @Test
    void readsNoFurtherWhileReplayStandsStill() throws IOException {
        PageCache.evict(data.resolve("base/5/16384"));
        startFollower(Units.MB);
        startPostmaster();
        startStartupProcess();
        FollowStatus first = afterReplayHasRead(0);
        afterReplayHasRead(40);
        FollowStatus stalled = afterReplayHasRead(80);
        assertThat(stalled.lagBytes()).isPositive().isLessThan(first.lagBytes());

        pausesIn(Duration.ofMinutes(1));
        assertThat(follower.status().replayLsn()).isEqualTo(stalled.replayLsn());
        assertThat(follower.status().prefetched()).isEqualTo(stalled.prefetched());
    }

    @Test
    void servesTheWalWithoutAPauseBeforeTheServerStarts() throws IOException {
        while (service.turn() == 0) {
            // No time passes.
        }
        FollowStatus status = follower.status();
        assertThat(status.state()).isEqualTo(FollowState.WAITING);
        assertThat(status.prefetched() + status.alreadyCached()).isGreaterThan(500);
        assertThat(status.leadBytes()).isPositive().isEqualTo(status.lagBytes());
    }

    @Test
    void looksEveryTenMillisecondsAtFirstAndTwiceASecondOnceNothingMoves() throws IOException {
        assertThat(pausesIn(Duration.ofSeconds(2))).containsOnly(0L, 10 * MILLISECOND);
        assertThat(pausesIn(Duration.ofSeconds(3))).isSorted().startsWith(250 * MILLISECOND);
        assertThat(pausesIn(Duration.ofMinutes(1))).hasSize(120).containsOnly(500 * MILLISECOND);
    }

    @Test
    void logsItsStatusAfterTheIntervalAndNotAgainWhileItStaysTheSame() throws IOException {
        pausesIn(Duration.ofSeconds(9));
        assertThat(lines).containsExactly("waiting for replay to start");

        pausesIn(Duration.ofSeconds(2));
        assertThat(lines)
                .containsExactly(
                        "waiting for replay to start", follower.status().line());

        pausesIn(Duration.ofMinutes(5));
        assertThat(lines).hasSize(2);
    }

    @Test
    void noticesAServerAtItsNextLookHoweverLongItHasIdled() throws IOException {
        pausesIn(Duration.ofMinutes(10));
        startPostmaster();
        startStartupProcess();

        service.turn();
        assertThat(follower.status().state()).isEqualTo(FollowState.FOLLOWING_PROCESS);
        assertThat(pausesIn(Duration.ofSeconds(1))).isSubsetOf(0L, 10 * MILLISECOND);
    }

    @Test
    void findsTheStartupProcessSoonAfterItsPostmaster() throws IOException {
        startPostmaster();
        pausesIn(Duration.ofMillis(200));
        assertThat(follower.status().state()).isEqualTo(FollowState.WAITING);

        startStartupProcess();
        pausesIn(Duration.ofMillis(110));
        assertThat(follower.status().state()).isEqualTo(FollowState.FOLLOWING_PROCESS);
    }

    @Test
    void aKilledServerIsDownAndNotOutOfSight() throws IOException {
        ServerTracker tracker = new ServerTracker(DataDirectory.at(data), new SystemFiles(root), this, lines::add);
        assertThat(phaseOf(tracker)).isEqualTo(ServerTracker.Phase.DOWN);
        startPostmaster();
        startStartupProcess();
        assertThat(phaseOf(tracker)).isEqualTo(ServerTracker.Phase.RECOVERING);
        assertThat(tracker.startup().map(ServerProcess::pid)).contains(101L);

        Files.delete(root.resolve("proc/100/cmdline"));
        Files.delete(root.resolve("proc/100/comm"));
        assertThat(phaseOf(tracker)).as("while its child lingers").isEqualTo(ServerTracker.Phase.DOWN);
        assertThat(phaseOf(new ServerTracker(DataDirectory.at(data), new SystemFiles(root), this, lines::add)))
                .as("to one that did not see it die")
                .isEqualTo(ServerTracker.Phase.OUT_OF_SIGHT);

        Files.writeString(data.resolve("postmaster.pid"), "200\n" + data + "\n2\n5432\n\n\n\nstarting\n");
        addProcess(200, 1, "postgres");
        assertThat(phaseOf(tracker)).isEqualTo(ServerTracker.Phase.RECOVERING);
    }

    private ServerTracker.Phase phaseOf(ServerTracker tracker) throws IOException {
        nowNanos += 200 * MILLISECOND;
        tracker.look();
        return tracker.phase();
    }

    @Test
    void noticesAReloadThatComesJustAfterItHasStarted() throws IOException {
        startPostmaster();
        startStartupProcess();
        Path io = Files.createDirectories(root.resolve("proc/100/task/100")).resolve("io");
        Files.writeString(io, "rchar: 5000\n");
        startFollower(Units.GB);
        service.turn();

        Files.writeString(data.resolve("postgresql.conf"), "maintenance_io_concurrency = 0\n");
        Files.writeString(io, "rchar: 6000\n");
        pausesIn(Duration.ofSeconds(1));
        assertThat(lines).anyMatch(line -> line.contains("own prefetching is now off"));
    }

    @Override
    public long nanos() {
        return nowNanos;
    }

    @Override
    public void sleepUntil(long deadlineNanos) {
        nowNanos = Math.max(nowNanos, deadlineNanos);
    }

    @AfterEach
    void closeService() throws IOException {
        if (service != null) {
            service.close();
        }
    }

    private void startFollower(long budgetBytes) throws IOException {
        closeService();
        SystemFiles system = new SystemFiles(root);
        Budgets budgets = new Budgets(LoadLimit.UNLIMITED, Meters.of(system), this);
        follower = new ReplayPredictor(
                new ReplayPredictor.Request(
                        DataDirectory.at(data), Optional.empty(), Optional.empty(), OptionalLong.of(budgetBytes)),
                budgets,
                system,
                this,
                new FollowerLog(lines::add, Duration.ofSeconds(10), this));
        service = new PrefetchService(List.of(follower), new StreamLoader(lines::add), budgets, this);
    }

    /** Without SQL, the startup process's count of reading calls is all that shows replay moving. */
    private FollowStatus afterReplayHasRead(int calls) throws IOException {
        Files.writeString(
                Files.createDirectories(root.resolve("proc/101/task/101")).resolve("io"), "syscr: " + calls + "\n");
        pausesIn(Duration.ofMillis(100));
        return follower.status();
    }

    private List<Long> pausesIn(Duration time) throws IOException {
        List<Long> pauses = new ArrayList<>();
        for (long endNanos = nowNanos + time.toNanos(); nowNanos < endNanos; nowNanos += pauses.getLast()) {
            pauses.add(service.turn());
        }
        return pauses;
    }

    private void startPostmaster() throws IOException {
        Files.writeString(data.resolve("postmaster.pid"), "100\n" + data + "\n1\n5432\n\n\n\nstarting\n");
        addProcess(100, 1, "postgres");
    }

    private void startStartupProcess() throws IOException {
        addProcess(101, 100, "postgres: startup recovering " + SEGMENT);
    }

    private void addProcess(int pid, int parentPid, String title) throws IOException {
        Path process = Files.createDirectories(root.resolve("proc/" + pid));
        Files.writeString(process.resolve("comm"), "postgres\n");
        Files.writeString(process.resolve("cmdline"), title + "\0");
        Files.writeString(process.resolve("status"), "PPid:\t" + parentPid + "\n");
        Files.createSymbolicLink(process.resolve("cwd"), data);
    }
}
