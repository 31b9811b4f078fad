package pgahead.pagecache;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgahead.host.SystemFiles;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.prefetch.budget.Budgets;
import pgahead.prefetch.budget.Meters;
import pgahead.stream.engine.Clock;
import pgahead.testkit.PageCache;
import pgahead.util.LoadLimit;
import pgahead.util.Units;
import pgahead.wal.Fork;

/** On the real page cache, with segments of 64 blocks. */
class StreamLoaderTest {
    private static final RelationFile RELATION = new RelationFile(1663, 5, 20_000, Fork.MAIN, 0);
    private static final Budgets NO_LIMIT =
            new Budgets(LoadLimit.UNLIMITED, Meters.of(new SystemFiles(Path.of("/absent"))), Clock.SYSTEM);

    private final Tally tally = new Tally(Assertions::fail);
    private Path directory;
    private ClusterFiles cluster;

    @BeforeEach
    void writeThreeSegments() throws IOException {
        directory = Files.createTempDirectory(Path.of(System.getProperty("build.directory")), "cluster");
        cluster = new ClusterFiles(directory, 18, 1, 64);
        Files.createDirectories(directory.resolve("base/5"));
        for (int segment = 0; segment < 3; segment++) {
            byte[] bytes = new byte[64 * Units.BLOCK_BYTES];
            Arrays.fill(bytes, (byte) segment);
            PageCache.evict(Files.write(pathOf(64L * segment), bytes));
        }
    }

    @Test
    void fillsJustTheBlocksAskedFor() throws IOException {
        try (StreamLoader loader = new StreamLoader(Assertions::fail)) {
            loader.add(new Loader.Run(pathOf(0), 62, 2));
            loader.add(new Loader.Run(pathOf(64), 0, 2));
            loader.add(new Loader.Run(pathOf(128), 22, 1));
            assertThat(loader.lacks(pathOf(128), 22)).isFalse();
            loader.awaitOldest(tally);
            loader.add(new Loader.Run(pathOf(0), 3, 1));
            for (int left = 3; left > 0; left--) {
                loader.awaitOldest(tally);
            }
            BitSet one = BitSet.valueOf(new long[] {1L << 40});
            loader.loadAll(
                    List.of(
                            new FileBlocks(pathOf(0), one),
                            new FileBlocks(pathOf(192), one),
                            new FileBlocks(pathOf(128), one)),
                    tally);
            List<Integer> cached = new ArrayList<>();
            for (int block = 0; block < 192; block++) {
                if (!loader.lacks(pathOf(block), block % 64)) {
                    cached.add(block);
                }
            }
            assertThat(cached).containsExactly(3, 40, 62, 63, 64, 65, 150, 168);
            assertThat(tally.loadedBlocks()).isEqualTo(8);
            assertThat(tally.missingBlocks()).isOne();
            assertThat(loader.lacks(pathOf(0), 64)).isFalse();
        }
    }

    @Test
    void aLinkInASegmentsPlaceIsNotFollowed() throws IOException {
        Files.createSymbolicLink(pathOf(64), Files.move(pathOf(64), directory.resolve("outside")));
        try (StreamLoader loader = new StreamLoader(Assertions::fail)) {
            assertThat(loader.lacks(pathOf(70), 6)).isFalse();
        }
        long missingBefore = tally.missingBlocks();
        tally.sift(new FileBlocks(pathOf(70), BitSet.valueOf(new long[] {1})));
        assertThat(tally.missingBlocks()).isEqualTo(missingBefore + 1);

        assertThat(new ClusterPages(cluster, NO_LIMIT).read(RELATION, 70, new byte[Units.BLOCK_BYTES]))
                .isFalse();
    }

    @Test
    void scanningSeesEveryPageAndCachesNone() throws IOException {
        List<Long> right = new ArrayList<>();
        new ClusterPages(cluster, NO_LIMIT)
                .scan(RELATION, (block, page) -> page[100] == block / 64 && right.add(block));
        assertThat(right).isEqualTo(LongStream.range(0, 192).boxed().toList());
        assertThat(PageCache.residentShare(pathOf(64))).isZero();
    }

    private Path pathOf(long block) {
        return cluster.pathOf(cluster.fileOf(RELATION, block));
    }
}
