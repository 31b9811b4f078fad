package pgahead.replay.follow;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Optional;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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
        Window window = new Window(needs, false, own);
        long inBatches = 0;
        for (long replayed = 0;
                replayed < needs.end();
                replayed = Math.min(needs.end(), replayed + random.nextInt(300))) {
            window.replayReached(replayed, true);
            Optional<Window.Batch> batch = window.next(budget);
            if (batch.isPresent()) {
                assertThat(batch.get().from()).isEqualTo(window.served()).isGreaterThanOrEqualTo(replayed);
                assertThat(batch.get().keys()).isSorted().doesNotHaveDuplicates();
                window.finished(batch.get(), 0);
                inBatches += batch.get().to() - batch.get().from();
            }
            assertThat(window.lead()).isBetween(1L, (long) budget);
        }
        window.replayReached(needs.end(), true);
        assertThat(inBatches + own.tooLate).isEqualTo(needs.end());
    }

    @Test
    void sortsEverythingOnlyWhereThatMerges() {
        assertThat(new Window(uniform(new SplittableRandom(1), 30_000, 60_000), false, counts)
                        .next(100_000)
                        .orElseThrow()
                        .to())
                .isEqualTo(30_000);
        assertThat(new Window(uniform(new SplittableRandom(1), 30_000, 60_000_000), false, counts)
                        .next(100_000)
                        .orElseThrow()
                        .to())
                .isEqualTo(1024);
    }

    @Test
    void shrinksAfterAnEvictionAndGrowsBack() {
        Window window = new Window(uniform(new SplittableRandom(1), 300_000, 60_000), false, counts);
        window.finished(window.next(100_000).orElseThrow(), 0);
        window.replayReached(4000, true);
        window.evicted(false);
        assertThat(window.next(100_000).orElseThrow())
                .extracting(Window.Batch::from, Window.Batch::to)
                .containsExactly(4000L, 4200L);
        window.replayReached(24_000, true);
        assertThat(window.next(100_000).orElseThrow().to()).isEqualTo(25_000);
    }

    @Test
    void leavesAShortLeadToAServerThatPrefetchesAndTriesAgainLater() {
        Window window = new Window(uniform(new SplittableRandom(1), 300_000, 60_000), true, counts);
        window.finished(window.next(100_000).orElseThrow(), 0);
        window.replayReached(4000, false);
        window.evicted(false);
        window.replayReached(24_000, false);
        assertThat(window.next(100_000)).isEmpty();
        window.replayReached(104_000, false);
        assertThat(window.next(100_000)).isPresent();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "cp /mnt/wal/%f %p | /mnt/wal",
                "gunzip < /mnt/wal/%f.gz > %p | /mnt/wal",
                "/bin/cp \"/my wal/%f\" \"%p\" | /my wal",
                "pgbackrest --stanza=a archive-get %f %p |",
                "scp host:/wal/%f %p |"
            })
    void findsTheArchiveOnlyInASimpleRestoreCommand(String command, Path archive) {
        assertThat(RecoverySettings.archiveIn(command)).isEqualTo(Optional.ofNullable(archive));
    }

    private static NeededBlocks uniform(SplittableRandom random, int count, int tableBlocks) {
        NeededBlocks needs = new NeededBlocks();
        for (int index = 0; index < count; index++) {
            needs.add(100L * index, RelationKeys.key(0, Fork.MAIN, random.nextInt(tableBlocks)));
        }
        return needs;
    }
}
