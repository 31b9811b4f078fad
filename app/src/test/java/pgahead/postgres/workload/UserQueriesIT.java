package pgahead.postgres.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.util.BadInputException;

/** Logs as real servers write them, for pgbench, psql and pgjdbc. */
class UserQueriesIT {
    private static final String AWKWARD = "it's, $2 = 'x'\n\"two\" lines";

    @TempDir
    static Path directory;

    @BeforeAll
    static void writeLogs() throws Exception {
        try (ScratchCluster server = Servers.cluster(18)) {
            server.start(
                    "logging_collector = on\nlog_destination = 'stderr,csvlog,jsonlog'\nlog_filename = 'server.log'\nlog_min_duration_statement = 0\nlog_line_prefix = '%t [%p]: [%l-1] db=%d, '\n");
            Servers.sql(server, "CREATE TABLE t (k int, note text)");
            Path script = Files.writeString(
                    server.socketDirectory().resolve("script.sql"),
                    "\\set k random(1, 1000000)\nSELECT count(*)\n  FROM t WHERE k = :k;\nUPDATE t SET k = :k;\n");
            server.run(
                    "pgbench",
                    List.of(
                            "-n",
                            "-M",
                            "prepared",
                            "-c",
                            "2",
                            "-t",
                            "15",
                            "-f",
                            script.toString(),
                            server.connectionString()));
            try (Session session = server.connect()) {
                session.rows("SELECT k FROM t WHERE note = ? AND note <> ?", List.of(AWKWARD, ""));
                session.execute("select note from t where k in (1, 2, 3)");
                session.execute("SELECT note FROM t WHERE k IN (-4)");
            }
            server.stop();
            for (String name : List.of("server.log", "server.csv", "server.json")) {
                Files.copy(server.dataDirectory().resolve("log").resolve(name), directory.resolve(name));
            }
        }
        try (OutputStream packed = new GZIPOutputStream(Files.newOutputStream(directory.resolve("server.log.gz")))) {
            Files.copy(directory.resolve("server.log"), packed);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"server.log", "server.csv", "server.json", "server.log.gz", "."})
    void groupsStatementsWithTheirValues(String name) {
        UserQueries read = read(List.of(), directory.resolve(name));

        assertThat(read.queries())
                .hasSize(3)
                .noneMatch(query -> query.sql().contains("lines") || query.sql().contains("-4"));
        QueryUse counted = useOf(read, "count");
        assertThat(counted.count()).isEqualTo(30);
        assertThat(counted.prepared()).isTrue();
        assertThat(counted.calls()).hasSizeGreaterThan(25);
        assertThat(useOf(read, "note <>").prepared()).isFalse();
        assertThat(useOf(read, "note <>").calls().getFirst().parameters())
                .containsExactly(Optional.of(AWKWARD), Optional.of(""));
        assertThat(useOf(read, " in (").count()).isEqualTo(2);
        assertThat(read.notes()).noneMatch(note -> note.contains("skipped"));
    }

    @Test
    void givesPlaceholdersTheLogsValuesOrSaysHowToGetSome(@TempDir Path own) throws IOException {
        Path file = Files.writeString(
                own.resolve("q.sql"), "select COUNT(*) from t where k = $1;\nSELECT * FROM u WHERE a = $1;");

        UserQueries read = read(List.of(file), directory.resolve("server.log"));

        assertThat(read.queries().getFirst().name()).isEqualTo("line 1");
        assertThat(read.queries().getFirst().use().orElseThrow().calls()).hasSizeGreaterThan(25);
        assertThat(read.leftOut()).singleElement().asString().contains("line 2", "log_min_duration_statement");
    }

    @ParameterizedTest
    @ValueSource(strings = {"server.log", "server.csv", "server.json"})
    void neverTakesPartOfADamagedStatement(String name, @TempDir Path own) throws IOException {
        String text = Files.readString(directory.resolve(name));
        Set<String> whole = read(List.of(), directory.resolve(name)).queries().stream()
                .map(query -> new StatementText(query.sql()).shape())
                .collect(Collectors.toSet());
        Random random = new Random(7);
        for (int trial = 0; trial < 200; trial++) {
            // The rest of a line is lost, and the next is written straight after it.
            int cut = random.nextInt(text.length() - 1);
            int nextEntry = Math.max(cut, text.indexOf(name.endsWith("json") ? "\n{" : "\n20", cut) + 1);
            Path damaged = Files.writeString(
                    own.resolve(name), text.substring(0, cut) + (nextEntry > cut ? text.substring(nextEntry) : ""));
            if (nextEntry > cut && text.charAt(Math.max(0, cut - 1)) != '\n') {
                assertThat(read(List.of(), damaged).queries())
                        .as("cut at %d", cut)
                        .isNotEmpty()
                        .allMatch(query -> whole.contains(new StatementText(query.sql()).shape()));
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            ""                                                                 | it is empty
            a LOG:  Dauer: 12.345 ms  Anweisung: SELECT 1                      | lc_messages
            a LOG:  duration: 12.345 ms                                        | durations without their statements
            a LOG:  duration: 1.000 ms  execute S_1: SELECT * FROM t LIMIT $1  | log_parameter_max_length
            a LOG:  statement: DELETE FROM t                                   | all write
            a LOG:  checkpoint starting: time                                  | no statements were logged
            not a log at all                                                   | is not a PostgreSQL log
            """)
    void saysWhyALogIsOfNoUse(String line, String words, @TempDir Path own) throws IOException {
        Path log = Files.writeString(own.resolve("server.log"), line + "\n");
        assertThatThrownBy(() -> read(List.of(), log))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(words);
    }

    @Test
    void readsScriptsAndDirectoriesAndNeverPartOfAStatement(@TempDir Path own) throws IOException {
        Files.writeString(
                own.resolve("a.sql"),
                "\\set low 10 * 2\n\\set k random(:low, :low + 999)\nexplain (analyze) select * from t where k = :k;\n");
        Files.writeString(
                own.resolve("b.sql"), "select count(*) from t\n\\if :recent\nwhere id > 9\n\\endif\n;\nselect 1;\n");

        UserQueries read = UserQueries.read(
                new UserQueries.Sources(List.of(own, own.resolve("b.sql@4")), List.of(), false),
                Optional.empty(),
                _ -> {});

        assertThat(read.queries()).extracting(Query::name).containsExactly("a.sql line 3", "b.sql line 6");
        assertThat(useOf(read, "k =").calls())
                .hasSizeGreaterThan(100)
                .allMatch(call -> call.sql().matches("select \\* from t where k = \\d{2,4}"));
        assertThat(read.queries().getLast().weight(1)).isEqualTo(5);
        assertThat(read.leftOut()).singleElement().asString().contains("b.sql line 1", "\\if");
    }

    private static UserQueries read(List<Path> files, Path log) {
        return UserQueries.read(new UserQueries.Sources(files, List.of(log), false), Optional.of("postgres"), _ -> {});
    }

    private static QueryUse useOf(UserQueries read, String words) {
        return read.queries().stream()
                .filter(query -> query.sql().contains(words))
                .findFirst()
                .orElseThrow()
                .use()
                .orElseThrow();
    }
}
