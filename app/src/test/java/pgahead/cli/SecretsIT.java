package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.workload.Secrets;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Secrets are planted in the statements and errors of a real server, and looked for in all that pgahead writes. */
class SecretsIT {
    private static final long SEED = 23;
    /** No setting bears on queries that read no table, so a proof ends long before this. */
    private static final String AMPLE_TIME = "4min";
    /** The other secrets are digits, which a timing could have too; so the statements' own texts are searched for those. */
    private static final Pattern WORDS = Pattern.compile("(?i)qzx|c0ffee|1011011101");

    private static final List<String> FAILING = List.of(
            "SELECT 'qzxSecret'::regclass",
            "SELECT 'qzxSecret'::regrole",
            "SELECT 'qzxSecret(int)'::regprocedure",
            "SELECT 'qzxSecret'::int",
            "SELECT current_setting('qzxSecret.key')",
            "SELECT note::int FROM t",
            "SELECT '{qzxSecret'::jsonb",
            "SELECT fail('qzxSecret', 'P0001') AS raised",
            "SELECT fail('qzxSecret', '42P01') AS disguised",
            "SELECT fail(note, '25006') FROM t");

    @SuppressWarnings("NullAway.Init")
    private static ScratchCluster server;

    @TempDir
    Path directory;

    @BeforeAll
    static void start() throws IOException {
        server = Servers.cluster(18);
        server.start("fsync = off\nautovacuum = off\nmax_connections = 50\ntrack_activity_query_size = 200\n");
        Servers.sql(server, "CREATE TABLE t AS SELECT 1 AS k, 'qzxRow' AS note", "CREATE ROLE app", """
                CREATE FUNCTION fail(secret text, state text) RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN
                RAISE NOTICE '%', secret; RAISE USING MESSAGE = secret, DETAIL = secret, HINT = secret, ERRCODE = state; END $$""");
    }

    @AfterAll
    static void stop() throws IOException {
        server.close();
    }

    @Test
    void watchShowsNone() throws Exception {
        Random random = new Random(SEED);
        Path saved = directory.resolve("watch.json");
        Path report = directory.resolve("watch.html");
        List<String> utilities = List.of(
                "SET app.jwt = \"qzxSecret\"",
                "ALTER ROLE app SET app.key = qzxSecret",
                "DO $$ BEGIN PERFORM 'qzxSecret'; END $$",
                "COPY t TO STDOUT (NULL qzxSecret)");
        int sessions = 24;
        try (ExecutorService clients = Executors.newCachedThreadPool();
                Session blocker = server.connect()) {
            blocker.execute("BEGIN; LOCK t");
            List<Future<String>> waiting = new ArrayList<>();
            for (int index = 0; index < sessions; index++) {
                boolean standard = index % 2 == 0;
                // All of a message is shown while its first statement waits. The alias keeps the sessions apart.
                String sql = "SELECT 1 AS a" + index + " FROM t; "
                        + (index < utilities.size() ? utilities.get(index) : Secrets.query(random, standard));
                String connection = server.connectionString() + " options=-cstandard_conforming_strings=" + standard;
                Path script = Files.writeString(
                        server.socketDirectory().resolve(index + ".sql"), sql.replace("t; ", "t\\; "));
                waiting.add(clients.submit(
                        () -> server.run("psql", List.of("-Xq", "-d", connection, "-f", script.toString()))));
            }
            while (!Servers.sql(server, "SELECT count(*) FROM pg_locks WHERE NOT granted")
                    .equals("" + sessions)) {
                assertThat(waiting).noneMatch(Future::isDone);
                Thread.sleep(50);
            }
            assertThat(Servers.sql(server, "SELECT query FROM pg_stat_activity"))
                    .containsPattern(WORDS);

            Launcher watch = new Launcher(
                    List.of(),
                    "watch",
                    "-d",
                    server.connectionString(),
                    "--metrics",
                    "0",
                    "--save",
                    saved,
                    "--report",
                    report);
            watch.awaitProgress("/metrics");
            String metrics =
                    metricsWithSessions(URI.create(watch.errSoFar().replaceFirst("(?s).*(http://\\S+).*", "$1")));
            watch.process.destroy();
            Launcher.Ended ended = watch.await();
            blocker.execute("ROLLBACK");

            List<String> shown =
                    ProveIT.strings(new JsonMapper().readTree(saved).get("queries"), "query");
            assertThat(shown)
                    .hasSize(sessions)
                    .noneMatch(Secrets.ANY.asPredicate())
                    .contains("SELECT $1 AS a0 FROM t; SET ...", "SELECT $1 AS a3 FROM t; COPY t ...");
            assertNoSecret(ended.out(), ended.err(), metrics, Files.readString(saved), Files.readString(report));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"--log", "--queries"})
    void proveShowsNone(String option) throws IOException {
        Random random = new Random(SEED);
        List<String> working = IntStream.range(0, 6)
                .mapToObj(index -> Secrets.query(random, true)
                        .replace("count(*) FROM t", "count(*) AS a" + index + " FROM (VALUES ('a')) t (note)"))
                .toList();
        List<String> statements = Stream.of(working, FAILING, List.of("SET app.jwt = qzxSecret"))
                .flatMap(List::stream)
                .toList();
        Path input = Files.writeString(
                directory.resolve("input"),
                option.equals("--log")
                        ? statements.stream()
                                .map(sql -> "app@postgres LOG:  duration: 0.010 ms  statement: "
                                        + sql.replace("\n", "\n\t") + "\n")
                                .collect(Collectors.joining())
                        : String.join(";\n", statements)
                                + ";\n\\set a 'qzxSecret'\nSELECT :a;\n\\set b 1qzxSecret\nSELECT :b;\n\\echo qzxSecret\nSELECT 'qzx");
        Path saved = directory.resolve("prove.json");
        Path report = directory.resolve("prove.html");

        Launcher.Ended ended = Launcher.call(
                "prove",
                "-d",
                server.connectionString(),
                option,
                input,
                "--time",
                AMPLE_TIME,
                "--save",
                saved,
                "--report",
                report);

        assertThat(ended.status()).as(ended.err()).isZero();
        JsonNode result = new JsonMapper().readTree(saved);
        assertThat(ProveIT.strings(result.get("queries"), "sql"))
                .filteredOn(sql -> sql.startsWith("SELECT count(*) AS a"))
                .as(ended.err())
                .hasSameSizeAs(working)
                .noneMatch(Secrets.ANY.asPredicate());
        assertThat(ProveIT.strings(result.get("left_out"), "reason"))
                .filteredOn(reason -> reason.contains("SQLSTATE"))
                .hasSameSizeAs(FAILING)
                .anyMatch(reason -> reason.contains("undefined_table (SQLSTATE 42P01)"));
        assertNoSecret(ended.out(), ended.err(), Files.readString(saved), Files.readString(report));
    }

    @Test
    void proveShowsThemWhenAsked() throws IOException {
        Path input = Files.writeString(directory.resolve("q.sql"), "SELECT 'qzxShown'; SELECT 'qzxFailed'::regclass");

        JsonNode result = Launcher.call(
                        "prove",
                        "-d",
                        server.connectionString(),
                        "--queries",
                        input,
                        "--time",
                        AMPLE_TIME,
                        "--show-values",
                        "--json")
                .json();

        assertThat(result.at("/queries/0/sql").asString()).isEqualTo("SELECT 'qzxShown'");
        assertThat(result.at("/left_out/0/reason").asString()).contains("qzxfailed");
    }

    private static String metricsWithSessions(URI address) throws Exception {
        while (true) {
            try (InputStream page = address.toURL().openStream()) {
                String text = new String(page.readAllBytes(), StandardCharsets.UTF_8);
                if (text.matches("(?s).*\npgahead_watch_session_seconds_total\\S* [1-9].*")) {
                    return text;
                }
            }
            Thread.sleep(100);
        }
    }

    private static void assertNoSecret(String... written) {
        for (String text : written) {
            assertThat(text).doesNotContainPattern(WORDS);
        }
    }
}
