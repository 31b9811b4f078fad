package pgahead.pagecache;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.stream.engine.Clock;
import pgahead.stream.engine.RateLimiter;
import pgahead.testkit.PageCache;
import pgahead.util.Units;
import pgahead.wal.Fork;

/** On the real page cache, with segments of 64 blocks. */
class StreamPrefetcherTest {
    private static final RelationFile RELATION = new RelationFile(1663, 5, 20_000, Fork.MAIN, 0);
    private static final RateLimiter NO_LIMIT =
            new RateLimiter(RateLimiter.UNLIMITED, RateLimiter.UNLIMITED, Clock.SYSTEM);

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
    void fillsJustTheBlocksAskedForAcrossSegments() throws IOException {
        try (StreamPrefetcher prefetcher = new StreamPrefetcher(cluster, NO_LIMIT, Assertions::fail)) {
            prefetcher.add(RELATION, 62, 4);
            prefetcher.add(RELATION, 150, 1);
            assertThat(prefetcher.lacks(RELATION, 150)).isFalse();
            assertThat(prefetcher.awaitOldest().failure()).isEmpty();
            prefetcher.add(RELATION, 3, 1);
            while (prefetcher.readsUnderWay() > 0) {
                assertThat(prefetcher.awaitOldest().failure()).isEmpty();
            }
            List<Long> cached = new ArrayList<>();
            for (long block = 0; block < 192; block++) {
                if (!prefetcher.lacks(RELATION, block)) {
                    cached.add(block);
                }
            }
            assertThat(cached).containsExactly(3L, 62L, 63L, 64L, 65L, 150L);
            assertThat(prefetcher.lacks(RELATION, 0xFFFF_FFFEL)).isFalse();
        }
    }

    @Test
    void aLinkInASegmentsPlaceIsNotFollowed() throws IOException {
        Files.createSymbolicLink(pathOf(64), Files.move(pathOf(64), directory.resolve("outside")));
        try (StreamPrefetcher prefetcher = new StreamPrefetcher(cluster, NO_LIMIT, Assertions::fail)) {
            assertThat(prefetcher.lacks(RELATION, 70)).isFalse();
        }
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
