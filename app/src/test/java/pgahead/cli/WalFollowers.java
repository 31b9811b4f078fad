package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import pgahead.cli.Launcher.Ended;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.scratch.Standbys;
import pgahead.testkit.PageCache;

/** Runs of {@code wal follow} that end with their test. */
final class WalFollowers implements AfterEachCallback {
    private final List<Launcher> started = new ArrayList<>();

    @Override
    public void afterEach(ExtensionContext test) {
        started.forEach(follower -> follower.process.destroyForcibly());
    }

    Launcher start(List<String> wrapper, ScratchCluster cluster, Object... options) throws IOException {
        started.add(new Launcher(
                wrapper,
                Stream.concat(
                                Stream.of("wal", "follow", "-D", cluster.dataDirectory(), "--status-interval", "1s"),
                                Stream.of(options))
                        .toArray()));
        return started.getLast();
    }

    static void pause(ScratchCluster standby) throws Exception {
        Servers.sql(standby, "SELECT pg_wal_replay_pause()");
        Standbys.await(standby, "pg_get_wal_replay_pause_state() = 'paused'");
    }

    static void awaitCached(Path table) throws Exception {
        try {
            while (PageCache.residentShare(table) < 0.99) {
                Thread.sleep(20);
            }
        } catch (InterruptedException timedOut) {
            throw new AssertionError(
                    "the cached share of " + table + " is " + PageCache.residentShare(table), timedOut);
        }
    }

    static String assertStopsCleanly(Launcher follower) throws Exception {
        follower.process.destroy();
        Ended ended = follower.await();
        assertThat(ended.status()).as(ended.err()).isZero();
        assertThat(ended.err()).contains("stopped;");
        return ended.err();
    }

    static double metric(Launcher follower, String name) throws Exception {
        return follower.metrics()
                .lines()
                .filter(line -> line.startsWith("pgahead_wal_" + name + " "))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.indexOf(' '))))
                .findFirst()
                .orElseThrow();
    }
}
