package pgahead.pagecache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ReadBurstTest {
    private static final long MS = 1_000_000;

    @Test
    void theFirstReadsLatencyAndALatePollDoNotCount() {
        List<ReadBurst.Poll> polls = new ArrayList<>();
        LongStream.rangeClosed(0, 18).forEach(ms -> polls.add(new ReadBurst.Poll(ms * MS, 3 * Math.max(0, ms - 4))));
        polls.add(new ReadBurst.Poll(90 * MS, 70));

        assertThat(ReadBurst.rateOf(polls, 60).orElseThrow()).isCloseTo(3000, within(1.0));
    }

    @Test
    void aDeviceThatServesAllAtOnceShowsNoLimit() {
        // The twenty reads of others end one by one, and then the burst's forty together.
        List<ReadBurst.Poll> polls = LongStream.rangeClosed(0, 21)
                .mapToObj(ms -> new ReadBurst.Poll(ms * MS, ms > 20 ? 61 : ms))
                .toList();

        assertThat(ReadBurst.rateOf(polls, 60)).isEmpty();
    }
}
