package pgahead.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.testkit.Blocks;
import pgahead.testkit.PageCache;

/** What a reader does across its streams, against the real kernel. */
class SharedReaderTest {
    private static final int FILE_BLOCKS = 4000;

    private Path path;

    @BeforeEach
    void writeColdFile(@TempDir Path directory) throws IOException {
        path = Blocks.write(directory.resolve("blocks"), 0, FILE_BLOCKS);
        PageCache.evict(path);
    }

    @ParameterizedTest(name = "virtual threads: {0}")
    @ValueSource(booleans = {false, true})
    void manyStreamsShareLittleMemory(boolean virtual) throws Exception {
        int memoryBlocks = 256;
        Set<Long> addresses = ConcurrentHashMap.newKeySet();
        try (BlockReader reader = BlockReader.builder()
                        .direct(true)
                        .memoryLimitBytes((long) memoryBlocks * Blocks.BYTES)
                        .build();
                BlockFile file = reader.open(path);
                ExecutorService threads =
                        virtual ? Executors.newVirtualThreadPerTaskExecutor() : Executors.newFixedThreadPool(6)) {
            List<Callable<Long>> tasks = new ArrayList<>();
            for (int task = 0; task < 200; task++) {
                long[] blocks =
                        new Random(task).longs(100, 0, FILE_BLOCKS).sorted().toArray();
                tasks.add(() -> {
                    long right = 0;
                    try (ReadStream stream = reader.stream(file, BlockSource.of(blocks))) {
                        while (stream.next()) {
                            addresses.add(stream.data().address());
                            right += Blocks.matches(stream.data(), blocks[(int) stream.tag()]) ? 1 : 0;
                        }
                    }
                    return right;
                });
            }
            for (Future<Long> right : threads.invokeAll(tasks)) {
                assertThat(right.get()).isEqualTo(100);
            }
        }
        assertThat(addresses).hasSizeLessThanOrEqualTo(memoryBlocks);
    }

    @Test
    void aGreedyStreamGivesWayToALaterOne() throws IOException {
        try (BlockReader reader = BlockReader.builder()
                        .fixed(500, 1, 0)
                        .memoryLimitBytes(256L * Blocks.BYTES)
                        .build();
                BlockFile file = reader.open(path);
                ReadStream first = reader.stream(file, BlockSource.range(0, 2000))) {
            assertThat(first.next()).isTrue();
            assertThat(first.statistics().maxDistance()).isGreaterThan(180);
            try (ReadStream second = reader.stream(file, BlockSource.range(2000, 4000))) {
                for (int block = 0; block < 1000; block++) {
                    assertThat(first.next() && second.next() && Blocks.matches(second.data(), 2000 + block))
                            .isTrue();
                }
                assertThat(second.statistics().maxDistance()).isBetween(80, 100);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void prefetchingFillsThePageCacheAndDeliversNoBytes(ReadMethod method) throws IOException {
        BitSet blocks = new BitSet();
        blocks.set(100, 300);
        blocks.set(3000, 3010);
        blocks.set(FILE_BLOCKS + 50);
        try (BlockReader reader = BlockReader.builder().method(method).build();
                BlockFile file = reader.open(path);
                ReadStream stream = reader.prefetch(file, BlockSource.of(blocks))) {
            for (int count = 0; count < 210; count++) {
                assertThat(stream.next()).isTrue();
                assertThat(stream.data().byteSize()).isZero();
                assertThat(PageCache.residentShare(path, stream.block() * Blocks.BYTES, Blocks.BYTES))
                        .isEqualTo(1);
            }
            assertThatThrownBy(stream::next).isInstanceOf(EOFException.class);
        }
        if (method != ReadMethod.PREAD) {
            assertThat(PageCache.residentShare(path)).isEqualTo(210.0 / FILE_BLOCKS);
        }
    }

    @Test
    void aDirectReaderCannotPrefetch() throws IOException {
        try (BlockReader reader = BlockReader.builder().direct(true).build();
                BlockFile file = reader.open(path)) {
            assertThatIllegalStateException().isThrownBy(() -> reader.prefetch(file, BlockSource.of(1)));
        }
    }

    @Test
    void workersReportTheirQueueAndLoadButGetNoCachedBlock() throws IOException {
        try (BlockReader reader = BlockReader.builder()
                        .method(ReadMethod.WORKER)
                        .workers(2)
                        .build();
                BlockFile file = reader.open(path)) {
            long[] blocks = new Random(1).longs(500, 0, FILE_BLOCKS).toArray();
            StreamStatistics cold = drain(reader.stream(file, BlockSource.of(blocks)));
            assertThat(cold.meanQueueWait()).isPositive();
            assertThat(cold.workerBusyShare()).isPositive();
            StreamStatistics warm = drain(reader.stream(file, BlockSource.of(blocks)));
            assertThat(warm.maxDepth()).isZero();
            assertThat(warm.workerBusyShare()).isZero();
        }
    }

    private static StreamStatistics drain(ReadStream stream) throws IOException {
        try (stream) {
            while (stream.next()) {
                assertThat(Blocks.matches(stream.data(), stream.block())).isTrue();
            }
            return stream.statistics();
        }
    }

    @ParameterizedTest(name = "{0}, each on a thread of its own: {1}")
    @CsvSource({"AUTO, false", "AUTO, true", "WORKER, true", "FADVISE, false"})
    void idleStreamsGiveTheirBuffersBackAndLoseNoBlock(ReadMethod method, boolean ownThreads) throws Exception {
        List<ExecutorService> threads = Stream.generate(Executors::newSingleThreadExecutor)
                .limit(ownThreads ? 24 : 1)
                .toList();
        List<ReadStream> streams = new ArrayList<>();
        try (BlockReader reader = BlockReader.builder()
                        .method(method)
                        .direct(method != ReadMethod.FADVISE)
                        .fixed(64, 4, 1)
                        .memoryLimitBytes(24L * 16 * Blocks.BYTES)
                        .build();
                BlockFile file = reader.open(path)) {
            for (int index = 0; index < 24; index++) {
                streams.add(threads.get(index % threads.size())
                        .submit(() -> {
                            ReadStream stream = reader.stream(
                                    file,
                                    BlockSource.of(LongStream.range(0, 500)
                                            .map(block -> 2 * block)
                                            .toArray()));
                            for (int block = 0; block < 40; block++) {
                                stream.next();
                            }
                            return stream;
                        })
                        .get());
            }
            assertThat(streams.getFirst().statistics().maxDistance())
                    .as("what the first one held")
                    .isGreaterThan(150);
            for (int index = 0; index < 24; index++) {
                ReadStream stream = streams.get(index);
                assertThat(threads.get(index % threads.size())
                                .submit(() -> {
                                    try (stream) {
                                        long right = 0;
                                        // The block that it had before the pause is still there.
                                        do {
                                            right += Blocks.matches(stream.data(), 2 * (39 + right))
                                                            && stream.tag() == 39 + right
                                                    ? 1
                                                    : 0;
                                        } while (stream.next());
                                        return right;
                                    }
                                })
                                .get())
                        .isEqualTo(461);
            }
        } finally {
            threads.forEach(ExecutorService::close);
        }
    }

    @Test
    void aBusyStreamGetsWhatAnIdleOneHoldsBeyondItsShare() throws Exception {
        try (BlockReader reader = BlockReader.builder()
                        .fixed(500, 1, 0)
                        .memoryLimitBytes(256L * Blocks.BYTES)
                        .build();
                BlockFile file = reader.open(path);
                ReadStream idle = reader.stream(file, BlockSource.range(0, 2000))) {
            assertThat(idle.next()).isTrue();
            try (ReadStream busy = reader.stream(file, BlockSource.range(2000, 4000))) {
                while (busy.next() && busy.statistics().maxDistance() < 80) {
                    Thread.sleep(5);
                }
                assertThat(busy.statistics().maxDistance()).isBetween(80, 100);
            }
        }
    }
}
