package pgahead.postgres.workload;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** However a log has a query and its time, it is that one query with that time. */
class LogShapesTest {
    private static final String QUERY = "SELECT max(note) FROM orders WHERE id = 5";
    private static final String PREFIX = "2026-01-05 07:00:00.000 UTC [71] app@shop ";
    private static final String TIMED = "duration: 900.000 ms  statement: " + QUERY;

    @TempDir
    Path directory;

    static Stream<String> logs() {
        return Stream.of(
                PREFIX + "LOG:  statement: " + QUERY + "\n" + PREFIX.replace("71", "72") + "LOG:  duration: 5.000 ms\n"
                        + PREFIX + "LOG:  duration: 900.000 ms",
                PREFIX + "LOG:  duration: 100.000 ms  statement: DECLARE \"c 1\" NO SCROLL CURSOR FOR " + QUERY + "\n"
                        + PREFIX + "LOG:  duration: 800.000 ms  statement: FETCH FORWARD 9 FROM \"c 1\"",
                PREFIX + "LOG:  duration: 900.000 ms  statement: COPY (" + QUERY + ") TO STDOUT WITH CSV",
                PREFIX + "LOG:  duration: 900.000 ms  statement: EXECUTE p(5)\n" + PREFIX
                        + "DETAIL:  prepare: PREPARE p AS " + QUERY.replace("5", "$1"),
                PREFIX + "LOG:  duration: 800.000 ms  bind <unnamed>: " + QUERY + "\n" + PREFIX
                        + "LOG:  duration: 100.000 ms  execute <unnamed>: " + QUERY,
                "{\"textPayload\":\"2026-01-05 07:00:00.000 UTC [71]: [3-1] db=shop,user=app LOG:  " + TIMED + "\"}",
                "[\n  {\n    \"textPayload\": \"2026-01-05 07:00:00.000 UTC [71]: [3-1] db=shop,user=app LOG:  " + TIMED
                        + "\"\n  }\n]",
                "{\"category\":\"PostgreSQLLogs\",\"properties\":{\"errorLevel\":\"LOG\",\"processId\":71,\"message\":\"2026-01-05 07:00:00 UTC-65a1.47-LOG:  "
                        + TIMED + "\"}}",
                "{\"logger\":\"instance\",\"msg\":\"Starting\"}\n{\"logger\":\"postgres\",\"msg\":\"record\",\"record\":{\"error_severity\":\"LOG\",\"database_name\":\"shop\",\"message\":\""
                        + TIMED + "\"}}");
    }

    @ParameterizedTest
    @MethodSource("logs")
    void findsTheQueryAndItsTime(String log) throws IOException {
        for (String saved : List.of(log + "\n", "\uFEFF" + log.replace("\n", "\r\n") + "\r\n\r\n")) {
            assertThat(read(saved)).singleElement().satisfies(query -> {
                assertThat(query.name()).isEqualTo("max of orders where id");
                assertThat(query.use().orElseThrow().meanLoggedMs()).isEqualTo(900);
            });
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "id IN (%s) | 1::BIGINT",
                "id IN (%s) | CAST(1 AS int)",
                "(a, b) IN (%s) | (1, 'x')",
                "id = ANY (ARRAY[%s]) | -1",
                "id IN (VALUES %s) | ('x'::uuid)"
            })
    void listsOfAnyLengthAreOneQuery(String condition, String item) throws IOException {
        assertThat(read(IntStream.rangeClosed(1, 30)
                        .mapToObj(length -> PREFIX
                                + "LOG:  duration: 1.000 ms  statement: SELECT note FROM orders WHERE "
                                + condition.replace("%s", String.join(", ", Collections.nCopies(length, item))) + "\n")
                        .collect(Collectors.joining())))
                .hasSize(1);
    }

    @Test
    void leavesOutAMonitorsQueries() throws IOException {
        assertThat(
                        read(
                                PREFIX + "LOG:  " + TIMED + "\n" + PREFIX
                                        + "LOG:  duration: 990.000 ms  statement: SELECT count(*) FROM pg_proc p JOIN pg_catalog.pg_extension e ON true\n"))
                .extracting(Query::name)
                .containsExactly("max of orders where id");
    }

    private List<Query> read(String log) throws IOException {
        Path file = Files.writeString(directory.resolve("server.log"), log);
        return UserQueries.read(new UserQueries.Sources(List.of(), List.of(file), false), Optional.of("shop"), _ -> {})
                .queries();
    }
}
