package pgahead.prove.scratch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import org.junit.jupiter.api.Test;

class BreakEvensTest {
    @Test
    void findsWhereTheTimesCross() {
        List<Double> shares = List.of(0.01, 0.1, 1.0);
        assertThat(BreakEvens.crossing(shares, List.of(0.05, 0.5, 5.0), 2, true))
                .isCloseTo(0.2, within(1e-9));
        assertThat(BreakEvens.crossing(shares, List.of(0.05, 0.5, 2.0), 2, false))
                .isCloseTo(0.2, within(1e-9));
        assertThat(BreakEvens.crossing(shares, List.of(2.0, 20.0, 200.0), 0, true))
                .isCloseTo(0.005, within(1e-9));
    }
}
