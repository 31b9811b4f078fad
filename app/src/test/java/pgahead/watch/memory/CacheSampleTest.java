package pgahead.watch.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.Units;
import pgahead.wal.Fork;

/** On a simulated cache that drops its least recently used blocks, whose reads at any size can be counted. */
class CacheSampleTest {
    private static final int BLOCKS = 120_000;
    private static final int CACHE_BLOCKS = 20_000;
    private static final int USES_PER_LOOK = 1500;
    private static final RelationFile FILE = new RelationFile(1663, 5, 16_384, Fork.MAIN, 0);

    private static final class Cache implements CacheSample.DataFiles {
        private final LinkedHashSet<Integer> byLastUse = new LinkedHashSet<>();
        private final SplittableRandom random = new SplittableRandom(1);
        private final String load;
        private final int blocks;
        private int fileBlocks = BLOCKS;
        private int uses;

        Cache(String load, int blocks) {
            this.load = load;
            this.blocks = blocks;
        }

        /** Returns the reads. */
        int use(int times) {
            int reads = 0;
            for (int end = uses + times; uses < end; uses++) {
                int block = switch (load) {
                    case "uniform" -> random.nextInt(BLOCKS);
                    case "skewed" -> (int) (((long) Math.pow(BLOCKS, random.nextDouble())) * 7919 % BLOCKS);
                    case "recent" -> (int) (BLOCKS * Math.pow(random.nextDouble(), 3));
                    case "scanning" -> uses % (5 * CACHE_BLOCKS / 2);
                    default -> uses % BLOCKS;
                };
                reads += byLastUse.contains(block) ? 0 : 1;
                byLastUse.addLast(block);
                if (byLastUse.size() > blocks) {
                    byLastUse.removeFirst();
                }
            }
            return reads;
        }

        @Override
        public Map<RelationFile, Integer> blockCounts() {
            return Map.of(FILE, fileBlocks);
        }

        @Override
        public Cached cached(RelationFile file, IntFunction<BitSet> wanted) {
            BitSet cached = new BitSet();
            wanted.apply(fileBlocks).stream().filter(byLastUse::contains).forEach(cached::set);
            return new Cached(cached, fileBlocks);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"uniform", "skewed", "recent", "scanning", "scanning all"})
    void foretellsWhatTwiceAndThreeTimesTheCacheRemove(String load) throws IOException {
        List<MemoryPoint> curve = watch(warm(load, 1), 250).curve();

        assertThat(curve).extracting(MemoryPoint::readsRemovedShare).isSorted();
        for (int times = 2; times <= 3; times++) {
            long extraBytes = (times - 1L) * CACHE_BLOCKS * Units.BLOCK_BYTES;
            assertThat(curve.stream()
                            .filter(point -> point.extraBytes() >= extraBytes)
                            .findFirst()
                            .orElseThrow()
                            .readsRemovedShare())
                    .as("%d times", times)
                    .isCloseTo(
                            1
                                    - (double) warm(load, times).use(BLOCKS)
                                            / warm(load, 1).use(BLOCKS),
                            within(0.1));
        }
    }

    @Test
    void aShortWatchHasNoCurveAndSaysHowLongOneWouldTake() throws IOException {
        Savings savings = watch(warm("uniform", 1), 3);

        assertThat(savings.curve()).isEmpty();
        assertThat(savings.memory().state()).isEqualTo(Memory.State.TOO_SHORT);
        int secondsNeeded = savings.memory().secondsNeeded().orElseThrow().intValue();
        assertThat(watch(warm("uniform", 1), secondsNeeded).curve().getLast().extraBytes())
                .isBetween((long) CACHE_BLOCKS * Units.BLOCK_BYTES, 4L * CACHE_BLOCKS * Units.BLOCK_BYTES);
        assertThat(savings.memory().cachedBytes().orElseThrow())
                .isCloseTo((long) CACHE_BLOCKS * Units.BLOCK_BYTES, withinPercentage(10));
    }

    @Test
    void theKernelsReadAheadTakesSomeOfTheGainOfSingleReads() throws IOException {
        Cache cache = warm("uniform", 1);
        CacheSample without = new CacheSample(cache, false);
        CacheSample with = new CacheSample(cache, true);
        for (int look = 0; look < 200; look++) {
            without.look();
            with.look();
            cache.use(USES_PER_LOOK);
        }

        List<MemoryPoint> curve = with.growth().savings(200).curve();
        assertThat(curve).extracting(MemoryPoint::readsRemovedShare).isSorted();
        assertThat(curve.get(8).readsRemovedShare()
                        / without.growth().savings(200).curve().get(8).readsRemovedShare())
                .isBetween(0.4, 0.9);
    }

    @Test
    void aCacheThatIsStillFillingHasNoCurve() throws IOException {
        Savings savings = watch(new Cache("uniform", BLOCKS), 30);

        assertThat(savings.curve()).isEmpty();
        assertThat(savings.memory().state()).isEqualTo(Memory.State.FILLING);
    }

    @Test
    void aDroppedFileIsNoShortageOfMemory() throws IOException {
        Cache cache = warm("uniform", 6);
        CacheSample sample = new CacheSample(cache, false);
        sample.look();
        cache.fileBlocks = 0;
        sample.look();
        sample.look();

        assertThat(sample.growth().savings(3).memory())
                .extracting(Memory::state, Memory::secondsNeeded)
                .containsExactly(Memory.State.TOO_SHORT, Optional.empty());
    }

    private static Cache warm(String load, int times) {
        Cache cache = new Cache(load, times * CACHE_BLOCKS);
        cache.use(5 * BLOCKS);
        return cache;
    }

    private static Savings watch(Cache cache, int looks) throws IOException {
        CacheSample sample = new CacheSample(cache, false);
        for (int look = 0; look < looks; look++) {
            sample.look();
            cache.use(USES_PER_LOOK);
        }
        return sample.growth().savings(looks);
    }
}
