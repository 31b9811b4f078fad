package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.sqlite.SQLiteConfig;
import pgahead.linux.Linux;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.scratch.Standbys;
import pgahead.testkit.Needs;
import pgahead.testkit.PageCache;
import tools.jackson.databind.JsonNode;

/** The agent beside real servers. A minute is also written when the server or the agent stops, so no test waits for one to end. */
class AgentIT {
    private static final String SETTINGS = "fsync = off\nautovacuum = off\nshared_buffers = 8MB\n";
    private static final String SECRET = "hunter2x";
    private static final String BIG =
            "CREATE TABLE big WITH (fillfactor = 10) AS SELECT n, repeat('x', 700) FROM generate_series(1, 4096) AS n";

    @TempDir
    Path state;

    private final List<Launcher> agents = new ArrayList<>();

    @AfterEach
    void stopAgents() {
        agents.forEach(agent -> agent.process.destroyForcibly());
    }

    @Test
    void keepsTheCacheAndTheHistoryThroughARestartACrashAndItsOwnDeath() throws Exception {
        try (ScratchCluster server = Servers.cluster(18)) {
            server.start(SETTINGS);
            Servers.sql(server, BIG, "CREATE EXTENSION pg_buffercache", "CHECKPOINT");
            Path big = server.dataDirectory().resolve(Servers.sql(server, "SELECT pg_relation_filepath('big')"));
            Launcher agent = start(
                    "-D",
                    server.dataDirectory(),
                    "-U",
                    ScratchCluster.USER,
                    "--save-every",
                    "1s",
                    "--without",
                    "index");
            agent.awaitProgress("history: recording");
            agent.awaitProgress("keeping a snapshot");
            Launcher.run("agent", "-D", server.dataDirectory(), "--state-dir", state)
                    .assertRefused("another agent is using");

            Servers.sql(
                    server,
                    "ALTER SYSTEM SET work_mem = '9MB'",
                    "ALTER SYSTEM SET restore_command = 'fetch --password " + SECRET + "'",
                    "SELECT pg_reload_conf()");
            queueBehindAnIdleSession(server);

            PageCache.evict(big);
            agent.awaitProgress("since the cache is colder");
            // A smart shutdown waits for every client, so the agent must leave by itself.
            Launcher.output(
                    "kill",
                    "-TERM",
                    Files.readAllLines(server.dataDirectory().resolve("postmaster.pid"))
                            .getFirst());
            while (Files.exists(server.dataDirectory().resolve("postmaster.pid"))) {
                Thread.sleep(20);
            }
            server.start(SETTINGS);
            awaitTimes(agent, "warm: loaded", 1);
            assertThat(PageCache.residentShare(big)).isGreaterThan(0.9);
            awaitTimes(agent, "history: recording", 2);

            PageCache.evict(big);
            Launcher.output(
                    "kill",
                    "-KILL",
                    Servers.sql(server, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'"));
            awaitTimes(agent, "warm: loaded", 2);
            assertThat(PageCache.residentShare(big)).isGreaterThan(0.9);
            awaitTimes(agent, "history: recording", 3);
            agent.process.destroyForcibly().waitFor();

            server.stop();
            PageCache.evict(big);
            Launcher next = start(
                    "-D",
                    server.dataDirectory(),
                    "-U",
                    ScratchCluster.USER,
                    "-h",
                    server.socketDirectory(),
                    "--without",
                    "index,wal");
            next.awaitProgress("takes no connections");
            server.start(SETTINGS + "random_page_cost = 2\n");
            next.awaitProgress("warm: loaded");
            next.awaitProgress("history: recording");
            assertThat(PageCache.residentShare(big)).isGreaterThan(0.9);

            JsonNode result = history();
            assertThat(events(result))
                    .containsSubsequence(
                            "The agent started.",
                            "restore_command was changed.",
                            "work_mem was changed from its default to 9MB.",
                            "The server stopped answering.",
                            "The server was restarted.",
                            "The server restarted its processes, after one had crashed. Its log says which.",
                            "The agent started.",
                            "The server was restarted.",
                            "random_page_cost was changed from its default to 2.");
            assertThat(result.at("/lock_holders/0/name/query").asString())
                    .isEqualTo("UPDATE big SET repeat = $1 WHERE n = $2");
            assertThat(result.at("/lock_holders/0/name/idle").asBoolean()).isTrue();
            assertThat(result.toString() + agent.errSoFar() + stored()).doesNotContain(SECRET);
            assertThat(stored()).contains("DELETE FROM big", "restore_command");
        }
    }

    @Test
    void changesRolesAtAPromotionAndServesAllThatTheDashboardAsksFor() throws Exception {
        try (ScratchCluster primary = Servers.cluster(14)) {
            primary.start(SETTINGS);
            Servers.sql(primary, BIG);
            try (ScratchCluster standby = Standbys.of(primary)) {
                standby.start(Standbys.settings(primary));
                Launcher agent = start(
                        "-D",
                        standby.dataDirectory(),
                        "-U",
                        ScratchCluster.USER,
                        "--metrics",
                        "0",
                        "--save-every",
                        "1s");
                agent.awaitProgress("wal: following");
                agent.awaitProgress("index: watching");
                Monitoring.assertEveryQueryFinds(agent, state.resolve("prometheus"));

                Servers.sql(standby, "SELECT pg_promote()");
                agent.awaitProgress("wal: idle: the server is not in recovery");
                assertThat(agent.metrics())
                        .contains("pgahead_index_state{state=\"watching_processes\"} 1")
                        .doesNotContainPattern("restarts_total\\S* [1-9]");
                agent.process.destroy();
                assertThat(agent.await().status()).isZero();
                assertThat(events(history()))
                        .containsSubsequence("The server was promoted to primary.", "The agent was stopped.");
            }
        }
    }

    @Test
    void alertsFireWhenTheyShouldAndOnlyThen() throws Exception {
        assertThat(Launcher.output(
                        Monitoring.program("promtool"),
                        "test",
                        "rules",
                        "src/test/resources/pgahead/monitoring/alerts-test.yml"))
                .contains("SUCCESS");
    }

    @Test
    void throughSqlAloneItKeepsSharedBuffersAndOutlivesAFullDisk() throws Exception {
        Needs.that(Linux.userId() == 0, "root, for a small disk");
        Path image = Files.createTempFile("disk", "");
        try (ScratchCluster server = Servers.cluster(13);
                LoopDisk _ = new LoopDisk(image, "40M", state)) {
            server.start("fsync = off\nautovacuum = off\n");
            Servers.sql(
                    server,
                    BIG,
                    "CREATE EXTENSION pg_buffercache",
                    "CREATE EXTENSION pg_prewarm",
                    "SELECT pg_prewarm('big')");
            Launcher agent = start("-d", server.connectionString(), "--save-every", "1s");
            agent.awaitProgress("without -D, nothing is prefetched");
            agent.awaitProgress("keeping a snapshot");

            Launcher.output(
                    "sh",
                    "-c",
                    "cat /dev/zero >\"$0\"; sync \"$0\"",
                    state.resolve("filler").toString());
            queueBehindAnIdleSession(server);
            server.start("fsync = off\nautovacuum = off\n");
            agent.awaitProgress("warm: loaded");
            assertThat(
                            Servers.sql(
                                    server,
                                    "SELECT count(*) >= 4096 FROM pg_buffercache WHERE relfilenode = pg_relation_filenode('big')"))
                    .isEqualTo("t");
            agent.awaitProgress("no snapshot is saved: the disk");
            awaitTimes(agent, "history: recording", 2);
            agent.awaitProgress("holding the minutes in memory");

            Files.delete(state.resolve("filler"));
            agent.process.destroy();
            assertThat(agent.await().status()).isZero();
            JsonNode result = history();
            assertThat(events(result)).contains("The server was restarted.");
            assertThat(result.at("/lock_holders/0/name/query").asString()).startsWith("UPDATE big");
        } finally {
            Files.delete(image);
        }
    }

    @Test
    void refusesWhatCannotWork() throws Exception {
        try (ScratchCluster server = Servers.cluster(18)) {
            Path data = server.dataDirectory();
            Launcher.call("agent", "-D", data, "--state-dir", data.resolve("pgahead"))
                    .assertRefused("inside the data directory");
            Launcher.call("agent", "-D", data, "--state-dir", Files.createFile(state.resolve("file")))
                    .assertRefused("is a file");
            Launcher.call("agent", "-D", data, "--without", "Index,wal,warm,history")
                    .assertRefused("nothing to do");
            Launcher.call("agent", "-D", data, "--without", "cache").assertRefused("index, wal, warm, history");
            Launcher.call("watch", "--history", state).assertRefused("there is no history.db");
            Launcher.call("watch", "--history", state, "--time", "1s").assertRefused("asks no server");
            Launcher.call("watch", "--from", "1h").assertRefused("need --history");
        }
    }

    /** For longer than the agent takes to look twice. */
    private static void queueBehindAnIdleSession(ScratchCluster server) throws Exception {
        try (Session holder = server.connect();
                Session waiter = server.connect()) {
            holder.execute("BEGIN");
            holder.execute("UPDATE big SET repeat = '" + SECRET + "' WHERE n = 1");

            waiter.execute("SET lock_timeout = '3500ms'");
            assertThatThrownBy(() -> waiter.execute("DELETE FROM big WHERE n = 1 AND repeat <> '" + SECRET + "'"))
                    .hasMessageContaining("lock timeout");
        }
    }

    private Launcher start(Object... options) throws IOException {
        agents.add(new Launcher(
                List.of(),
                Stream.concat(Stream.of("agent", "--state-dir", state), Stream.of(options))
                        .toArray()));
        return agents.getLast();
    }

    private static void awaitTimes(Launcher agent, String words, int times) throws Exception {
        while (agent.errSoFar().lines().filter(line -> line.contains(words)).count() < times) {
            assertThat(agent.process.isAlive()).as(agent.errSoFar()).isTrue();
            Thread.sleep(20);
        }
    }

    private JsonNode history() {
        return Launcher.call("watch", "--history", state, "--json").json();
    }

    private static List<String> events(JsonNode result) {
        return result.at("/history/events")
                .valueStream()
                .map(event -> event.get("summary").asString())
                .toList();
    }

    /** All that the file holds, unpacked. */
    private String stored() throws Exception {
        StringBuilder text =
                new StringBuilder(Files.readString(state.resolve("history.db"), StandardCharsets.ISO_8859_1));
        try (Connection database = new SQLiteConfig().createConnection("jdbc:sqlite:" + state.resolve("history.db"));
                ResultSet rows = database.createStatement()
                        .executeQuery(
                                "SELECT packed FROM sums UNION ALL SELECT packed FROM events UNION ALL SELECT packed FROM server")) {
            while (rows.next()) {
                text.append(new String(
                        new GZIPInputStream(rows.getBinaryStream(1)).readAllBytes(), StandardCharsets.UTF_8));
            }
        }
        return text.toString();
    }
}
