package pgahead.postgres.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.client.SqlSplitter;
import pgahead.util.BadInputException;

class QueryFileTest {
    private static final String SCRIPT = """
            -- a comment; with 'quotes
            SELECT 'a;''b', "c;" /* d; /* nested; */ */ FROM t; select 2;

            with x as (select $q$ ; $$ ; $q$, E'\\'; ', a$b$ from t) -- tail;
            table x
            ;;
            \\timing on
            DELETE FROM t;
            SET search_path = app;
            (values (1)) -- no semicolon
            """;

    @TempDir
    Path directory;

    @Test
    void splitsAsPsqlDoesAndNamesEachByLine() throws IOException {
        QueryFile file = read(SCRIPT.getBytes(StandardCharsets.UTF_8));
        assertThat(file.queries()).extracting(Query::name).containsExactly("line 2", "line 2 (2)", "line 4", "line 10");
        assertThat(file.queries().get(2).sql()).startsWith("with x").endsWith("-- tail;\ntable x");
        assertThat(file.queries().getLast().sql()).isEqualTo("(values (1))");
        assertThat(file.leftOut())
                .extracting(left -> left.name() + ": " + left.reason())
                .satisfiesExactly(
                        first -> assertThat(first).startsWith("line 7: psql's"),
                        second -> assertThat(second).startsWith("line 8: DELETE writes"),
                        third -> assertThat(third).startsWith("line 9: SET"));
    }

    @Test
    void namesQueriesAsTheirCommentsDo() throws IOException {
        String script = """
            -- name: open_orders :many
            -- Those that have not been shipped.

            SELECT 1;
            SELECT 2;
            --NAME:Monthly totals
            \\set month random(1, 12)
            SELECT :month;
            -- name: open_orders
            SELECT 3;
            -- name: purge
            DELETE FROM t;
            """;
        for (String lineEnd : List.of("\n", "\r\n", "\r")) {
            QueryFile file = read(script.replace("\n", lineEnd).getBytes(StandardCharsets.UTF_8));
            assertThat(file.queries())
                    .extracting(Query::name)
                    .containsExactly("open_orders", "line 5", "Monthly totals", "open_orders (2)");
            assertThat(file.leftOut()).extracting(QueryFile.LeftOut::name).containsExactly("purge");
        }
    }

    @Test
    void readsTheSameHoweverItWasSaved() throws IOException {
        QueryFile clean = read(SCRIPT.getBytes(StandardCharsets.UTF_8));
        assertThat(read(("\uFEFF" + SCRIPT.replace("\n", "\r\n")).getBytes(StandardCharsets.UTF_8)))
                .isEqualTo(clean);
        assertThat(read(SCRIPT.replace("\n", "\r").getBytes(StandardCharsets.UTF_16)))
                .isEqualTo(clean);
    }

    @ParameterizedTest
    @ValueSource(strings = {"'", "\"", "$a$", "/*", "E'\\'"})
    void keepsWhatComesBeforeSomethingUnclosed(String opening) throws IOException {
        QueryFile file = read(("select 1;\nselect " + opening + ";\nselect 3;").getBytes(StandardCharsets.UTF_8));
        assertThat(file.queries()).extracting(Query::sql).containsExactly("select 1");
        assertThat(file.leftOut()).singleElement().asString().contains("line 2", "never closed");
    }

    @Test
    void refusesWhatIsTooLongOrNotText() {
        Map.of(
                        "select 1;".repeat(201),
                        "201 statements",
                        " ".repeat(2 << 20),
                        "1 MB",
                        "select 1;\nselect 'é'",
                        "line 2")
                .forEach((text, words) -> assertThatThrownBy(() -> read(text.getBytes(StandardCharsets.ISO_8859_1)))
                        .isInstanceOf(BadInputException.class)
                        .hasMessageContaining(words));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            \\set n 5                       | pgbench replaces and psql does not
            \\set n random(1, 10 * :other)  | :n has no value
            \\set k random(1, 9)~SELECT :k AS n \\gset | \\gset
            """)
    void leavesOutAVariableInQuotesWhoseValueIsNotCertain(String lines, String words) throws IOException {
        QueryFile file = read((lines.replace('~', '\n') + "\nSELECT 'user_:n';").getBytes(StandardCharsets.UTF_8));
        assertThat(file.leftOut()).singleElement().asString().contains(words);
    }

    @Property(seed = "4", tries = 500)
    void nothingInsideQuotesEndsAStatement(@ForAll("awkward") String text) {
        List<String> statements = List.of(
                "select '" + text.replace("'", "''") + "'",
                "select \"" + text.replace("\"", "\"\"") + "\"",
                "select e'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'",
                "select $tag$" + text + "$tag$");
        assertThat(SqlSplitter.split(String.join(";", statements)))
                .extracting(SqlSplitter.Statement::sql)
                .isEqualTo(statements);
    }

    @Provide
    Arbitrary<String> awkward() {
        return Arbitraries.strings().withChars("e;'\"$\\-/*\n ").ofMaxLength(12);
    }

    private QueryFile read(byte[] bytes) throws IOException {
        return QueryFile.read(Files.write(directory.resolve("queries.sql"), bytes), "", 1, Map.of(), ScriptServer.NONE);
    }
}
