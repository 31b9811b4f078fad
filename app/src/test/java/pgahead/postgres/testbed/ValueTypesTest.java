package pgahead.postgres.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValueTypesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            17                                                 | integer
            12345678901                                        | bigint
            0049                                               | text
            2026-03-01 00:00:00+01                             | timestamptz
            2026-03-01T00:00:00.000Z                           | timestamptz
            4 days                                             | interval
            1 year 2 mons -3 days +04:05:06.5                  | interval
            0 years 0 mons 4 days 0 hours 0 mins 0.0 secs      | interval
            01:30:00                                           | interval
            4 days ago                                         | text
            \\x0100                                            | bytea
            {"k": 1}                                           | jsonb
            [{"k": 1}]                                         | jsonb
            [draft]                                            | text
            {1,NULL,3}                                         | integer[]
            {"2026-03-01 00:00:00+01"}                         | timestamptz[]
            {new,"on hold"}                                    | text[]
            """)
    void knowsWhatDriversSend(String value, String type) {
        assertThat(ValueTypes.of(List.of(value))).isEqualTo(type);
    }

    @Test
    void takesATypeThatFitsEveryValue() {
        assertThat(ValueTypes.of(List.of("1", "2.5"))).isEqualTo("numeric");
        assertThat(ValueTypes.of(List.of("{}", "{" + "1,".repeat(100_000) + "a}")))
                .isEqualTo("text[]");
    }
}
