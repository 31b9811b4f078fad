package pgahead.postgres.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.log.TargetDatabase;
import pgahead.util.BadInputException;

/** A statement is run whole or not at all. The samples are what rsyslog 8.2302 and journalctl 252 made of PostgreSQL 18's messages. */
class DamagedLogsTest {
    /** What was sent for the samples, but for blanks. */
    private static final List<String> SENT = List.of(
            "SELECT count(*) FROM t\nWHERE k = 5",
            "SELECT max(k) -- it's the largest\nFROM t\nWHERE note <> 'two\nlines, #012345'",
            IntStream.range(0, 70)
                    .mapToObj(n -> "k + " + n + " AS column_" + n)
                    .collect(Collectors.joining(", ", "SELECT ", " FROM t WHERE k = 6")),
            "SELECT min(k) FROM t WHERE note = '" + "é".repeat(700) + "' AND k = 7",
            "SELECT sum(k)\nFROM t WHERE note = $1 AND k = $2");

    private static final String LEAD =
            "2026-01-05 07:00:00.000 UTC [71] app@postgres LOG:  duration: 9.000 ms  statement: ";
    private static final String OTHER = LEAD + "SELECT 1 FROM other\n";

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rsyslog-split-on-numbers-on",
                "rsyslog-split-on-numbers-off",
                "rsyslog-split-off-numbers-on",
                "rsyslog-split-off-numbers-off",
                "journalctl-split",
                "journalctl-unsplit",
                "journalctl-stderr"
            })
    void joinsWhatADaemonWrote(String name) throws IOException {
        String log = sample(name);
        UserQueries read = read(log);

        assertThat(statementsOf(read)).containsExactlyInAnyOrderElementsOf(SENT);
        assertThat(read.queries().stream()
                        .flatMap(query -> query.use().orElseThrow().calls().getFirst().parameters().stream()))
                .containsExactly(Optional.of("one\ntwo"), Optional.of("8"));
        assertThat(read.notes()).isEmpty();
        assertThat(statementsOf(read("\uFEFF" + log.replace("\n", "\r\n")))).containsExactlyInAnyOrderElementsOf(SENT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"rsyslog-split-on-numbers-on", "rsyslog-split-on-numbers-off", "journalctl-stderr"})
    void sortsOutProcessesThatTakeTurns(String name) throws IOException {
        Random random = new Random(3);
        for (int trial = 0; trial < 20; trial++) {
            UserQueries read = read(String.join("\n", interleaved(sample(name), random)) + "\n");

            assertThat(statementsOf(read)).containsExactlyInAnyOrderElementsOf(SENT);
            assertThat(read.queries())
                    .allMatch(query -> query.use().orElseThrow().count() == 3);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rsyslog-split-on-numbers-on", "rsyslog-split-on-numbers-off", "journalctl-split"})
    void takesNoPartOfAMessageThatLostAnyOfItsChunks(String name) throws IOException {
        List<String> lines = interleaved(sample(name), new Random(5));
        for (int lost = 0; lost < lines.size(); lost++) {
            List<String> rest = new ArrayList<>(lines);
            String line = rest.remove(lost);

            assertThat(statementsOf(read(String.join("\n", rest) + "\n")))
                    .as("without %s", line)
                    .containsExactlyInAnyOrderElementsOf(SENT);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rsyslog-split-on-numbers-on", "journalctl-unsplit", "journalctl-stderr", "stderr"})
    void takesNoPartOfAStatementThatWasSplitBetweenFiles(String name) throws IOException {
        String log = name.equals("stderr") ? asStderr(SENT.subList(0, 4)) : sample(name);
        for (int cut = log.indexOf('\n') + 1; cut < log.length(); cut = log.indexOf('\n', cut) + 1) {
            // The older file has the later name, as with logrotate.
            assertThat(statementsOf(read(log.substring(cut), log.substring(0, cut))))
                    .as("split before %s", log.substring(cut).lines().findFirst())
                    .isSubsetOf(SENT)
                    .hasSizeGreaterThanOrEqualTo(3);
        }
    }

    @Test
    void takesNoPartOfTheStatementInWhichALogEnds() throws IOException {
        String once = asStderr(SENT.subList(0, 2));
        for (int cut = 1; cut < once.length(); cut++) {
            assertThat(statementsOf(read(once + once.substring(0, cut))))
                    .as("cut at %d", cut)
                    .isNotEmpty()
                    .isSubsetOf(SENT);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "\nWHERE id = 5",
                "\n    WHERE id = 5",
                "\nWHERE note = 'ERROR:  five'",
                "\n-- NOTE:  five\nWHERE id = 5",
                "\ndb-1  | \tWHERE id = 5",
                "\n--",
                " -- all of them \tWHERE id = 5",
                " -- all of them#012#011WHERE id = 5",
                " -- all of them\\n\\tWHERE id = 5",
                " -- a2026-01-05 07:00:00.000 UTC [72] ERROR:  canceling statement",
                " WHERE",
                " WHERE id = 5 ORDER BY id,"
            })
    void leavesOutAndCountsAStatementWhoseRestIsNotAsTheServerWroteIt(String rest) throws IOException {
        UserQueries read = read(LEAD + "SELECT * FROM orders" + rest + "\n" + OTHER);

        assertThat(statementsOf(read)).containsExactly("SELECT 1 FROM other");
        assertThat(read.notes()).containsExactly("Entries of the log that were skipped: 1 cut or damaged.");
    }

    @Test
    void takesNoValueThatBlanksAtTheEndsOfLinesWouldChange() throws IOException {
        UserQueries read = read(sample("rsyslog-split-on-numbers-on").replace("\n", " \n"));

        assertThat(statementsOf(read)).contains(SENT.get(0), SENT.get(4)).noneMatch(sql -> sql.contains("é"));
    }

    @Test
    void leavesOutAStatementInAnotherFormatsField() throws IOException {
        assertThat(statementsOf(read("{\"log\":\"" + LEAD + "SELECT * FROM orders -- all\"}\n" + OTHER)))
                .containsExactly("SELECT 1 FROM other");
    }

    @Test
    void leavesOutAMessageOfAnUnknownDaemonThatHasFurtherChunks() throws IOException {
        String header = "<134>1 2026-01-05T07:00:00Z db postgres ";
        assertThat(statementsOf(read(header + "7 - - [5-1] LOG:  statement: SELECT * FROM orders\n"
                        + header + "8 - - [9-1] LOG:  statement: SELECT 1 FROM other\n"
                        + header + "9 - - [2-1] LOG:  checkpoint starting: time\n"
                        + header + "7 - - [5-2] \tWHERE id = 5\n")))
                .containsExactly("SELECT 1 FROM other");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "postgres[7]: [8-1] LOG:  checkpoint starting: time",
                "rsyslogd: imuxsock[pid: 7, name: postgres] from <db:postgres>: begin to drop messages due to rate-limiting",
                "systemd-journald[2]: Suppressed 12 messages from postgresql.service"
            })
    void leavesOutTheMessageBeforeThoseThatADaemonDropped(String sign) throws IOException {
        String time = "Jan  5 07:00:00 db ";
        assertThat(statementsOf(read(time + "postgres[7]: [5-1] LOG:  statement: SELECT * FROM orders\n" + time + sign
                        + "\n" + time + "postgres[8]: [5-1] LOG:  statement: SELECT 1 FROM other\n")))
                .containsExactly("SELECT 1 FROM other");
    }

    @Test
    void leavesOutAMessageThatADaemonMayHaveCutAtItsLimit() throws IOException {
        String lead = "Jan  5 07:00:00 db postgres[7]: LOG:  statement: ";
        String cut = (lead + "SELECT * FROM orders WHERE id = 1" + "0".repeat(9000)).substring(0, 8096);
        assertThat(statementsOf(read(cut + "\n" + lead + "SELECT 1 FROM other\n")))
                .containsExactly("SELECT 1 FROM other");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id,\nnote FROM t",
                "SELECT t.id, t.note\nFROM t",
                "SELECT\n* FROM t",
                "WITH a AS (\nTABLE t) TABLE a"
            })
    void trustsOnlySemicolonsInALogThatGrepHasBeenThrough(String sql) throws IOException {
        String whole = asStderr(List.of(sql + " LIMIT 1", "SELECT * FROM orders\nWHERE id = 5", sql + " LIMIT 2"));
        String filtered = whole.replaceAll("(?m)^\t.*\n", "");

        assertThat(statementsOf(read(whole))).hasSize(3);
        assertThatThrownBy(() -> read(filtered))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("as after grep");
        assertThat(statementsOf(read(filtered + LEAD + "SELECT 1 FROM other;\n")))
                .containsExactly("SELECT 1 FROM other");
    }

    @Test
    void takesMissingValuesForGrepsWorkOnlyIfTheServerLogsThem() throws IOException {
        String execute = LEAD.replace("statement", "execute S_1");
        Path log = Files.writeString(
                directory.resolve("server.log"),
                (execute + "SELECT * FROM t WHERE k = $1\n").repeat(2) + execute + "SELECT * FROM orders\n");
        Function<Boolean, UserQueries> read = logsValues -> UserQueries.read(
                new UserQueries.Sources(List.of(), List.of(log), false),
                new TargetDatabase(
                        Optional.of("postgres"),
                        Optional.empty(),
                        Set.of(),
                        Set.of(),
                        StandardCharsets.UTF_8,
                        false,
                        false,
                        logsValues),
                new UserQueries.Reading(ScriptServer.NONE, _ -> true, _ -> {}));

        assertThatThrownBy(() -> read.apply(true)).hasMessageContaining("as after grep");
        assertThat(statementsOf(read.apply(false))).containsExactly("SELECT * FROM orders");
    }

    @Test
    void keepsAQueryThatIsTheFirstLinesOfAnotherInASoundLog() throws IOException {
        List<String> both = List.of("SELECT * FROM t\nWHERE a = 1", "SELECT * FROM t\nWHERE a = 1\nAND b = 2");
        assertThat(statementsOf(read(asStderr(both) + LEAD + "\n" + asStderr(both.subList(0, 1)))))
                .containsExactlyInAnyOrderElementsOf(both);
    }

    @Test
    void leavesOutCallsWhoseValuesWereCutOrAreInAnotherEncoding() throws IOException {
        String call = """
                app@postgres LOG:  duration: 9.000 ms  execute <unnamed>: SELECT 1 FROM %s WHERE name = $1
                app@postgres DETAIL:  Parameters: $1 = '%s'
                """;
        Path log = Files.write(
                directory.resolve("latin1.log"),
                (call.formatted("towns", "Orléans")
                                + call.formatted("people", "Ann...")
                                + call.formatted("people", "Bob"))
                        .getBytes(StandardCharsets.ISO_8859_1));

        UserQueries read = read(List.of(log));

        assertThat(read.queries().stream().flatMap(query -> query.use().orElseThrow().calls().stream()))
                .singleElement()
                .satisfies(kept -> {
                    assertThat(kept.parameters()).containsExactly(Optional.of("Bob"));
                    assertThat(kept.loggedMs()).contains(9.0);
                    assertThat(kept.role()).contains("app");
                });
        assertThat(read.leftOut()).singleElement().asString().contains("towns where name", "another encoding");
        assertThat(read.notes().getLast()).contains("1 with values that are missing or cut", "1 with letters");
    }

    @Test
    void takesNoStatementFromWhatMayBeTheInsideOfAString() throws IOException {
        assertThat(statementsOf(read(LEAD + "SELECT 'a\\'; SELECT * FROM orders --'\n" + OTHER)))
                .containsExactly("SELECT 1 FROM other");
    }

    /** Three processes send the same, and their lines are mixed at random. */
    private static List<String> interleaved(String log, Random random) {
        List<Deque<String>> processes = new ArrayList<>();
        for (int process = 1; process <= 3; process++) {
            processes.add(new ArrayDeque<>(log.replaceAll("(\\w)\\[(\\d+)]: ", "$1[" + process + "$2]: ")
                    .lines()
                    .toList()));
        }
        List<String> lines = new ArrayList<>();
        while (!processes.isEmpty()) {
            lines.add(processes.get(random.nextInt(processes.size())).removeFirst());
            processes.removeIf(Deque::isEmpty);
        }
        return lines;
    }

    private static String asStderr(List<String> statements) {
        return statements.stream()
                .map(sql -> LEAD + sql.replace("\n", "\n\t") + "\n")
                .collect(Collectors.joining());
    }

    private static String sample(String name) throws IOException {
        try (InputStream bytes = DamagedLogsTest.class.getResourceAsStream(name + ".log")) {
            return new String(Objects.requireNonNull(bytes).readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    private static List<String> statementsOf(UserQueries read) {
        return read.queries().stream()
                .flatMap(query -> query.use().orElseThrow().calls().stream())
                .map(call -> call.sql().strip().replaceAll("\\s*\n\\s*", "\n"))
                .distinct()
                .toList();
    }

    private UserQueries read(String... logs) throws IOException {
        List<Path> files = new ArrayList<>();
        for (String log : logs) {
            files.add(Files.writeString(directory.resolve("server.log." + files.size()), log));
        }
        return read(files);
    }

    private static UserQueries read(List<Path> logs) {
        return UserQueries.read(new UserQueries.Sources(List.of(), logs, false), Optional.of("postgres"), _ -> {});
    }
}
