package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.scratch.NetworkServer;
import pgahead.postgres.scratch.Servers;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The user's own queries, on a server that must be left as it was. */
class ProveQueriesIT {
    private static final String STATE =
            "SELECT (SELECT count(*) FROM t), (SELECT last_value FROM s), (SELECT count(*) FROM pg_class), pg_postmaster_start_time(),"
                    + " (SELECT count(*) FROM pg_file_settings)";

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(ints = {13, 18, 19})
    void timesWhatReadsAndNamesTheRestByLine(int version) throws Exception {
        try (NetworkServer server = new NetworkServer(Servers.installation(version), directory)) {
            server.sql(
                    "CREATE TABLE t AS SELECT n, hashint4(n) % 1000 AS k, repeat('x', 200) AS padding FROM generate_series(1, 30000) AS n",
                    "CREATE INDEX ON t (k)",
                    "VACUUM ANALYZE t",
                    "CREATE SEQUENCE s",
                    "GRANT ALL ON t, s TO PUBLIC",
                    "GRANT ALL ON SCHEMA public TO PUBLIC",
                    "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING 1'",
                    "ALTER ROLE \"ann e\" SET random_page_cost = 3.5");
            String before = server.sql(STATE);
            Path queries = Files.writeString(directory.resolve("q.sql"), "\uFEFF" + """
                    SELECT sum(length(padding)) FROM t WHERE k BETWEEN 0 AND 20;
                    SELECT '{"a": 1}'::jsonb ? $$a$$, '{fn now()}';
                    SELECT random();
                    SELECT pg_sleep(60);
                    DELETE FROM t;
                    WITH gone AS (DELETE FROM t RETURNING 1) SELECT * FROM gone;
                    SELECT * INTO copy FROM t;
                    SELECT nextval('s');
                    SELECT wipe();
                    SELECT * FROM t FOR UPDATE;
                    SELECT * FROM absent;
                    COMMIT;
                    """.replace("\n", "\r\n"));
            Path saved = directory.resolve("result.json");
            Launcher.Ended ended = launch(
                            server, "--queries", queries, "--timeout", "300ms", "--time", "1min", "--save", saved)
                    .await();
            assertThat(ended.status()).as(ended.err()).isZero();
            assertThat(ended.out())
                    .contains(
                            "Your queries, by their share of the time:",
                            "Left out: line 11: it failed: relation \"absent\" does not exist");
            assertThat(ended.out() + ended.err() + Files.readString(saved)).doesNotContain("w@d");

            JsonNode result = new JsonMapper().readTree(saved);
            assertThat(ProveIT.strings(result.get("left_out"), "name"))
                    .containsExactlyInAnyOrderElementsOf(IntStream.rangeClosed(4, 12)
                            .mapToObj(line -> "line " + line)
                            .toList());
            assertThat(ProveIT.strings(result.get("queries"), "rows")).containsExactly("same", "same", "unstable");
            assertThat(ended.out()).contains("line 4: it did not finish within --timeout");
            assertThat(result.at("/candidates/0/queries/0/runs"))
                    .hasSizeGreaterThan(2)
                    .allMatch(run -> run.get("hit_blocks").asInt()
                                    + run.get("read_blocks").asInt()
                            > 100)
                    .last()
                    .matches(run -> run.get("cache").asString().equals("cached"));
            assertThat(result.at("/advice/0/current").asString()).isEqualTo("3.5");
            assertThat(ProveIT.strings(result.get("advice"), "name")).doesNotContain("io_method", "io_workers");
            assertThat(server.sql(STATE)).isEqualTo(before);
        }
    }

    @Test
    void anInterruptionCancelsTheRunningQuery() throws Exception {
        try (NetworkServer server = new NetworkServer(Servers.newest(), directory)) {
            Launcher launcher = launch(
                    server,
                    "--queries",
                    Files.writeString(directory.resolve("q.sql"), "SELECT pg_sleep(3000)"),
                    "--timeout",
                    "1h",
                    "--json");
            String sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
            while (launcher.process.isAlive() && server.sql(sleeping).equals("0")) {
                Thread.sleep(20);
            }
            launcher.process.destroy();
            assertThat(launcher.await().json().get("complete").asBoolean()).isFalse();
            assertThat(server.sql(sleeping)).isEqualTo("0");
        }
    }

    private Launcher launch(NetworkServer server, Object... arguments) throws IOException {
        return new Launcher(
                List.of("env", "PGPASSWORD=" + NetworkServer.PASSWORD, "HOME=" + directory),
                Stream.concat(
                                Stream.of(
                                        "prove", "-h", "127.0.0.1", "-p", server.port, "-U", "ann e", "-d", "postgres"),
                                Stream.of(arguments))
                        .toArray());
    }
}
