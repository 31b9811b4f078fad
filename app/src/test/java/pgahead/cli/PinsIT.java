package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Pins and trials, on a query that the planner misjudges so badly that its best plan is dozens of times faster on any host. */
class PinsIT {
    private static final String JOIN =
            "SELECT count(*) FROM a JOIN b ON a.k = b.k WHERE a.k % 1 = 0 AND a.k % 1 + 1 = 1 AND b.k % 1 = 0 AND b.k % 1 + 1 = 1";
    private static final String CONFIGURATION =
            "fsync = off\njit = off\nlog_min_duration_statement = 2ms\nlog_line_prefix = '%m [%p] %q%u@%d '\nshared_preload_libraries = ";

    @TempDir
    Path directory;

    private ScratchCluster server;

    @AfterEach
    void stop() throws IOException {
        if (server != null) {
            server.close();
        }
    }

    @Test
    void stashesAdviceThatAnotherAdministratorCanUndo() throws Exception {
        start(19, "'pg_stat_statements, pg_plan_advice, pg_stash_advice'");
        Path proof = prove(JOIN, "pg-stash-advice");
        assertThat(planOfApplication()).contains("Nested Loop");

        assertDone(apply(proof, "--undo-dir", directory, "--yes"));
        assertThat(planOfApplication()).doesNotContain("Nested Loop");
        assertThat(apply(proof, "--undo-dir", directory, "--yes").out()).startsWith("Nothing to change");

        assertDone(apply("--undo", "--undo-dir", directory.resolve("another's"), "--yes"));
        assertThat(planOfApplication()).contains("Nested Loop");
        assertThat(Servers.sql(server, "SELECT count(*) FROM pg_extension WHERE extname = 'pg_stash_advice'"))
                .isEqualTo("0");
        apply("--undo", "--undo-dir", directory, "--yes").assertRefused("nothing to undo");
    }

    @Test
    void pinsAFunctionThatHidesItsQuery() throws Exception {
        start(13, "''");
        // The planner expects a third of the rows, and so reads them all.
        Servers.sql(
                server,
                "CREATE TABLE c AS SELECT abs(hashint4(g) % 400000) AS k, g FROM generate_series(1, 400000) g",
                "CREATE INDEX ON c (k)",
                "GRANT SELECT ON c TO app",
                "VACUUM ANALYZE c",
                "CREATE FUNCTION matches() RETURNS bigint STABLE LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT count(g) FROM c WHERE k > (SELECT 399990)); END $$",
                "ALTER DATABASE postgres SET max_parallel_workers_per_gather = 0",
                "ALTER DATABASE postgres SET cpu_index_tuple_cost = 1");
        String settings = "SELECT coalesce(proconfig::text, '') FROM pg_proc WHERE proname = 'matches'";
        assertDone(apply(prove("SELECT matches()", "function"), "--undo-dir", directory, "--yes"));
        assertThat(Servers.sql(server, settings)).contains("enable_seqscan=off");
        assertDone(apply("--undo", "--undo-dir", directory, "--yes"));
        assertThat(Servers.sql(server, settings)).isEmpty();
    }

    @Test
    void aTrialKeepsOnlyAGainThatItSawToTheEnd() throws Exception {
        start(18, "pg_stat_statements");
        Path proof = prove(JOIN, "role");
        Launcher.Ended idle = apply(proof, "--undo-dir", directory, "--yes", "--trial", "1s");
        assertThat(List.of(idle.status(), idle.out().contains("Nothing was changed")))
                .containsExactly(1, true);

        Path script = Files.writeString(directory.resolve("load.sql"), JOIN + ";\n");
        // A role's settings reach only new connections.
        Process load = new ProcessBuilder(
                        Servers.installation(18).program("pgbench").toString(),
                        "-n",
                        "-C",
                        "-c",
                        "2",
                        "-T",
                        "600",
                        "-f",
                        script.toString(),
                        application())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            Launcher stopped = onTrial(proof);
            stopped.process.destroy();
            assertThat(stopped.await().out()).contains("undone, since the trial was interrupted");
            assertThat(planOfApplication()).contains("Nested Loop");

            Launcher killed = onTrial(proof);
            killed.process.destroyForcibly();
            killed.await();
            assertThat(planOfApplication()).doesNotContain("Nested Loop");
            Launcher.Ended next = apply(proof, "--undo-dir", directory, "--yes", "--trial", "6s");
            assertThat(next.out()).contains("An earlier trial was cut off", "The change is kept");
            assertDone(next);
            assertThat(planOfApplication()).doesNotContain("Nested Loop");
        } finally {
            load.destroy();
            load.waitFor();
        }
    }

    private Launcher onTrial(Path proof) throws Exception {
        Launcher trial = new Launcher(
                List.of(),
                "apply",
                proof,
                "-d",
                server.connectionString(),
                "--undo-dir",
                directory,
                "--yes",
                "--trial",
                "2s");
        trial.awaitProgress("on trial");
        return trial;
    }

    private void start(int version, String libraries) throws IOException {
        server = Servers.cluster(version);
        server.start(CONFIGURATION + libraries + "\n");
        Servers.sql(
                server,
                "CREATE ROLE app LOGIN",
                "CREATE TABLE a AS SELECT generate_series(1, 400) AS k",
                "CREATE TABLE b AS TABLE a",
                "GRANT SELECT ON a, b TO app",
                "VACUUM ANALYZE a, b");
        if (libraries.contains("pg_stat_statements")) {
            Servers.sql(server, "CREATE EXTENSION pg_stat_statements");
        }
    }

    private Path prove(String query, String form) throws IOException {
        int start = server.log().length();
        server.run("psql", List.of("-X", "-d", application(), "-c", query, "-c", query, "-c", query));
        Path log =
                Files.writeString(directory.resolve("server.log"), server.log().substring(start));
        Path proof = directory.resolve("proof.json");
        Launcher.Ended ended = Launcher.call(
                "prove",
                "-d",
                server.connectionString(),
                "--log",
                log,
                "--cache-hit",
                "1",
                "--time",
                "4min",
                "--save",
                proof);
        assertDone(ended);
        JsonNode result = new JsonMapper().readTree(proof);
        assertThat(result.get("outcome").asString()).as(ended.out()).isEqualTo("proved");
        assertThat(result.at("/change_request/queries/0/pin/stored/form").asString(""))
                .as(ended.out())
                .isEqualTo(form);
        return proof;
    }

    private String planOfApplication() throws IOException {
        return server.run("psql", List.of("-X", "-d", application(), "-c", "EXPLAIN " + JOIN));
    }

    private Launcher.Ended apply(Object... arguments) {
        return Launcher.call(Stream.concat(Stream.of("apply", "-d", server.connectionString()), Stream.of(arguments))
                .toArray());
    }

    private String application() {
        return server.connectionString() + " user=app";
    }

    private static void assertDone(Launcher.Ended ended) {
        assertThat(ended.status()).as(ended.out() + ended.err()).isZero();
    }
}
