package pgahead.agent;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.stream.engine.Clock;

class ColdGuardTest implements Clock {
    private final ColdGuard guard = new ColdGuard(this);
    private long snapshotBlocks = 1000;
    private long nanos;

    @Test
    void aCacheThatCoolsInSmallStepsIsRefusedToo() {
        assertThat(LongStream.of(950, 900, 850, 810, 770, 730, 900).mapToObj(blocks -> save(blocks, true)))
                .containsExactly(true, true, true, true, false, false, true);
    }

    @Test
    void aDroppedTableIsNoCooling() {
        assertThat(save(1000, true)).isTrue();
        snapshotBlocks = 100;
        assertThat(save(95, true)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aColdCacheWinsOnlyAfterADayWithoutRoom(boolean hasRoom) {
        for (int hour = 0; hour < 24; hour++) {
            assertThat(save(400, hasRoom)).isFalse();
            nanos += Duration.ofHours(1).toNanos();
        }
        assertThat(save(400, hasRoom)).isEqualTo(!hasRoom);
    }

    private boolean save(long blocks, boolean hasRoom) {
        if (!guard.allows(blocks, snapshotBlocks)) {
            guard.refused(hasRoom);
            return false;
        }
        guard.saved();
        snapshotBlocks = blocks;
        return true;
    }

    @Override
    public long nanos() {
        return nanos;
    }

    @Override
    public void sleepUntil(long deadlineNanos) {
        nanos = deadlineNanos;
    }
}
