package pgahead.index.btree;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import pgahead.index.route.IndexRoute;
import pgahead.index.route.Route;

class BtreeTest {
    private static final BtreePage.Habits HABITS = BtreePage.Habits.EVERY_ENTRY;

    @Test
    void findsAScanFromSomeOfItsBlocksAndListsTheRest() throws IOException {
        Random random = new Random(1);
        int found = 0;
        for (int trial = 0; trial < 100; trial++) {
            long tableBlocks = 1L << random.nextInt(18, 33);
            MadeUpIndex index = MadeUpIndex.scattered(trial, 20_000, tableBlocks - 1, random.nextInt(100, 400));
            int direction = random.nextBoolean() ? 1 : -1;
            int newest = random.nextInt(2000, 18_000);
            int stride = random.nextInt(1, 4);
            long[] seen = IntStream.range(0, 24)
                    .mapToLong(age -> index.order[newest - direction * stride * age])
                    .toArray();
            Optional<Locator.Place> place = new Locator(index, HABITS, seen, tableBlocks).with(finderOf(index));
            if (place.isPresent()) {
                found++;
                Route route = routeFrom(index, place.get(), HABITS);
                while (route.end() < route.foundStep() + 1000) {
                    assertThat(route.extend(0)).isTrue();
                }
                assertThat(LongStream.range(0, 1000)
                                .map(step -> route.blockAt(route.foundStep() + step))
                                .toArray())
                        .isEqualTo(IntStream.range(0, 1000)
                                .mapToLong(step -> index.order[newest + direction * step])
                                .toArray());
            }
        }
        // The others straddle two signatures, and would be found a few blocks later.
        assertThat(found).isGreaterThan(80);
    }

    @Test
    void findsNothingInUnrelatedBlocksAndReadsLittleToLearnThat() throws IOException {
        MadeUpIndex index = MadeUpIndex.scattered(1, 500_000, 50_000, 366);
        PageFinder finder = finderOf(index);
        Random random = new Random(2);
        for (int trial = 0; trial < 1000; trial++) {
            assertThat(new Locator(index, HABITS, random.longs(32, 0, 50_000).toArray(), 50_000).with(finder))
                    .isEmpty();
        }
        assertThat(index.reads).isLessThan(150);
        assertThat(finder.bytes())
                .isEqualTo(PageFinder.bytesFor(index.pages.size(), 366))
                .isLessThan(500_000 / 2);
    }

    @Test
    void aCycleOfLeavesEnds() throws IOException {
        MadeUpIndex index = MadeUpIndex.scattered(1, 1000, 1_000_000, 100);
        index.linkRight(5, 2);
        Route route = routeFromFirstLeaf(index);
        while (route.extend(route.end())) {
            assertThat(index.reads).isLessThan(50);
        }
        assertThat(LongStream.range(0, route.end()).map(route::blockAt).distinct())
                .hasSize(500);
    }

    /** For a longer run: -Dfuzz.trials=1000000. */
    @Test
    void anyDamageGivesABoundedAnswer() throws IOException {
        Random random = new Random(3);
        long steps = 0;
        for (int trial = 0; trial < Integer.getInteger("fuzz.trials", 1500); trial++) {
            MadeUpIndex index = MadeUpIndex.scattered(trial, 1200, 100_000, 300);
            for (int damage = random.nextInt(1, 200); damage > 0; damage--) {
                byte[] page = index.pages.get(random.nextInt(1, index.pages.size()));
                switch (random.nextInt(40)) {
                    case 0 ->
                        System.arraycopy(index.pages.get(random.nextInt(index.pages.size())), 4096, page, 4096, 4096);
                    case 1 -> page[random.nextInt(8176, 8192)] = (byte) random.nextInt(6);
                    case 2, 3 -> page[random.nextInt(12, 14)] = (byte) random.nextInt();
                    case 4, 5, 6 -> {
                        int item = 8176 - 16 * random.nextInt(1, 300);
                        page[item] = 0;
                        page[item + 3] = 0;
                        page[item + 4] = (byte) random.nextInt();
                        page[item + 5] = (byte) (0x20 | random.nextInt(16));
                        page[item + 7] = 0x20;
                    }
                    default -> page[random.nextInt(24, 8176)] = (byte) random.nextInt();
                }
            }
            finderOf(index);
            for (int block = 1; block < index.pages.size(); block++) {
                Optional<BtreePage> page = BtreePage.read(index, MadeUpIndex.LEAVES, block);
                if (page.isPresent()) {
                    BtreePage.Habits habits = new BtreePage.Habits(random.nextBoolean(), random.nextBoolean());
                    Route route = routeFrom(
                            index,
                            new Locator.Place(MadeUpIndex.LEAVES, page.get(), random.nextBoolean(), 0, 0),
                            habits);
                    while (route.extend(route.end())) {
                        assertThat(index.reads).isLessThan(200);
                    }
                    assertThat(LongStream.range(route.begin(), route.end())
                                    .map(route::blockAt)
                                    .allMatch(listed -> listed >= 0 && listed < 1L << 32))
                            .isTrue();
                    steps += route.end();
                }
            }
        }
        assertThat(steps).isPositive();
    }

    private static Route routeFromFirstLeaf(MadeUpIndex index) {
        return routeFrom(
                index,
                new Locator.Place(
                        MadeUpIndex.LEAVES, BtreePage.of(index.pages.get(1)).orElseThrow(), false, 0, 0),
                HABITS);
    }

    private static Route routeFrom(MadeUpIndex index, Locator.Place place, BtreePage.Habits habits) {
        return new IndexRoute(index, MadeUpIndex.TABLE, place, Optional.empty(), habits);
    }

    private static PageFinder finderOf(MadeUpIndex index) {
        PageFinder finder = new PageFinder(MadeUpIndex.LEAVES);
        index.scan(MadeUpIndex.INDEX, (block, bytes) -> {
            BtreePage.of(bytes).ifPresent(page -> finder.add(block, page.blocks(false, HABITS)));
            return true;
        });
        return finder;
    }
}
