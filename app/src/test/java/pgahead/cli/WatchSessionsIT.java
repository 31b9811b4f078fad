package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.Look;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.scratch.Standbys;
import tools.jackson.databind.JsonNode;

/** What {@code watch} sees of sessions that stand still, so that every sample finds the same. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class WatchSessionsIT {
    private static final int VERSION = 18;

    private final ScratchCluster server = Servers.cluster(VERSION);
    private final List<Process> clients = new ArrayList<>();

    @TempDir
    Path directory;

    WatchSessionsIT() throws IOException {
        // A worker does not stand still, so autovacuum runs only in the test that holds one.
        server.start(
                "fsync = off\nwal_level = logical\nautovacuum = off\nautovacuum_naptime = 1s\nshared_preload_libraries = pg_stat_statements\n");
        Servers.sql(server, "CREATE ROLE monitor LOGIN IN ROLE pg_monitor");
    }

    @AfterEach
    void endClients() throws IOException {
        Servers.sql(
                server,
                "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'psql'");
        clients.forEach(Process::destroy);
    }

    @AfterAll
    void stop() throws IOException {
        server.close();
    }

    @Test
    void readsQueriesAndNamesInAnyEncodingFromAnyDatabase() throws Exception {
        List<String> encodings = List.of("sql_ascii", "latin1", "utf8", "euc_jp");
        for (String encoding : encodings) {
            Servers.sql(
                    server,
                    "CREATE DATABASE " + encoding + " TEMPLATE template0 LOCALE 'C' ENCODING '" + encoding + "'");
        }
        run("sql_ascii", StandardCharsets.ISO_8859_1, """
                CREATE DATABASE café; CREATE SCHEMA é; CREATE TABLE é.é ();
                ALTER ROLE pgahead IN DATABASE sql_ascii SET search_path = é; ALTER DATABASE sql_ascii SET default_tablespace = é;
                SELECT pg_sleep(600) AS "aé\\b'c";""");
        run("latin1", StandardCharsets.ISO_8859_1, "SELECT pg_sleep(600) AS café;");
        run("euc_jp", Charset.forName("EUC-JP"), "SELECT pg_sleep(600) AS 表;");
        // The server keeps 1,023 bytes, and so only half of the last letter.
        run("utf8", StandardCharsets.UTF_8, "SELECT pg_sleep(600) AS ü /*x" + "é".repeat(600) + "*/;");
        Standbys.await(server, "(SELECT count(*) = 4 FROM pg_stat_activity WHERE wait_event = 'PgSleep')");

        for (String encoding : encodings) {
            JsonNode result = watch(encoding).json();
            assertThat(result.get("limitations")).as(encoding).isEmpty();
            assertThat(queries(result, "client backend"))
                    .as(encoding)
                    .hasSize(4)
                    .contains(
                            "sql_ascii: SELECT pg_sleep($1) AS \"a\uFFFD\\b'c\";",
                            "latin1: SELECT pg_sleep($1) AS café;",
                            "euc_jp: SELECT pg_sleep($1) AS 表;")
                    .anyMatch(query -> query.startsWith("utf8: SELECT pg_sleep($1) AS ü"));
        }
    }

    @Test
    void queriesThatAreCutShortAreNamedFromTheirWholeTexts() throws Exception {
        Servers.sql(server, "CREATE DATABASE orm");
        finish(
                "orm",
                "CREATE EXTENSION pg_stat_statements; CREATE TABLE a AS SELECT 1 AS k; CREATE TABLE b AS TABLE a;");
        // One text of another test that is not valid in this encoding would make the server refuse them all.
        finish("orm", "SELECT pg_stat_statements_reset();");
        String columns = "SELECT pg_sleep(0.3)" + ", t1_0.k".repeat(200);
        for (String table : List.of("a", "b")) {
            run(
                    "orm",
                    StandardCharsets.UTF_8,
                    (columns + " FROM " + table + " t1_0 WHERE t1_0.k = 1;\n")
                            .replace("t1_0", table + "1_0")
                            .repeat(200));
        }
        Standbys.await(server, "(SELECT count(*) = 2 FROM pg_stat_activity WHERE wait_event = 'PgSleep')");

        assertThat(ProveIT.strings(
                        Launcher.call("watch", "-d", connection("orm", "monitor"), "--time", "3s", "--json")
                                .json()
                                .get("queries"),
                        "name"))
                .contains("a where k", "b where k");
    }

    @Test
    void anotherWatchIsLeftOut() throws Exception {
        try (Session other = server.connect()) {
            other.markStatements(Look.OWN_MARK);
            Thread.ofPlatform().start(new FutureTask<>(() -> other.rows("SELECT pg_sleep(600)")));
            Standbys.await(server, "EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep')");
            JsonNode result = watch("postgres").json();
            Servers.sql(
                    server,
                    "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE wait_event = 'PgSleep'");

            assertThat(queries(result, "client backend")).isEmpty();
        }
    }

    @Test
    void aRefusedCounterCostsOnlyThatFigureAndWithoutSamplesThereIsNoAnswer() throws Exception {
        Servers.sql(server, "CREATE DATABASE refusing");
        finish(
                "refusing",
                "REVOKE ALL ON FUNCTION pg_get_aios, pg_stat_get_db_blocks_hit FROM PUBLIC, pg_read_all_stats;");
        run("refusing", StandardCharsets.UTF_8, "SELECT pg_sleep(600);");
        Standbys.await(server, "EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep')");

        JsonNode result = watch("refusing").json();
        assertThat(queries(result, "client backend")).containsExactly("refusing: SELECT pg_sleep($1);");
        assertThat(result.get("warnings").valueStream().map(JsonNode::asString))
                .containsExactly("The server refused pg_aios, pg_stat_database, whose figures are left out.");

        finish("refusing", "REVOKE ALL ON FUNCTION clock_timestamp FROM PUBLIC;");
        Launcher.Ended blind = watch("refusing");
        assertThat(blind.status()).isEqualTo(ExitStatus.FAILED);
        assertThat(blind.out()).isEmpty();
        assertThat(blind.err()).contains("no sample could be taken", "clock_timestamp");
    }

    @Test
    void namesAutovacuumAndOtherWorkersWhileTheyAreAtWork() throws Exception {
        Servers.sql(server, "CREATE DATABASE source");
        finish("source", """
                CREATE TABLE copied (n int); CREATE PUBLICATION p FOR TABLE copied;
                SELECT pg_create_logical_replication_slot('s', 'pgoutput');""");
        Servers.sql(
                server,
                "CREATE TABLE copied (n int)",
                "CREATE SUBSCRIPTION s CONNECTION '" + connection("source", ScratchCluster.USER)
                        + "' PUBLICATION p WITH (create_slot = off, copy_data = off)",
                "CREATE FUNCTION held(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS"
                        + " 'BEGIN PERFORM pg_catalog.pg_advisory_xact_lock_shared(1); RETURN n; END'",
                "CREATE TABLE stale WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 100) AS n",
                "CREATE INDEX ON stale (held(n))");
        try (Session holder = server.connect()) {
            holder.execute("BEGIN; SELECT pg_advisory_xact_lock(1); LOCK copied");
            Servers.sql(
                    server,
                    "ALTER TABLE stale SET (autovacuum_enabled = on)",
                    "ALTER SYSTEM SET autovacuum = on",
                    "SELECT pg_reload_conf()");
            finish("source", "INSERT INTO copied VALUES (1);");
            run("postgres", StandardCharsets.UTF_8, "SET debug_parallel_query = on; SELECT pg_sleep(600);");
            Standbys.await(
                    server,
                    "(SELECT count(*) = 3 FROM pg_stat_activity WHERE wait_event_type = 'Lock' OR wait_event = 'PgSleep')");

            JsonNode result = watch("postgres").json();
            assertThat(queries(result, "autovacuum worker")).contains("postgres: autovacuum: ANALYZE public.stale");
            assertThat(queries(result, "logical replication apply worker")).containsExactly("postgres: ");
            assertThat(result.get("answer").asString())
                    .contains("autovacuum worker (", "logical replication apply worker (");
            assertThat(result.get("queries"))
                    .filteredOn(query -> query.get("query").asString().contains("pg_sleep"))
                    .singleElement()
                    .matches(query -> query.get("parallel_share").asDouble() == 1);
        } finally {
            Servers.sql(server, "DROP SUBSCRIPTION s", "ALTER SYSTEM RESET autovacuum", "SELECT pg_reload_conf()");
            Standbys.await(server, "NOT EXISTS (SELECT FROM pg_stat_activity WHERE backend_type LIKE 'autovacuum%')");
        }
    }

    private Launcher.Ended watch(String database) {
        return Launcher.call("watch", "-d", connection(database, "monitor"), "--time", "1s", "--json");
    }

    private static List<String> queries(JsonNode result, String backendType) {
        return result.get("queries")
                .valueStream()
                .filter(query -> query.get("backend_type").asString().equals(backendType))
                .map(query -> query.get("database").asString() + ": "
                        + query.get("query").asString())
                .toList();
    }

    private void finish(String database, String script) throws Exception {
        assertThat(run(database, StandardCharsets.UTF_8, script).waitFor()).isZero();
    }

    /** Through psql, which sends the bytes as they are. */
    private Process run(String database, Charset charset, String script) throws IOException {
        Path file = Files.writeString(directory.resolve(clients.size() + ".sql"), script, charset);
        clients.add(new ProcessBuilder(
                        Servers.installation(VERSION).program("psql").toString(),
                        "-Xq",
                        "--set=ON_ERROR_STOP=1",
                        "--file=" + file,
                        connection(database, ScratchCluster.USER) + " client_encoding=SQL_ASCII")
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start());
        return clients.getLast();
    }

    private String connection(String database, String user) {
        return "host=" + server.socketDirectory() + " dbname=" + database + " user=" + user;
    }
}
