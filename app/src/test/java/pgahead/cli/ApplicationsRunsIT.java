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
import org.junit.jupiter.api.io.TempDir;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Logs of a real server, which psql has caused, are run again with the application's rows and plans. */
class ApplicationsRunsIT {
    /** Any other run than the application's divides by zero, and so is left out. */
    private static final String OF_TENANT = "SELECT 1 / count(*) FROM invoices WHERE customer = 7";

    private static ScratchCluster server;

    @TempDir
    Path directory;

    @BeforeAll
    static void start() throws IOException {
        server = Servers.cluster(18);
        server.start("fsync = off\nlog_min_duration_statement = 0\nlog_line_prefix = '%m [%p] %q%u@%d '\n");
        Servers.sql(
                server,
                "CREATE ROLE app LOGIN",
                "CREATE ROLE acme LOGIN",
                "CREATE TABLE invoices (customer int)",
                "CREATE SCHEMA acme",
                "CREATE TABLE acme.invoices AS SELECT 7 AS customer",
                "CREATE TABLE notes AS SELECT 7 AS tenant",
                "ALTER TABLE notes ENABLE ROW LEVEL SECURITY",
                "CREATE POLICY own ON notes USING (tenant = current_setting('app.tenant')::int)",
                "CREATE TABLE orders AS SELECT g::bigint AS id, g % 20 AS tenant FROM generate_series(1, 600000) g",
                "CREATE INDEX ON orders (id)",
                "GRANT USAGE ON SCHEMA acme TO PUBLIC",
                "GRANT SELECT ON invoices, acme.invoices, notes, orders TO PUBLIC",
                "VACUUM ANALYZE");
    }

    @AfterAll
    static void stop() throws IOException {
        server.close();
    }

    @Test
    void hasTheSessionsRoleAndSettingsAndUnwrapsQueries() throws IOException {
        int start = server.log().length();
        psql("acme", OF_TENANT + " AND true");
        psql("app", "SET search_path TO acme, public", OF_TENANT);
        psql("app", "SET app.tenant = 7", "SELECT 1 / count(*) FROM notes WHERE current_user = 'app'");
        psql("app", "BEGIN", "DECLARE c CURSOR FOR SELECT id FROM orders WHERE id < 9", "FETCH 5 FROM c", "COMMIT");
        psql("app", "PREPARE p (bigint) AS SELECT max(id) FROM orders WHERE id < $1", "EXECUTE p (4)");
        psql("app", "COPY (SELECT min(id) FROM orders) TO STDOUT");
        JsonNode result = prove(start);
        assertThat(result.get("left_out")).isEmpty();
        assertThat(result.get("queries").findValuesAsString("sql"))
                .hasSize(6)
                .contains("SELECT id FROM orders WHERE id < $1", "SELECT min(id) FROM orders")
                .anyMatch(sql -> sql.startsWith("SELECT max(id)"));
    }

    @Test
    void findsTheTypesThatTheDriverSent() throws Exception {
        int start = server.log().length();
        Path script = Files.writeString(
                server.socketDirectory().resolve("sent.sql"),
                "SELECT tenant FROM orders WHERE id = $1::numeric \\bind 17 \\g\n".repeat(3)
                        + "SELECT id FROM orders WHERE id = $1 AND ($2::int IS NULL OR tenant = $3) \\bind 5 5 5 \\g\n");
        server.run("psql", List.of("-X", "-d", server.connectionString(), "-f", script.toString()));
        // A driver sends the type beside the text, so that the log has no cast.
        JsonNode result =
                prove(server.log().substring(start).replace("::numeric", "").replace("::int", ""));
        assertThat(result.get("left_out")).isEmpty();
        assertThat(result.get("queries")).hasSize(2);
        assertThat(result.at("/change_request/queries/0/sent_types/parameters/0/own")
                        .asString(""))
                .isEqualTo("bigint");
    }

    @Test
    void typesByTheirValuesTheParametersThatTheServerCannotWorkOut() throws Exception {
        int start = server.log().length();
        Path script = Files.writeString(server.socketDirectory().resolve("typed.sql"), """
                SELECT id FROM orders WHERE id < 5 AND now() > now() - $1::interval \\bind '4 days' \\g
                SELECT now() - $1::interval FROM notes \\bind '01:30:00' \\g
                SELECT id FROM orders WHERE id < 6 AND now() > $1::date - $2::interval AND 'new'::name <> $3 \\bind 2026-03-01 '4 days' old \\g
                SELECT tenant FROM orders JOIN unnest($1::int[]) AS id USING (id) \\bind {1,2,3} \\g
                SELECT tenant FROM orders WHERE id < 7 AND $1::jsonb ->> 'k' = 'v' \\bind '{"k": "v"}' \\g
                """);
        server.run(
                "psql",
                List.of("-X", "-v", "ON_ERROR_STOP=1", "-d", server.connectionString(), "-f", script.toString()));
        JsonNode result = prove(server.log().substring(start).replaceAll("(\\$\\d)::[a-z\\[\\]]+", "$1"));
        assertThat(result.get("left_out")).isEmpty();
        assertThat(result.get("queries")).hasSize(5);
    }

    private JsonNode prove(int logStart) throws IOException {
        return prove(server.log().substring(logStart));
    }

    private JsonNode prove(String lines) throws IOException {
        Path log = Files.writeString(directory.resolve("server.log"), lines);
        Launcher.Ended ended = Launcher.call(
                "prove", "-d", server.connectionString(), "--log", log, "--cache-hit", "1", "--time", "4min", "--json");
        assertThat(ended.status()).as(ended.err()).isZero();
        return new JsonMapper().readTree(ended.out());
    }

    private static void psql(String role, String... statements) throws IOException {
        server.run(
                "psql",
                Stream.concat(
                                Stream.of(
                                        "-X",
                                        "-v",
                                        "ON_ERROR_STOP=1",
                                        "-d",
                                        server.connectionString() + " user=" + role),
                                Stream.of(statements).map(sql -> "--command=" + sql))
                        .toList());
    }
}
