package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.Target;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.workload.UserQueries;

/** What {@code prove} sends is what the application sent, as the server's own log shows. */
class ProveLogsIT {
    @SuppressWarnings("NullAway.Init")
    private static ScratchCluster server;

    @TempDir
    Path directory;

    @BeforeAll
    static void start() throws IOException {
        server = Servers.cluster(18);
        // Only the server's setting tells which of the two names is the database.
        server.start("fsync = off\nlog_min_duration_statement = 0\nlog_line_prefix = '%m [%p] %q%u %d '\n");
        Servers.sql(server, "CREATE ROLE shop LOGIN SUPERUSER", "CREATE DATABASE shop", "CREATE DATABASE staging");
        for (String encoding : List.of("SQL_ASCII", "LATIN1", "MULE_INTERNAL")) {
            Servers.sql(
                    server,
                    "CREATE DATABASE \"%1$s\" TEMPLATE template0 LOCALE 'C' ENCODING '%1$s'".formatted(encoding));
        }
    }

    @AfterAll
    static void stop() throws IOException {
        server.close();
    }

    @Test
    void runsNeitherAnotherDatabasesStatementNorPartOfOne() throws IOException {
        psql("shop", "CREATE VIEW orders AS SELECT 5 AS id");
        int start = server.log().length();
        psql("staging", "SELECT 1 AS of_staging");
        psql("shop", "SELECT id AS joined FROM orders\nWHERE id = 5");
        psql("shop", "SELECT id AS untabbed FROM orders\nWHERE id = 6");
        Path log = Files.writeString(
                directory.resolve("server.log"),
                server.log().substring(start).replace("\tWHERE id = 6", "WHERE id = 6"));
        start = server.log().length();

        Launcher.Ended ended = Launcher.call("prove", "-d", connection("shop"), "--log", log, "--time", "4min");

        assertThat(ended.status()).as(ended.err()).isZero();
        assertThat(ended.out().replaceAll("\\s+", " ")).contains("1 of other databases (staging); 1 cut or damaged");
        assertThat(server.log().substring(start))
                .contains("AS joined FROM orders\n\tWHERE id = 5")
                .doesNotContain("of_staging", "untabbed");
    }

    @Test
    void leavesOutWhatItCannotSendByteForByte() throws IOException {
        String database = "SQL_ASCII";
        Path log = Files.write(
                directory.resolve("server.log"), """
                app@%1$s LOG:  duration: 9.000 ms  execute <unnamed>: SELECT length($1)
                app@%1$s DETAIL:  Parameters: $1 = 'Orléans'
                """.formatted(database).getBytes(StandardCharsets.ISO_8859_1));

        Launcher.call("prove", "-d", connection(database), "--log", log).assertFailed(2, "another encoding");
    }

    @Test
    void sendsTheLettersOfALogInTheDatabasesEncoding() throws IOException {
        Path log = Files.writeString(
                directory.resolve("server.log"),
                "app@LATIN1 LOG:  duration: 0.100 ms  statement: SELECT 1 / (convert_to('Orléans', 'LATIN1') = 'Orl\\351ans')::int\n",
                StandardCharsets.ISO_8859_1);
        Launcher.Ended ended =
                Launcher.call("prove", "-d", connection("LATIN1"), "--log", log, "--cache-hit", "1", "--json");
        assertThat(ended.status()).as(ended.err()).isZero();
        assertThat(ended.out()).containsPattern("\"left_out\" ?: \\[ ?]");
    }

    @Test
    void leavesOutBackslashesThatTheServerReadsAsEscapes() throws IOException {
        Path log = Files.writeString(directory.resolve("server.log"), "LOG:  statement: SELECT 'a\\tb'\n");

        Launcher.call("prove", "-d", connection("shop") + " options=-cstandard_conforming_strings=off", "--log", log)
                .assertFailed(2, "standard_conforming_strings");
    }

    @ParameterizedTest
    @ValueSource(strings = {"SQL_ASCII", "LATIN1", "MULE_INTERNAL"})
    void aSessionReadsAnyEncoding(String database) throws IOException {
        Target target = Target.privateSocket(server.socketDirectory(), "shop", database);
        try (Session session = new Connector(target, Connector.PasswordPrompt.NONE).open()) {
            assertThat(session.value("SELECT pg_catalog.convert_from('Orl\\351ans', 'LATIN1')"))
                    .isEqualTo(
                            database.equals("LATIN1")
                                    ? "Orléans"
                                    : database.equals("SQL_ASCII") ? "Orl\uFFFDans" : "Orl\uFFFD\uFFFDans");
            if (!database.equals("MULE_INTERNAL")) {
                assertThat(session.rows("SELECT 'é' || ? AS both", List.of("ü"))
                                .getFirst()
                                .text("both"))
                        .isEqualTo("éü");
            }
        }
    }

    @Test
    void replacesVariablesAsPgbenchDoes() throws IOException {
        String query =
                "SELECT 'user_:n', '12:30:n:unknown', 'a::n', $$:half :minus$$, :n::text AS \"c:n\", :two, :third";
        Path script = Files.writeString(
                server.socketDirectory().resolve("script.sql"),
                "\\set n random(7, 7)\n\\set half 0.5\n\\set minus -3\n\\set two sqrt(4)\n\\set third 1.0 / 3\n" + query
                        + ";\n");
        server.run("pgbench", List.of("-n", "-t", "1", "-f", script.toString(), connection("shop")));

        String sent = UserQueries.read(
                        new UserQueries.Sources(List.of(script), List.of(), true), Optional.empty(), _ -> {})
                .queries()
                .getFirst()
                .sql();

        assertThat(sent).contains("'user_7'");
        assertThat(server.log()).contains("statement: " + sent + ";");
    }

    private static void psql(String database, String sql) throws IOException {
        server.run("psql", List.of("-X", "-d", connection(database), "-c", sql));
    }

    private static String connection(String database) {
        return server.connectionString() + " user=shop dbname=" + database;
    }
}
