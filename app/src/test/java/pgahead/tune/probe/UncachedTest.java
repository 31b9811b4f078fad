package pgahead.tune.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

class UncachedTest {
    @Test
    void separatesByTimeAndBelievesNoMoreReadsThanTheServerCounted() {
        List<PageReads.Fetch> fetches = DoubleStream.of(1, 2, 9, 14, 90, 800, 820, 900)
                .mapToObj(us -> new PageReads.Fetch(0, us))
                .toList();
        Uncached uncached = Uncached.learntFrom(fetches);
        assertThat(uncached.timesIn(new PageReads.Batch(fetches, 6, 0))).containsExactly(900.0, 820.0, 800.0);
        assertThat(uncached.timesIn(new PageReads.Batch(fetches, 0, 0))).isEmpty();
        assertThat(Uncached.learntFrom(fetches.subList(0, 4)).timesIn(new PageReads.Batch(fetches.subList(0, 4), 4, 0)))
                .isEmpty();
    }
}
