package pgahead.replay.follow;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BufferModelTest {
    private static final int BUFFERS = 1000;
    private final BufferModel model = new BufferModel(BUFFERS);

    @Test
    void keepsAUsedBlockForMoreSweepsThanAnUnusedOne() {
        use(1, BUFFERS);
        use(2, 2);
        use(BUFFERS + 1, BUFFERS + 500);
        assertThat(model.use(2, 0)).isEqualTo(BufferModel.BUFFERED);
        assertThat(model.use(1, 0)).as("the first to be evicted").isZero();
        assertThat(model.use(3, 0)).isEqualTo(1);
    }

    @Test
    void takesAnEvictionForDoneOnlyWellAfterReplayHasPassedIt() {
        use(1, 3 * BUFFERS);
        model.replayReached(BUFFERS + 200);
        assertThat(model.surelyWritten()).isZero();
        model.replayReached(2 * BUFFERS);
        assertThat(model.surelyWritten()).isBetween(700L, 800L);
        assertThat(model.use(1, 0)).isEqualTo(BufferModel.NOT_LATELY);
        assertThat(model.use(900, 0)).isGreaterThanOrEqualTo(model.surelyWritten());
    }

    /** Each block at the position of its own number. */
    private void use(int first, int last) {
        for (long key = first; key <= last; key++) {
            model.use(key, key);
        }
    }
}
