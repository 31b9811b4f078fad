package pgahead.replay.follow;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import pgahead.postgres.datadir.RelationKeys;
import pgahead.wal.Fork;

/** A made-up replay, which moves on by random amounts between batches. */
class WindowTest {
    private final Counts counts = new Counts();

    @Property(tries = 60, seed = "1")
    void servesEachNeedOnceInOrderAndWithinTheBudget(
            @ForAll long seed,
            @ForAll @IntRange(min = 128, max = 50_000) int budget,
            @ForAll @IntRange(min = 1000, max = 5_000_000) int tableBlocks) {
        SplittableRandom random = new SplittableRandom(seed);
        NeededBlocks needs = uniform(random, 30_000, tableBlocks);
        Counts own = new Counts();
        Window window = new Window(needs, own);
        long inBatches = 0;
        for (long replayed = 0;
                replayed < needs.end();
                replayed = Math.min(needs.end(), replayed + random.nextInt(300))) {
            window.replayReached(replayed, true);
            Optional<Window.Stretch> batch = window.next(budget);
            if (batch.isPresent()) {
                assertThat(batch.get().from()).isEqualTo(window.served()).isGreaterThanOrEqualTo(replayed);
                assertThat(batch.get().keys()).isSorted().doesNotHaveDuplicates();
                window.finished(batch.get(), 0);
                inBatches += batch.get().to() - batch.get().from();
            }
            assertThat(window.lead()).isBetween(1L, (long) budget);
        }
        window.replayReached(needs.end(), true);
        assertThat(inBatches + own.overtaken).isEqualTo(needs.end());
    }

    @Test
    void sortsEverythingOnlyWhereThatMerges() {
        assertThat(new Window(uniform(new SplittableRandom(1), 30_000, 60_000), counts)
                        .next(100_000)
                        .orElseThrow()
                        .to())
                .isEqualTo(30_000);
        assertThat(new Window(uniform(new SplittableRandom(1), 30_000, 60_000_000), counts)
                        .next(100_000)
                        .orElseThrow()
                        .to())
                .isEqualTo(1024);
    }

    @Test
    void shrinksAfterAnEvictionAndGrowsBackMoreSlowlyEachTime() {
        Window window = new Window(uniform(new SplittableRandom(1), 300_000, 60_000), counts);
        window.finished(window.next(8000).orElseThrow(), 0);
        long held = window.lead();
        window.evicted(8000 - held);
        assertThat(leadAt(window, 100)).isBetween(1000L, 2000L);
        assertThat(leadAt(window, 31_000)).isLessThanOrEqualTo(2000);
        assertThat(leadAt(window, 40_000)).isBetween(2001L, 4000L);
        window.evicted(4000);
        assertThat(leadAt(window, 60_000)).isLessThanOrEqualTo(1000);
        assertThat(leadAt(window, 80_000)).isBetween(1001L, 2000L);
    }

    @Test
    void passesOverBlocksThatAnEarlierRecordSupplies() {
        NeededBlocks needs = new NeededBlocks();
        needs.add(100, 7, BufferModel.NOT_LATELY);
        needs.add(200, 8, 0);
        needs.add(300, 9, 1);
        assertThat(new Window(needs, counts).next(1000).orElseThrow().keys()).containsExactly(7);
        Recheck recheck = new Recheck(needs, counts);
        assertThat(recheck.next(0, 0, 1)).as("while nothing is evicted").isEmpty();
        recheck.sampled(32, 8);
        assertThat(recheck.next(0, 0, 1).orElseThrow())
                .as("once replay has written the first out")
                .containsExactly(7, 8);
        recheck.sampled(4000, 0);
        assertThat(recheck.isActive()).isFalse();
    }

    private static long leadAt(Window window, long replayed) {
        window.replayReached(replayed, true);
        for (Optional<Window.Stretch> batch = window.next(100_000); batch.isPresent(); batch = window.next(100_000)) {
            window.finished(batch.get(), 0);
        }
        return window.lead();
    }

    private static NeededBlocks uniform(SplittableRandom random, int count, int tableBlocks) {
        NeededBlocks needs = new NeededBlocks();
        for (int index = 0; index < count; index++) {
            needs.add(
                    100L * index, RelationKeys.key(0, Fork.MAIN, random.nextInt(tableBlocks)), BufferModel.NOT_LATELY);
        }
        return needs;
    }
}
