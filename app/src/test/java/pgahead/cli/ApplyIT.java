package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.NetworkServer;
import pgahead.postgres.scratch.Servers;
import pgahead.testkit.Needs;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

class ApplyIT {
    private static final String SPACE = "it's \"é\"";
    private static final String QUOTED_SPACE = "\"it's \"\"é\"\"\"";
    private static final String STATE =
            "SELECT string_agg(name || '=' || setting, ' ' ORDER BY name) FROM pg_file_settings WHERE sourcefile LIKE '%auto.conf'"
                    + " UNION ALL SELECT array_to_string(spcoptions, ' ') FROM pg_tablespace WHERE oid > 2000";

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(ints = {13, 18})
    void appliesAndUndoesExactly(int version) throws Exception {
        try (NetworkServer server = start(version)) {
            String before = server.sql(STATE);
            Files.writeString(
                    server.cluster.dataDirectory().resolve("postgresql.conf"),
                    "work_mem = 9MB\nprimary_conninfo = 'password=secret'\n",
                    StandardOpenOption.APPEND);
            Path result = result(
                    "random_page_cost=6",
                    "effective_io_concurrency=32",
                    "io_method=sync",
                    "maintenance_io_concurrency=7@");

            Launcher.Ended shown = apply(server, result, "--dry-run");
            assertThat(shown.out())
                    .contains(
                            "work_mem: 4MB -> 9MB",
                            "primary_conninfo changes",
                            "does not reach standbys",
                            "not through this server")
                    .doesNotContain("secret");
            assertThat(shown.out().lines().filter(line -> line.contains(".conf:")))
                    .hasSize(2);
            assertThat(launch(server, result).await().status()).as("no answer").isEqualTo(1);
            assertThat(server.sql(STATE)).isEqualTo(before);

            Launcher.Ended applied = apply(server, result, "--yes");
            assertThat(applied.status()).as(applied.err()).isZero();
            assertThat(applied.out())
                    .contains(
                            "random_page_cost = 6 is in force",
                            version == 18 ? "io_method = sync awaits a restart" : "no such setting");
            assertThat(server.sql("SHOW effective_io_concurrency", STATE))
                    .startsWith("32\n")
                    .endsWith("random_page_cost=2 maintenance_io_concurrency=7");
            assertThat(apply(server, result, "--yes").out()).startsWith("Nothing to change");

            assertThat(apply(server, "--undo", "--yes").status()).isZero();
            assertThat(server.sql(STATE)).isEqualTo(before).startsWith("random_page_cost=3.50\n");
            apply(server, "--undo", "--yes").assertRefused("nothing to undo");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {13, 18})
    void undoesOnAStoppedServerAndSparesALaterChange(int version) throws Exception {
        try (NetworkServer server = start(version)) {
            apply(
                    server,
                    result(
                            "random_page_cost=6",
                            "effective_io_concurrency=32",
                            "effective_cache_size=1GB",
                            "random_page_cost=9@"),
                    "--yes");
            server.sql("ALTER SYSTEM SET effective_cache_size = '2GB'");
            Path data = server.cluster.dataDirectory();
            Object[] undo = {"apply", "--undo", "-D", data, "--undo-dir", directory, "--yes"};
            Launcher.call(undo).assertRefused("is running");
            server.cluster.stop();
            assertThat(Launcher.call(undo).out())
                    .contains("effective_cache_size: is left alone", "needs a running server");
            assertThat(Files.getOwner(data.resolve("postgresql.auto.conf"))).isEqualTo(Files.getOwner(data));

            server.restart("", "");
            assertThat(apply(server, "--undo", "--yes").status()).isZero();
            assertThat(server.sql(STATE))
                    .isEqualTo("effective_cache_size=2GB random_page_cost=3.50\nrandom_page_cost=2");
        }
    }

    @Test
    void rollsBackOnAFailureAndUndoesAfterAKill() throws Exception {
        try (NetworkServer server = start(18);
                Session blocker = server.connect()) {
            String before = server.sql(STATE);
            Path result = result("random_page_cost=6", "io_workers=8", "random_page_cost=9@");
            blocker.execute("BEGIN; ALTER TABLESPACE " + QUOTED_SPACE + " SET (seq_page_cost = 1)");

            Launcher.Ended failed = apply(server, result, "--yes");
            assertThat(failed.status()).isEqualTo(1);
            assertThat(failed.err()).contains("lock timeout", "everything was rolled back");
            assertThat(server.sql(STATE)).isEqualTo(before);

            Launcher halfway = launch(server, result, "--yes");
            String waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
            while (halfway.process.isAlive() && server.sql(waiting).isEmpty()) {
                Thread.sleep(10);
            }
            halfway.process.destroyForcibly();
            halfway.await();
            server.sql(
                    "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = 'applying'");
            blocker.execute("ROLLBACK");
            assertThat(server.sql(STATE)).contains("io_workers=8");
            assertThat(apply(server, "--undo", "--yes").status()).isZero();
            assertThat(server.sql(STATE)).isEqualTo(before);
        }
    }

    @Test
    void refusesWhatItMustNotDo() throws Exception {
        try (NetworkServer server = start(18)) {
            String before = server.sql(STATE);
            apply(server, result("random_page_cost=6", "archive_command=rm"), "--yes")
                    .assertRefused("does not advise");
            apply(server, result("random_page_cost=1'; DROP ROLE x"), "--yes").assertRefused("cannot have");
            apply(server, result("io_workers=33"), "--yes").assertRefused("from 1 to 32");
            apply(server, result("io_workers=8@"), "--yes").assertRefused("does not advise");
            server.sql("GRANT pg_monitor TO \"ann e\"");
            Launcher.call("apply", result("io_workers=8"), "-d", server.ann(), "--yes")
                    .assertRefused("GRANT EXECUTE ON FUNCTION pg_reload_conf() TO \"ann e\"");

            server.restart("allow_alter_system = off", "");
            Launcher.Ended disabled = apply(server, result("io_workers=8"), "--yes");
            assertThat(List.of(disabled.status(), disabled.out()))
                    .containsExactly(1, "# From pgahead, for PostgreSQL 18 only.\nio_workers = 8\n");

            server.restart("", "");
            Files.writeString(
                    server.cluster.dataDirectory().resolve("postgresql.conf"),
                    "work_mem = lots\n",
                    StandardOpenOption.APPEND);
            assertThat(apply(server, result("io_workers=8"), "--yes").err()).contains("has an error");
            assertThat(server.sql(STATE)).isEqualTo(before);
        }
    }

    @Test
    void appliesIoUringOnlyIfTheServerWouldStartWithIt() throws Exception {
        try (NetworkServer server = start(18)) {
            Path result = result("io_method=io_uring");
            server.restart("", "ulimit -n 100");
            assertThat(apply(server, result, "--yes").out()).contains("io_method = io_uring is left out");

            assertThat(server.sql(STATE)).doesNotContain("io_method");

            Needs.that(startsWithIoUring(server), "a PostgreSQL 18 that starts with io_uring");
            server.restart("", "");
            assertThat(apply(server, result, "--yes").out()).contains("io_method = io_uring awaits a restart");
            server.restart("", "");
            assertThat(server.sql("SHOW io_method")).isEqualTo("io_uring");
        }
    }

    @Test
    void opensARecordOfFormatOne() throws Exception {
        try (NetworkServer server = start(18)) {
            Files.writeString(directory.resolve("20260101T000000.000000.undo.json"), """
                    {"format": 1, "command": "apply",
                     "server": {"host": "local", "port": %d, "system_identifier": "%s", "data_directory": "%s"},
                     "changes": [{"name": "random_page_cost", "tablespace": null, "before": null, "after": "3.50"}]}
                    """.formatted(
                            server.port,
                            server.sql("SELECT system_identifier FROM pg_control_system()"),
                            server.cluster.dataDirectory()));
            assertThat(apply(server, "--undo", "--yes").out()).contains("goes from 3.50 back to 4, the default.");
            assertThat(server.sql(STATE)).isEqualTo("random_page_cost=2");
        }
    }

    @Test
    void appliesOnlyChangesThatSuitTheServer() throws Exception {
        try (NetworkServer server = start(18)) {
            server.restart("effective_io_concurrency = 200\nseq_page_cost = 0.5\neffective_cache_size = 48GB", "");
            server.sql("ALTER SYSTEM SET io_method = sync");
            String before = server.sql(STATE);
            Path result = result(
                    "io_method=worker<worker",
                    "effective_io_concurrency=64<16",
                    "maintenance_io_concurrency=0<16",
                    "random_page_cost=6<4",
                    "effective_cache_size=6GB<4GB");
            assertThat(words(apply(server, result, "--yes")))
                    .startsWith("Nothing to change")
                    .contains(
                            "io_method is sync and not worker",
                            "tune -d CONN --profile FILE",
                            "already has 200",
                            "would turn reading ahead off",
                            "assumes seq_page_cost = 1, and this server has 0.5",
                            "its own value, 48GB");
            assertThat(server.sql(STATE)).isEqualTo(before);
            assertThat(words(apply(server, result("effective_io_concurrency=64<200"), "--yes")))
                    .as("a lowering that was meant")
                    .contains("effective_io_concurrency = 64 is in force");
        }
    }

    @Test
    void appliesTheSelectedPart() throws Exception {
        try (NetworkServer server = start(18)) {
            Path result =
                    result("random_page_cost=6", "io_workers=8", "io_combine_limit=1MB", "io_max_combine_limit=1MB");
            apply(server, result, "--only", "work_mem").assertRefused("random_page_cost, effective_io_concurrency");
            apply(server, "--undo", "--no-restart").assertRefused("whole apply");
            assertThat(words(apply(server, result, "--no-restart", "--skip", " IO_Workers", "--yes")))
                    .contains(
                            "io_workers = 8 is left out: --skip",
                            "io_max_combine_limit = 1MB is left out: it needs a restart",
                            "no effect while io_max_combine_limit is 128kB");
            assertThat(server.sql(STATE)).matches("pgahead.undo=\\S+ random_page_cost=6\nrandom_page_cost=2");

            server.restart("allow_alter_system = off", "");
            assertThat(apply(server, result, "--only", "io_workers, io_method").out())
                    .isEqualTo("# From pgahead, for PostgreSQL 18 only.\nio_workers = 8\n");
        }
    }

    @Test
    void appliesAndUndoesAPoolOfWorkers() throws Exception {
        try (NetworkServer server = start(19)) {
            String before = server.sql(STATE);
            assertThat(words(apply(server, result("io_workers=8"), "--yes")))
                    .contains("io_workers = 8 is left out", "run tune again");
            Path result = result("io_min_workers=12<2", "io_max_workers=16<8");
            assertThat(words(apply(server, result, "--only", "io_min_workers", "--dry-run")))
                    .contains("only part of its effect while io_max_workers is 8");
            assertThat(words(apply(server, result, "--yes")))
                    .contains("io_min_workers = 12 is in force", "io_max_workers = 16 is in force");
            assertThat(apply(server, "--undo", "--yes").status()).isZero();
            assertThat(server.sql(STATE)).isEqualTo(before);
        }
    }

    private static boolean startsWithIoUring(NetworkServer server) {
        try {
            server.restart("io_method = io_uring", "");
            return true;
        } catch (IOException refused) {
            return false;
        }
    }

    private static String words(Launcher.Ended ended) {
        assertThat(ended.status()).as(ended.err()).isZero();
        return ended.out().replaceAll("\\s+", " ");
    }

    private NetworkServer start(int version) throws IOException {
        NetworkServer server = new NetworkServer(Servers.installation(version), directory);
        server.sql(
                "ALTER SYSTEM SET random_page_cost = '3.50'",
                "CREATE TABLESPACE " + QUOTED_SPACE + " LOCATION '" + server.newLocation()
                        + "' WITH (random_page_cost = 2)");
        server.restart("", "");
        return server;
    }

    /** Each is name=value, or that followed by a less-than sign and the current value, with an @ after it for the tablespace. */
    private Path result(String... settings) throws IOException {
        ObjectNode result =
                (ObjectNode) new JsonMapper().readTree(Path.of("src/test/resources/pgahead/result/tune-format-1.json"));
        ArrayNode advice = result.putArray("advice");
        for (String setting : settings) {
            String[] sides = setting.replace("@", "").split("[=<]", 3);
            advice.addObject()
                    .put("name", sides[0])
                    .put("value", sides[1])
                    .put("current", sides.length > 2 ? sides[2] : "")
                    .put("source", "default")
                    .put("restart", false)
                    .put("reason", "")
                    .put("scope", setting.endsWith("@") ? "tablespace" : "server")
                    .put("tablespace", setting.endsWith("@") ? SPACE : null);
        }
        return Files.writeString(directory.resolve("result.json"), result.toString());
    }

    private Launcher.Ended apply(NetworkServer server, Object... arguments) {
        return Launcher.call(command(server, arguments));
    }

    private Launcher launch(NetworkServer server, Object... arguments) throws IOException {
        Launcher launcher = new Launcher(List.of(), command(server, arguments));
        launcher.process.getOutputStream().close();
        return launcher;
    }

    private Object[] command(NetworkServer server, Object... arguments) {
        String connection = server.superuser() + " application_name=applying";
        return Stream.concat(Stream.of("apply", "-d", connection, "--undo-dir", directory), Stream.of(arguments))
                .toArray();
    }
}
