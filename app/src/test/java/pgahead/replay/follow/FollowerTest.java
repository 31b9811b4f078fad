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
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgahead.host.SystemFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.stream.engine.Clock;
import pgahead.util.Units;

/** The follower's timing, on real WAL, with a clock that moves only by the pauses it asks for, and a /proc of our own. */
class FollowerTest implements Clock {
    private static final Path CLUSTER = Path.of("../packaging/rehearsal/cluster");
    private static final String SEGMENT = "00000001000000000000000B";
    private static final long MILLISECOND = 1_000_000;

    @TempDir
    Path root;

    private final List<String> lines = new ArrayList<>();
    private long nowNanos = 12_345 * MILLISECOND;
    private Path data;
    private Follower follower;

    @BeforeEach
    void startBesideAStoppedServer() throws IOException {
        data = root.resolve("data");
        try (Stream<Path> tree = Files.walk(CLUSTER)) {
            for (Path file : tree.toList()) {
                Files.copy(file, data.resolve(CLUSTER.relativize(file)));
            }
        }
        Files.write(data.resolve("base/5/16384"), new byte[3000 * Units.BLOCK_BYTES]);
        Follower.Request request = new Follower.Request(
                DataDirectory.at(data),
                Optional.empty(),
                Optional.empty(),
                OptionalLong.of(Units.GB),
                Duration.ofSeconds(10));
        follower = new Follower(request, new SystemFiles(root), this, lines::add, () -> false);
    }

    @Test
    void servesTheWalWithoutAPauseBeforeTheServerStarts() throws IOException {
        while (follower.turn() == 0) {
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

        follower.turn();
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

    @Override
    public long nanos() {
        return nowNanos;
    }

    @Override
    public void sleepUntil(long deadlineNanos) {
        nowNanos = Math.max(nowNanos, deadlineNanos);
    }

    private List<Long> pausesIn(Duration time) throws IOException {
        List<Long> pauses = new ArrayList<>();
        for (long endNanos = nowNanos + time.toNanos(); nowNanos < endNanos; nowNanos += pauses.getLast()) {
            pauses.add(follower.turn());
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
