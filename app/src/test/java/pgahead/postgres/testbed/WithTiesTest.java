package pgahead.postgres.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WithTiesTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "ORDER BY k DESC LIMIT 10 | ORDER BY k DESC FETCH FIRST (10::bigint) ROWS WITH TIES",
                "order by f(k) limit $2 offset $3 | order by f(k) FETCH FIRST ($2::bigint + $3::bigint) ROWS WITH TIES",
                "ORDER BY k OFFSET 5 ROWS FETCH NEXT ROW ONLY | ORDER BY k FETCH FIRST (5::bigint + 1) ROWS WITH TIES",
                ", (TABLE u ORDER BY k LIMIT 1) x LIMIT 3 | , (TABLE u ORDER BY k FETCH FIRST (1::bigint) ROWS WITH TIES) x LIMIT 3"
            })
    void takesTheTiesOfEachOrderedLimit(String ending, String rewritten) {
        assertThat(WithTies.of("SELECT * FROM t " + ending)).contains("SELECT * FROM t " + rewritten);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM t LIMIT 10",
                "SELECT rank() OVER (ORDER BY k) FROM t LIMIT 10",
                "SELECT 'ORDER BY k LIMIT 10'",
                "SELECT * FROM t ORDER BY k LIMIT 10 * 2"
            })
    void leavesTheRestAlone(String sql) {
        assertThat(WithTies.of(sql)).isEmpty();
    }
}
