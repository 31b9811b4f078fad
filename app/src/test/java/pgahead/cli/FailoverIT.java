package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.scratch.Standbys;
import pgahead.testkit.PageCache;
import tools.jackson.databind.JsonNode;

/** Keeping a standby warm: through a pipe, through SQL alone, and the gate that says whether it is. */
class FailoverIT {
    private static final String SETTINGS = "fsync = off\nautovacuum = off\n";
    private static final int BLOCKS = 4096;
    private static final String BUFFERED =
            "SELECT count(*) FROM pg_buffercache WHERE relfilenode = pg_relation_filenode('big') AND relforknumber = 0";

    @TempDir
    Path directory;

    @Test
    void aPipeWarmsAStandbyAndTheGateOpens() throws Exception {
        try (ScratchCluster primary = filled(18);
                ScratchCluster standby = Standbys.of(primary)) {
            Path snapshot = directory.resolve("snapshot");
            Launcher.call("warm", "save", snapshot, "-D", primary.dataDirectory(), "-d", primary.connectionString());
            PageCache.evict(
                    standby.dataDirectory().resolve(Servers.sql(primary, "SELECT pg_relation_filepath('big')")));
            Object[] gate = {
                "warm", "status", "--snapshot", snapshot, "--at-least", "90%", "-D", standby.dataDirectory(), "--json"
            };
            Launcher.Ended cold = Launcher.call(gate);
            cold.assertFailed(1, "less than 90%");
            assertThat(cold.json().get("snapshot_cached_share").asDouble()).isLessThan(0.5);

            byte[] good = Files.readAllBytes(snapshot);
            Launcher.call("warm", "save", snapshot, "-D", standby.dataDirectory())
                    .assertFailed(3, "the cache looks cold");
            assertThat(snapshot).hasBinaryContent(good);

            assertThat(Launcher.output(
                            "bash",
                            "-o",
                            "pipefail",
                            "-c",
                            "\"$0\" warm save - -D \"$1\" -d \"$2\" | \"$0\" warm load - -D \"$3\"",
                            Launcher.SCRIPT.toString(),
                            primary.dataDirectory().toString(),
                            primary.connectionString(),
                            standby.dataDirectory().toString()))
                    .contains("to standard output", "Loaded");
            Launcher.Ended warm = Launcher.call(gate);
            assertThat(warm.status()).as(warm.err()).isZero();

            new Launcher(
                            List.of("bash", "-c", "head -c 40 \"$0\" | \"$@\"", snapshot.toString()),
                            "warm",
                            "load",
                            "-",
                            "-D",
                            standby.dataDirectory())
                    .await()
                    .assertRefused("standard input is damaged");
            new Launcher(
                            List.of("bash", "-c", "true | \"$@\"", "-"),
                            "warm",
                            "load",
                            "-",
                            "-D",
                            standby.dataDirectory())
                    .await()
                    .assertRefused("standard input is empty");
        }
    }

    @Test
    void theGateStaysShutWhileTheStandbyLacksPartOfTheSnapshot() throws Exception {
        try (ScratchCluster primary = filled(18);
                ScratchCluster standby = Standbys.of(primary)) {
            standby.start(Standbys.settings(primary));
            Standbys.awaitReplay(primary, standby);
            Servers.sql(standby, "SELECT pg_wal_replay_pause()");
            Standbys.await(standby, "pg_get_wal_replay_pause_state() = 'paused'");
            Servers.sql(
                    primary,
                    "CREATE TABLE late WITH (fillfactor = 10) AS TABLE big",
                    "CREATE UNLOGGED TABLE never_replayed WITH (fillfactor = 10) AS TABLE big",
                    "CHECKPOINT");
            Path snapshot = directory.resolve("snapshot");
            Object[] save = {"warm", "save", snapshot, "-D", primary.dataDirectory()};
            Launcher.call(save);

            Launcher.Ended lagging = loadAndAsk(snapshot, standby, "--json");
            lagging.assertFailed(1, "less than 90%");
            assertThat(lagging.json().get("snapshot_missing_share").asDouble()).isGreaterThan(0.4);

            Servers.sql(standby, "SELECT pg_wal_replay_resume()");
            Standbys.awaitReplay(primary, standby);
            assertThat(loadAndAsk(snapshot, standby).status()).isZero();

            // The old files stay, empty, until the next checkpoint.
            Servers.sql(primary, "TRUNCATE late", "DROP TABLE never_replayed");
            Standbys.awaitReplay(primary, standby);
            Launcher.Ended outdated = loadAndAsk(snapshot, standby);
            assertThat(outdated.status()).isOne();
            assertThat(outdated.out()).contains("does not exist here", "truncated", "save a new snapshot");
            assertThat(Launcher.call(save).status()).isZero();
            assertThat(loadAndAsk(snapshot, standby).status()).isZero();
        }
    }

    /** Both are run as they are written, with stand-ins for ssh and patronictl. */
    @Test
    void theRecipeAndTheUnitKeepTheirSnapshotWhenTheLeaderIsCold() throws Exception {
        try (ScratchCluster primary = filled(18);
                ScratchCluster standby = Standbys.of(primary)) {
            String big = Servers.sql(primary, "SELECT pg_relation_filepath('big')");
            Path leaders = directory.resolve("leaders");
            Launcher.call("warm", "save", leaders, "-D", primary.dataDirectory());
            String recipe = Files.readString(Path.of("../docs/warm.md"))
                    .replaceFirst("(?s).*?## With Patroni.*?```sh\n(.*?)```.*", "$1");
            String unit = Files.readString(Path.of("../packaging/pgahead-warm-standby@.service"))
                    .replaceFirst("(?s).*\nExecStart=([^\n]*).*", "$1")
                    .replace("$$", "$")
                    .replace("%f", "$PGDATA")
                    .replace("%S/pgahead-warm-standby/%i", "leader");
            Launcher.Ended switched = asStandby(standby, recipe);
            assertThat(switched.out()).as(switched.err()).contains("patronictl ran");
            byte[] good = Files.readAllBytes(directory.resolve("leader.snapshot"));

            primary.stop();
            for (ScratchCluster server : List.of(primary, standby)) {
                PageCache.evict(server.dataDirectory().resolve(big));
            }
            Launcher.call("warm", "save", leaders, "-D", primary.dataDirectory(), "--force");
            Launcher.Ended stopped = asStandby(standby, recipe);
            Launcher.Ended service = asStandby(standby, unit);

            stopped.assertFailed(3, "the cache looks cold");
            assertThat(stopped.out()).doesNotContain("patronictl ran");
            service.assertFailed(3, "the cache looks cold");
            assertThat(directory.resolve("leader.snapshot")).hasBinaryContent(good);
            assertThat(ask(directory.resolve("leader.snapshot"), standby).status())
                    .isZero();
        }
    }

    private Launcher.Ended asStandby(ScratchCluster standby, String script) throws Exception {
        String standIns = """
                cd "$0"; export PGDATA=$1 LAUNCHER=$2 SNAPSHOT_COMMAND=ssh
                pgahead() { "$LAUNCHER" "$@"; }; ssh() { cat leaders; }; patronictl() { echo patronictl ran; }
                export -f pgahead ssh
                """;
        return new Launcher(List.of(
                        "bash",
                        "-c",
                        standIns + script,
                        directory.toString(),
                        standby.dataDirectory().toString()))
                .await();
    }

    private static Launcher.Ended loadAndAsk(Path snapshot, ScratchCluster standby, Object... options) {
        Launcher.call("warm", "load", snapshot, "-D", standby.dataDirectory());
        return ask(snapshot, standby, options);
    }

    private static Launcher.Ended ask(Path snapshot, ScratchCluster standby, Object... options) {
        return Launcher.call(Stream.concat(
                        Stream.of(
                                "warm",
                                "status",
                                "--snapshot",
                                snapshot,
                                "--at-least",
                                "90%",
                                "-D",
                                standby.dataDirectory()),
                        Stream.of(options))
                .toArray());
    }

    @ParameterizedTest
    @ValueSource(ints = {13, 19})
    void sqlAloneSavesAndLoadsWithinTheBudget(int version) throws Exception {
        try (ScratchCluster server = filled(version)) {
            Path snapshot = directory.resolve("snapshot");
            String owner = server.connectionString() + " user=app";
            Launcher.call("warm", "save", snapshot, "-d", owner).assertRefused("pg_monitor");
            Servers.sql(server, "GRANT pg_monitor TO app", "CREATE TABLE dropped AS SELECT generate_series(1, 1000)");
            assertThat(Launcher.call("warm", "save", snapshot, "-d", owner, "--json")
                            .json()
                            .get("shared_buffer_blocks")
                            .asInt())
                    .isGreaterThan(BLOCKS);
            Servers.sql(server, "DROP TABLE dropped");

            server.start(SETTINGS);
            Launcher.call("warm", "save", snapshot, "-d", owner).assertFailed(3, "--force");
            JsonNode part = Launcher.call("warm", "load", snapshot, "-d", owner, "--memory", "16MB", "--json")
                    .json();
            assertThat(part.get("warnings").toString()).contains("did not fit");
            assertThat(Integer.parseInt(Servers.sql(server, BUFFERED))).isBetween(BLOCKS / 4, BLOCKS / 2);

            JsonNode rest = Launcher.call("warm", "load", snapshot, "-d", owner, "--json")
                    .json();
            assertThat(Servers.sql(server, BUFFERED)).isEqualTo(String.valueOf(BLOCKS));
            assertThat(rest.get("dropped_files").asInt()).isOne();
            assertThat(Stream.of("loaded", "already_cached", "missing")
                            .mapToLong(kind -> rest.get(kind + "_blocks").asLong())
                            .sum())
                    .isEqualTo(rest.get("blocks").asLong());
        }
    }

    private static ScratchCluster filled(int version) throws IOException {
        ScratchCluster server = Servers.cluster(version);
        server.start(SETTINGS);
        Servers.sql(
                server,
                "CREATE EXTENSION pg_buffercache",
                "CREATE EXTENSION pg_prewarm",
                "CREATE ROLE app LOGIN",
                "CREATE TABLE big WITH (fillfactor = 10) AS SELECT n, repeat('x', 700) FROM generate_series(1, "
                        + BLOCKS + ") AS n",
                "ALTER TABLE big OWNER TO app",
                "SELECT pg_prewarm('big')",
                "CHECKPOINT");
        return server;
    }
}
