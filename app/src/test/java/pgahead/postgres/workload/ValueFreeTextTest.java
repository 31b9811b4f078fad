package pgahead.postgres.workload;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValueFreeTextTest {
    /** Cut at every place, as {@code track_activity_query_size} may. */
    @Property(seed = "23", tries = 1500)
    void showsNoSecretOfAnyStatementWhereverItIsCut(@ForAll long seed, @ForAll boolean standard) {
        Random random = new Random(seed);
        String sql = random.nextInt(3) == 0 ? Secrets.query(random, standard) : Secrets.statement(random, standard);
        for (int length = sql.length(); length > 0; length--) {
            StatementText text = new StatementText(sql.substring(0, length));
            String shown = List.of(
                            text.withoutValues(), QueryName.of(text.withoutValues()), text.firstWord(), text.words())
                    .toString();
            if (Secrets.ANY.matcher(shown).find()) {
                throw new AssertionError(sql.substring(0, length) + "\nis shown as\n" + shown);
            }
        }
    }

    @Property(seed = "23", tries = 500)
    void showsNoSecretOfAnyError(@ForAll long seed) {
        Random random = new Random(seed);
        String sql = Secrets.query(random, random.nextBoolean());
        String secret = Secrets.ANY
                .matcher(sql)
                .results()
                .findFirst()
                .map(found -> found.group())
                .orElse("qzx");
        for (String message :
                List.of("relation \"%s\" does not exist", "permission denied for table %s", "%s", "t.%s(k)")) {
            assertThat(ValueFreeError.of("42P01", message.formatted(secret), sql))
                    .startsWith("undefined_table (SQLSTATE 42P01); ")
                    .doesNotContainPattern(Secrets.ANY);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SELECT "a b", 'x' FROM s.t /* c */ WHERE k = $1 AND n > -5.5  | SELECT "a b", $2 FROM s.t WHERE k = $1 AND n > -$3
            SELECT 1 FROM t WHERE a = true AND b IS NOT FALSE AND c IS NULL | SELECT $1 FROM t WHERE a = $2 AND b IS NOT FALSE AND c IS NULL
            SELECT a FROM t WHERE b ~ '\\d' ORDER BY a                    | SELECT a FROM t WHERE b ~ $1 ORDER BY a
            SELECT a FROM t WHERE b = 'it\\'s' ORDER BY a                 | SELECT a FROM t WHERE b = $1 ...
            BEGIN; SET LOCAL app.jwt = "x"; DELETE FROM t; COMMIT         | BEGIN; SET LOCAL ...; DELETE FROM t; COMMIT
            ALTER ROLE app SET app.key = x                                | ALTER ROLE ...
            VACUUM (FULL, PARALLEL 4) public."Orders"                     | VACUUM (FULL, ...) public."Orders"
            autovacuum: VACUUM ANALYZE public.t (to prevent wraparound)   | autovacuum: VACUUM ANALYZE public.t (to prevent wraparound)
            CREATE UNIQUE INDEX CONCURRENTLY i ON ONLY s.t (k) WHERE k > 1 | CREATE UNIQUE INDEX CONCURRENTLY i ON ONLY s.t ...
            ALTER TABLE IF EXISTS t ADD note text DEFAULT 'x'             | ALTER TABLE IF EXISTS t ...
            COPY public.t (k, note) TO stdout                             | COPY public.t ...
            COPY (SELECT k FROM t WHERE k = 1) TO '/x'                    | COPY (SELECT k FROM t WHERE k = $1) ...
            REFRESH MATERIALIZED VIEW CONCURRENTLY totals                 | REFRESH MATERIALIZED VIEW CONCURRENTLY totals
            EXPLAIN ANALYZE SELECT k FROM t LIMIT 1                       | EXPLAIN ANALYZE SELECT k FROM t LIMIT $1
            DECLARE c CURSOR FOR SELECT k FROM t LIMIT 1                  | DECLARE ... FOR SELECT k FROM t LIMIT $1
            DO $$ BEGIN END $$                                            | DO ...
            """)
    void keepsWhatTellsStatementsApart(String sql, String shown) {
        assertThat(new StatementText(sql).withoutValues()).isEqualTo(shown);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            42P01 | relation "s.absent" does not exist                | true
            42703 | column a.Note does not exist                      | true
            42501 | permission denied for table absent                | true
            42883 | operator does not exist: integer = text           | true
            25006 | cannot execute SELECT FOR UPDATE in a read-only transaction | true
            42P01 | relation "view" does not exist                    | false
            22P02 | invalid input syntax for type integer: "a"        | false
            P0001 | 12                                                | false
            P0001 | -.-                                               | false
            """)
    void showsAMessageThatHasOnlyKnownWordsAndTheStatementsNames(String state, String message, boolean isShown) {
        String cause = ValueFreeError.of(state, message, "SELECT a.\"Note\", 'view'::regclass FROM s.absent a");
        assertThat(cause)
                .matches(isShown ? "\\Q" + message + "\\E" : "\\w+ \\(SQLSTATE " + state + "\\); .*--show-values.*");
    }
}
