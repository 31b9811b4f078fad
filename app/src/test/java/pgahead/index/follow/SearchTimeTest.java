package pgahead.index.follow;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import pgahead.stream.engine.Clock;

class SearchTimeTest implements Clock {
    private static final long STEP_NANOS = 1_000_000;

    private final SearchTime time = new SearchTime(this);
    private long nanos;

    @Test
    void searchesLessWhileThatIsInVainAndAgainOnceItHasPaid() {
        assertThat(shareSpentIn(5)).isGreaterThan(0.05);
        shareSpentIn(30);
        assertThat(shareSpentIn(60)).isBetween(0.01, 0.015);
        time.earn(1_000_000_000);
        assertThat(shareSpentIn(5)).isGreaterThan(0.05);
    }

    private double shareSpentIn(int seconds) {
        int spentSteps = 0;
        for (int step = 0; step < 1000 * seconds; step++, nanos += STEP_NANOS) {
            if (time.allowsAnotherBackend(SearchTime.Account.LONG_WAITER)) {
                time.spend(SearchTime.Account.LONG_WAITER, STEP_NANOS);
                spentSteps++;
            }
        }
        return spentSteps / (1000.0 * seconds);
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
