package pgahead.postgres.workload;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueryNameTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "select t1_0.id,t1_0.body from tickets t1_0 where t1_0.owner_id=$1 and t1_0.status in ($2,$3) | tickets where owner_id, status",
                "SELECT COUNT(*) AS \"__count\" FROM \"app_ticket\" WHERE (\"app_ticket\".\"open\" = true) | count of app_ticket where open",
                "SELECT * FROM a, s.b WHERE a.b_id = b.id AND b.k::text LIKE 'x%' ORDER BY a.at DESC | a+b where k order by at",
                "SELECT * FROM a JOIN b ON a.k = b.k JOIN c USING (k) JOIN d USING (k) | a+b+2",
                "SELECT * FROM t WHERE code > md5('x') ORDER BY code LIMIT 5 | t where code ordered",
                "WITH due AS (SELECT id FROM jobs WHERE at < now()) UPDATE jobs SET n = 1 FROM due | UPDATE jobs where at",
                "SELECT * FROM t WHERE lower(mail) = 'x' FOR UPDATE | t where mail",
                "COPY public.t (a, b) TO stdout | COPY t",
                "SELECT pg_sleep(5) | SELECT pg_sleep($1)"
            })
    void isMadeOfTheTablesAndConditions(String sql, String name) {
        assertThat(QueryName.ofAll(List.of(sql))).containsExactly(name);
    }

    @Test
    void isTheSameFromALogAndFromTheServersViews() {
        List<String> logged =
                QueryName.ofAll(List.of("SELECT a FROM t WHERE k IN (1, 2)", "SELECT b FROM t WHERE k = 'x'"));
        List<String> watched =
                QueryName.ofAll(List.of("select b from t where k = $1", "SELECT a FROM t WHERE k IN ($1, $2, $3)"));

        assertThat(logged).doesNotHaveDuplicates().allMatch(name -> name.matches("t where k #\\p{XDigit}{4}"));
        assertThat(watched).isEqualTo(logged.reversed());
    }

    @Property(seed = "1")
    void anyTextHasAShortName(@ForAll("texts") String sql) {
        assertThat(QueryName.ofAll(List.of(sql)).getFirst()).hasSizeLessThanOrEqualTo(44);
    }

    @Provide
    Arbitrary<String> texts() {
        return Arbitraries.of(
                        "select from where and ( ) . , :: = t k order by with as update count 'x' $1 \"".split(" ", -1))
                .list()
                .ofMaxSize(40)
                .map(words -> String.join(" ", words));
    }
}
