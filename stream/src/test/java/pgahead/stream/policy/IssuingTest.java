package pgahead.stream.policy;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import pgahead.stream.engine.Issue;
import pgahead.testkit.Blocks;

class IssuingTest {
    private static final int LONG_READ_BLOCKS = 32;

    private final Issuing issuing = new Issuing(Blocks.BYTES);

    @Test
    void usesTheSecondCoreOnlyForLongReadsAtAProcessorsPace() {
        issuing.missed();
        issuing.measured(500e6);
        assertThat(choose(LONG_READ_BLOCKS)).isEqualTo(Issue.AHEAD);
        issuing.measured(2e9);
        assertThat(choose(LONG_READ_BLOCKS)).isEqualTo(Issue.AHEAD_ON_SECOND_CORE);
        assertThat(choose(1)).isEqualTo(Issue.AHEAD);
    }

    @Test
    void keepsItThroughOneSlowRoundButNotOnASlowDevice() {
        issuing.missed();
        issuing.measured(2e9);
        issuing.measured(600e6);
        assertThat(choose(LONG_READ_BLOCKS)).isEqualTo(Issue.AHEAD_ON_SECOND_CORE);
        issuing.measured(100e6);
        assertThat(choose(LONG_READ_BLOCKS)).isEqualTo(Issue.AHEAD);
    }

    private Issue choose(int blocks) {
        return issuing.choose(1000, blocks, (double) blocks * Blocks.BYTES);
    }
}
