package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What {@code prove} concludes of the user's queries on a real server, and what {@code apply} then does. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ProveVerdictsIT {
    private static final String PROFILE = "src/test/resources/pgahead/result/tune-cloud-format-1.json";
    private static final String PAGE_COST =
            "SELECT setting FROM pg_file_settings WHERE name = 'random_page_cost' AND applied";

    private ScratchCluster cluster;

    @BeforeAll
    void startServer() throws IOException {
        cluster = Servers.cluster(18);
        cluster.start("random_page_cost = 1.1\n");
        // The pause stands for a plan that is slow. It is so much longer than any other that no load changes the
        // verdict.
        Servers.sql(
                cluster,
                "CREATE FUNCTION slow_at(cheap bool) RETURNS void STABLE LANGUAGE sql AS"
                        + " 'SELECT pg_sleep(CASE WHEN (current_setting(''random_page_cost'')::float < 2) = cheap THEN 0.06 ELSE 0 END)'",
                "CREATE TABLE t AS SELECT n, -n AS k, n % 2 AS rank, repeat('x', 200) AS padding FROM generate_series(1, 30000) AS n",
                "CREATE INDEX ON t (k)",
                "CREATE TABLE secured (tenant text)",
                "ALTER TABLE secured ENABLE ROW LEVEL SECURITY",
                "CREATE TABLE invoices (total int)",
                "CREATE SCHEMA acme CREATE TABLE invoices (total int)",
                "CREATE TABLE notes (id bigint)",
                "CREATE TABLE large (body text STORAGE EXTERNAL)",
                "INSERT INTO large VALUES (repeat('x', 1000000))",
                "VACUUM ANALYZE t");
    }

    @AfterAll
    void stopServer() throws IOException {
        cluster.close();
    }

    @Test
    void aGainIsProvedAndApplied(@TempDir Path directory) throws Exception {
        Path saved = directory.resolve("proof.json");
        Launcher.Ended ended = prove(directory, "--queries", "SELECT slow_at(true)", "--save", saved);
        assertThat(ended.out())
                .startsWith("Change random_page_cost from 1.1 to")
                .contains("Next: Make the change");
        assertThat(new JsonMapper().readTree(saved).get("outcome").asString()).isEqualTo("proved");
        assertThat(Launcher.call("apply", saved, "-d", cluster.connectionString(), "--dry-run")
                        .out())
                .contains("This changes 1 setting", "random_page_cost");
    }

    @Test
    void aLossIsNeitherAdvisedNorApplied(@TempDir Path directory) throws Exception {
        Path saved = directory.resolve("proof.json");
        Path report = directory.resolve("proof.html");
        Launcher.Ended ended = prove(
                directory,
                "--queries",
                "SELECT slow_at(false)",
                "--profile",
                PROFILE,
                "--save",
                saved,
                "--report",
                report);
        assertThat(ended.out().replaceAll("\\s+", " ")).containsPattern("With tune's advice, [^.]* \\S+× slower");
        JsonNode result = new JsonMapper().readTree(saved);
        assertThat(result.at("/candidates/1/standing").asString()).isEqualTo("slower");
        assertThat(result.at("/advice/0/value").asString()).isEqualTo("1.1");
        assertThat(ended.out() + Files.readString(report))
                .doesNotContain("random_page_cost from", "random_page_cost: 1.1");

        // As the release before outcomes saved it.
        for (Object file : List.of(saved, "src/test/resources/pgahead/result/prove-loss-format-1.json")) {
            Launcher.Ended applied =
                    Launcher.call("apply", file, "-d", cluster.connectionString(), "--yes", "--undo-dir", directory);
            assertThat(applied.status()).as(applied.err()).isZero();
            assertThat(applied.out()).contains("Nothing to change");
            assertThat(Servers.sql(cluster, PAGE_COST)).isEqualTo("1.1");
        }
    }

    @Test
    void aReplayThatIsNotWhatWasLoggedGetsNoVerdict(@TempDir Path directory) throws Exception {
        String line = "2026-01-05 07:00:00.000 UTC [71] pgahead@postgres ";
        String slow = line + "LOG:  duration: 20000.000 ms  ";
        JsonNode result = prove(
                        directory,
                        "--log",
                        slow + "statement: SELECT count(*) FROM secured\n"
                                + slow + "statement: SELECT sum(total) FROM invoices\n"
                                + slow + "execute <unnamed>: SELECT * FROM notes WHERE id = $1\n"
                                + line + "DETAIL:  Parameters: $1 = '17'\n",
                        "--json")
                .json();
        assertThat(result.get("outcome").asString()).isEqualTo("not-tested");
        assertThat(result.get("queries")).hasSize(3);
        JsonNode verdicts = result.at("/change_request/queries");
        assertThat(ProveIT.strings(verdicts, "effect")).containsOnly("not-tested");
        assertThat(verdicts.valueStream()
                        .map(query -> query.at("/untested/cause").asString()))
                .containsExactlyInAnyOrder("row-security", "search-path", "parameter-types");
    }

    @Test
    void aRunFetchesTheValuesThatTheApplicationWouldGet(@TempDir Path directory) throws Exception {
        JsonNode repeat = prove(directory, "--queries", "SELECT body FROM large", "--json")
                .json()
                .at("/candidates/0/queries/0/runs/1");
        assertThat(repeat.get("hit_blocks").asInt() + repeat.get("read_blocks").asInt())
                .isGreaterThan(120);
    }

    @Test
    void tiesAtALimitAreRecognised(@TempDir Path directory) throws Exception {
        JsonNode result = prove(
                        directory,
                        "--queries",
                        "SELECT n FROM t WHERE k > -18000 ORDER BY rank LIMIT 10;\n"
                                + "SELECT array_agg(n) FROM t WHERE k > -18000;",
                        "--time",
                        "30s",
                        "--json")
                .json();
        assertThat(ProveIT.strings(result.get("queries"), "rows")).containsExactly("different", "different");
        assertThat(ProveIT.strings(result.get("queries"), "ties")).containsExactly("true", "false");
        assertThat(result.get("warnings").toString())
                .contains("ties at their LIMIT")
                .doesNotContain("damaged");
    }

    private Launcher.Ended prove(Path directory, String option, String content, Object... more) throws IOException {
        Launcher.Ended ended = Launcher.call(Stream.concat(
                        Stream.of(
                                "prove",
                                "-d",
                                cluster.connectionString(),
                                option,
                                Files.writeString(directory.resolve("input"), content)),
                        Stream.of(more))
                .toArray());
        assertThat(ended.status()).as(ended.err()).isZero();
        return ended;
    }
}
