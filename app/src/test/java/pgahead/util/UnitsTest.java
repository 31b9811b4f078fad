package pgahead.util;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.StringLength;

class UnitsTest {
    @Property(tries = 300, seed = "1")
    void aPrintedSizeReadsBackInAnyCase(
            @ForAll @IntRange(max = 100_000) int count, @ForAll @IntRange(max = 40) int shift) {
        long bytes = (long) count << shift;
        assertThat(Units.parseBytes(Units.exactSize(bytes))).isEqualTo(bytes);
        assertThat(Units.parseBytes(" " + Units.exactSize(bytes).toUpperCase(Locale.ROOT)))
                .isEqualTo(bytes);
    }

    @Property(tries = 1000, seed = "1")
    void anyTextIsASizeOrAClearError(
            @ForAll @Chars({'0', '9', '.', ' ', '-', 'e', 'T', 'B', 'k', ','}) @StringLength(max = 30) String text) {
        Throwable failure =
                catchThrowable(() -> assertThat(Units.parseBytes(text)).isNotNegative());
        if (failure != null) {
            assertThat(failure).isInstanceOf(BadInputException.class).hasMessageContaining(text);
        }
    }

    @Example
    void takesPostgresUnitsAndRefusesABareNumber() {
        assertThat(Units.parseBytes("1.5 GB")).isEqualTo(1536 * Units.MB);
        assertThat(Units.parseTime("5min")).isEqualTo(Duration.ofMinutes(5));
        assertThat(Units.parseTime(".5s")).isEqualTo(Duration.ofMillis(500));
        for (String text : List.of("20", "5m", "-1s", "1,5s", "999999999999999999d")) {
            assertThatThrownBy(() -> Units.parseTime(text)).isInstanceOf(BadInputException.class);
        }
    }
}
