package pgahead.server;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.common.Units;

class CacheHitTest {
    @ParameterizedTest
    @CsvSource({"101, 21, 0.84", "101, 1, 0.8", "2, 21, 0.99"})
    void addsWhatTheKernelCanHold(long dataGb, long cacheGb, double share) {
        assertThat(CacheHit.of(8e6, 2e6, dataGb * Units.GB, Units.GB, cacheGb * Units.GB, "memory")
                        .orElseThrow()
                        .share())
                .isEqualTo(share);
    }

    @Test
    void doesNotGuessFromAFewRequests() {
        assertThat(CacheHit.of(900, 100, Units.GB, Units.MB, Units.GB, "memory"))
                .isEmpty();
    }
}
