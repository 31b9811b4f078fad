package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.Originals;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.scratch.Standbys;
import tools.jackson.databind.JsonNode;

/** The user's queries cannot harm the server that they run on, nor a copy reach the world outside it. */
class ProveGuardsIT {
    @TempDir
    Path directory;

    private ScratchCluster server;

    @BeforeEach
    void start() throws IOException {
        server = Servers.cluster(18);
        server.start("fsync = off\nwal_level = logical\nshared_preload_libraries = pg_stat_statements\n");
        Servers.sql(
                server,
                "CREATE EXTENSION pg_stat_statements",
                "CREATE TABLE t AS SELECT n, hashint4(n) % 1000 AS k, repeat('x', 200) AS padding FROM generate_series(1, 30000) AS n",
                "CREATE INDEX ON t (k)",
                "VACUUM ANALYZE t");
    }

    @AfterEach
    void stop() throws IOException {
        server.close();
    }

    @Test
    void leavesOutWhatAReadOnlyTransactionWouldLetThrough() throws Exception {
        Servers.sql(
                server,
                "SELECT pg_create_logical_replication_slot('slot', 'test_decoding')",
                "INSERT INTO t VALUES (0)",
                "CREATE FUNCTION wrapped() RETURNS void STABLE LANGUAGE sql AS 'SELECT pg_stat_reset()'",
                "CREATE VIEW hiding AS SELECT wrapped()::text");
        String queries = """
                select * from pg_logical_slot_get_changes('slot', NULL, NULL);
                select pg_advisory_lock(42);
                select * from hiding;
                select count(*) from t where k = $1;
                select * from t a, t b order by a.padding || b.n;
                select 1 / (n - n) from t;
                select random() from t limit 1;
                """;

        JsonNode result = prove(queries, "--max-temp", "8MB").json();

        assertThat(ProveIT.strings(result.get("queries"), "name")).containsExactly("line 7");
        assertThat(result.get("left_out").toString())
                .contains(
                        "--allow-function pg_logical_slot_get_changes",
                        "pg_advisory_lock()",
                        "pg_stat_reset()",
                        "it has $1",
                        "--max-temp",
                        "division by zero");
        assertThat(
                        Servers.sql(
                                server,
                                "SELECT count(*) > 0 FROM pg_logical_slot_peek_changes('slot', NULL, NULL)",
                                "SELECT stats_reset IS NULL AND temp_bytes < 32e6 FROM pg_stat_database WHERE datname = 'postgres'"))
                .isEqualTo("t\nt");
        assertThat(prove("select pg_advisory_xact_lock(42)", "--allow-function", "pg_advisory_xact_lock")
                        .status())
                .isZero();
    }

    @Test
    void leavesOutWhatReachesAnotherServerBeforePlanningIt() throws Exception {
        Servers.sql(server, "CREATE DATABASE remote");
        String remote = server.connectionString() + " dbname=remote";
        server.run("psql", List.of(remote, "-c", "CREATE SEQUENCE s; CREATE VIEW counter AS SELECT nextval('s') AS n"));
        Servers.sql(
                server,
                "CREATE EXTENSION postgres_fdw",
                "CREATE EXTENSION file_fdw",
                "CREATE EXTENSION dblink",
                "CREATE SERVER there FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '" + server.socketDirectory()
                        + "', dbname 'remote', use_remote_estimate 'on')",
                "CREATE USER MAPPING FOR PUBLIC SERVER there OPTIONS (user 'pgahead')",
                "CREATE SERVER files FOREIGN DATA WRAPPER file_fdw",
                "CREATE FOREIGN TABLE program (n int) SERVER files OPTIONS (program 'echo 1')",
                "CREATE SCHEMA away",
                "CREATE FOREIGN TABLE away.t (n bigint) SERVER there OPTIONS (schema_name 'public', table_name 'counter')",
                "CREATE VIEW Ärger AS TABLE away.t",
                "CREATE TABLE parted (n bigint) PARTITION BY RANGE (n)",
                "CREATE TABLE middle PARTITION OF parted DEFAULT PARTITION BY RANGE (n)",
                "CREATE FOREIGN TABLE leaf PARTITION OF middle DEFAULT SERVER there OPTIONS (table_name 'counter')",
                "CREATE TABLE parent (n bigint)",
                "CREATE FOREIGN TABLE child () INHERITS (parent) SERVER there OPTIONS (table_name 'counter')",
                "CREATE TABLE guarded (n bigint)",
                "CREATE POLICY p ON guarded USING (n IN (TABLE away.t))",
                "CREATE FUNCTION own_path() RETURNS bigint IMMUTABLE LANGUAGE sql SET search_path = away AS 'TABLE t'",
                "CREATE TABLE ruled (n bigint)",
                "CREATE RULE r AS ON INSERT TO ruled DO INSTEAD TABLE away.t",
                "CREATE FUNCTION by_rule() RETURNS void LANGUAGE sql AS 'INSERT INTO ruled VALUES (1)'",
                "CREATE MATERIALIZED VIEW stored AS TABLE away.t");
        String sessions = "SELECT sessions FROM pg_stat_database WHERE datname = 'remote'";
        Standbys.await(server, "(" + sessions + ") = 2");
        String queries = """
                select * from t where k = 1;
                select * from stored;
                select * from AWAY . "t";
                select * from Ärger;
                select * from parted;
                select * from parent;
                select * from guarded;
                select own_path();
                select by_rule();
                select * from program;
                select * from dblink('%s', 'TABLE counter') AS r (n bigint);
                select table_to_xml('away.t', true, true, '');
                select * from away.U&"\\0074";
                """.formatted(remote);

        JsonNode result = prove(queries, "--allow-function", "dblink", "--allow-function", "own_path")
                .json();

        assertThat(ProveIT.strings(result.get("queries"), "name")).containsExactlyInAnyOrder("line 1", "line 2");
        assertThat(result.get("left_out").valueStream().map(JsonNode::toString))
                .filteredOn(entry -> entry.contains("foreign table"))
                .hasSize(8);
        assertThat(result.get("left_out").toString())
                .contains("table away.t (server there)", "table leaf", "table child", "table program")
                .contains("dblink(), which reaches another server", "table_to_xml()", "Unicode escapes");
        assertThat(Servers.sql(server, sessions)).isEqualTo("2");
    }

    /** The catalogs are made by hand, after those of the two extensions. */
    @Test
    void leavesOutTablesWhoseRowsAnExtensionKeeps() throws Exception {
        Servers.sql(
                server,
                "CREATE TABLE readings (n int)",
                "CREATE TABLE shards (n int)",
                "CREATE SCHEMA _timescaledb_catalog",
                "CREATE TABLE _timescaledb_catalog.hypertable AS SELECT 'public'::name AS schema_name, 'readings'::name AS table_name",
                "SET allow_system_table_mods = on",
                "CREATE TABLE pg_catalog.pg_dist_partition AS SELECT 'shards'::regclass AS logicalrelid");

        JsonNode result = prove("select * from t where k = 1;\ntable readings;\ntable shards;")
                .json();

        assertThat(ProveIT.strings(result.get("queries"), "name")).containsExactly("line 1");
        assertThat(result.get("left_out").toString()).contains("the hypertable readings", "shards, whose rows Citus");
    }

    @Test
    void manyQueriesMakeFewEntriesInTheServersStatistics() throws Exception {
        Servers.sql(
                server, "CREATE ROLE plain LOGIN", "GRANT SELECT ON t TO plain", "SELECT pg_stat_statements_reset()");
        Path script = Files.writeString(
                directory.resolve("q.sql"),
                "\\set k random(1, 900)\nSELECT sum(length(padding)) FROM t WHERE k BETWEEN :k AND :k + 20;");

        JsonNode result = Launcher.call(
                        "prove",
                        "-d",
                        server.connectionString() + " user=plain",
                        "--queries",
                        script,
                        "--cache-hit",
                        "0.5",
                        "--json")
                .json();

        assertThat(result.at("/change_request/queries/0/first_reads_waited").isBoolean())
                .isTrue();
        assertThat(result.at("/setup/score/warm_share").asDouble()).isEqualTo(0.5);
        assertThat(Integer.parseInt(Servers.sql(server, "SELECT count(*) FROM pg_stat_statements")))
                .isLessThan(50);
    }

    @Test
    void triesAgainAfterAnothersLock() throws Exception {
        try (Session holder = server.connect()) {
            holder.execute("BEGIN; LOCK TABLE t");
            FutureTask<Launcher.Ended> proof = new FutureTask<>(() -> prove("select count(*) from t where k = 1"));
            Thread.ofPlatform().start(proof);
            while (!server.log().contains("lock timeout")) {
                Thread.sleep(20);
            }
            holder.execute("ROLLBACK");

            assertThat(ProveIT.strings(proof.get().json().get("queries"), "name"))
                    .containsExactly("line 1");
        }
    }

    @Test
    void theServerEndsTheTransactionOfASuspendedProof() throws Exception {
        Launcher running = new Launcher(
                List.of(),
                "prove",
                "-d",
                server.connectionString(),
                "--queries",
                Files.writeString(directory.resolve("q.sql"), "SELECT pg_sleep(0.5), count(*) FROM t"),
                "--json");
        Standbys.await(server, "EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep')");
        Launcher.output("sh", "-c", "kill -STOP " + running.process.pid());
        Standbys.await(server, "NOT EXISTS (SELECT FROM pg_locks WHERE relation = 't'::regclass)");
        Launcher.output("sh", "-c", "kill -CONT " + running.process.pid());

        assertThat(server.log()).contains("idle-in-transaction timeout");
        assertThat(ProveIT.strings(running.await().json().get("queries"), "name"))
                .containsExactly("line 1");
    }

    @Test
    void aCopyIsTakenOnlyStoppedAndWithConsentAndRunsCutOff() throws Exception {
        Path work = Originals.directoryBeside(server, "work");
        Path data = work.resolve("copy");
        Path archived = server.socketDirectory().resolve("archived");
        Path script = Files.writeString(directory.resolve("q.sql"), """
                \\set k random(1, 900)
                SELECT sum(length(padding)) FROM t WHERE k BETWEEN :k AND :k + 20;
                SELECT 1 / (current_setting('listen_addresses') = '' AND current_setting('max_logical_replication_workers') = '0')::int;
                """);
        List<Object> arguments =
                List.of("prove", "-D", data, "-U", "pgahead", "--queries", script, "--time", "20s", "--json");
        Launcher.call("prove", "-D", server.dataDirectory(), "--queries", script)
                .assertRefused("a server is running");
        Servers.sql(
                server,
                "ALTER SYSTEM SET archive_mode = on",
                "ALTER SYSTEM SET archive_command = 'touch " + archived + "'",
                "ALTER SYSTEM SET listen_addresses = '127.0.0.1'");
        Originals.shell(server, work, "cp ../settings.conf .; cp -a $PGDATA live");
        Launcher.call("prove", "-D", work.resolve("live"), "--queries", script)
                .assertRefused("Remove the duplicate: rm " + work.resolve("live/postmaster.pid"));
        server.stop();
        // As pg_ctl leaves it.
        Files.writeString(
                server.dataDirectory().resolve("postmaster.opts"),
                "postgres \"-D\" \"" + server.dataDirectory() + "\"\n");
        Launcher.call("prove", "-D", server.dataDirectory(), "--queries", script)
                .assertRefused("may be the original");
        Originals.shell(server, work, "cp -a $PGDATA copy");
        String configuration = Files.readString(data.resolve("postgresql.auto.conf"))
                + Files.readString(data.resolve("postmaster.opts"));

        new Launcher(List.of("sh", "-c", "echo n | \"$@\"", "-"), arguments.toArray())
                .await()
                .assertFailed(1, "nothing was changed");
        JsonNode result = new Launcher(List.of("sh", "-c", "echo y | \"$@\"", "-"), arguments.toArray())
                .await()
                .json();

        assertThat(result.get("trusted").asBoolean()).isTrue();
        assertThat(result.get("left_out")).isEmpty();
        assertThat(result.at("/candidates/0/cold/ratio").asDouble()).isOne();
        assertThat(result.at("/candidates/0/queries/0/runs/0/cache").asString()).isEqualTo("read");
        assertThat(ProveIT.strings(result.get("advice"), "name")).contains("io_workers", "io_method");
        assertThat(archived).doesNotExist();
        assertThat(data.resolve("postmaster.pid")).doesNotExist();
        assertThat(Files.readString(data.resolve("postgresql.auto.conf"))
                        + Files.readString(data.resolve("postmaster.opts")))
                .isEqualTo(configuration);
    }

    private Launcher.Ended prove(String queries, Object... options) throws IOException {
        return Launcher.call(Stream.concat(
                        Stream.of(
                                "prove",
                                "-d",
                                server.connectionString(),
                                "--json",
                                "--queries",
                                Files.writeString(directory.resolve("q.sql"), queries)),
                        Stream.of(options))
                .toArray());
    }
}
