package pgahead.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.linux.Errno;
import pgahead.stream.engine.FileHandle;
import pgahead.stream.method.ChannelFile;
import pgahead.stream.method.NativeFile;
import pgahead.stream.policy.FixedPolicy;
import pgahead.stream.reader.ReaderBuilder;
import pgahead.stream.reader.StreamReader;
import pgahead.testkit.Blocks;
import pgahead.testkit.Needs;
import pgahead.testkit.PageCache;

/** What every method must do, against the real kernel. */
@ParameterizedClass(name = "{0} {1}")
@CsvSource({
    "PREAD, buffered",
    "PREAD, direct",
    "PREAD, portable",
    "FADVISE, buffered",
    "WORKER, buffered",
    "WORKER, direct",
    "WORKER, portable",
    "IO_URING, buffered",
    "IO_URING, direct"
})
class MethodContractTest {
    private static final int FILE_BLOCKS = 600;

    private final ReadMethod method;
    private final String mode;

    @TempDir
    Path directory;

    private Path path;

    MethodContractTest(ReadMethod method, String mode) {
        this.method = method;
        this.mode = mode;
    }

    @BeforeEach
    void writeColdFile() throws IOException {
        path = Blocks.write(directory.resolve("blocks"), 0, FILE_BLOCKS);
        PageCache.evict(path);
        try (BlockReader reader = builder().memoryLimitBytes(16L * Blocks.BYTES).build();
                BlockFile file = reader.open(path);
                ReadStream stream = reader.stream(file, BlockSource.of())) {
            Needs.that(stream.statistics().method() == method, method + " (" + reader.fallbackReason() + ")");
        }
    }

    @ParameterizedTest(name = "depth {0}, combine {1}, gap {2}")
    @CsvSource({"0,1,0", "0,16,4", "1,1,0", "1,16,0", "8,16,3", "64,1024,100", "5000,1,0", "65536,1,0"})
    void deliversEveryBlockInOrderWithItsTag(int depth, int combine, int gap) throws IOException {
        // More than the depth, where a file's worth would not reach it.
        long[] blocks = mixedBlocks(depth > FILE_BLOCKS ? 6000 : 2 * FILE_BLOCKS);
        StreamStatistics statistics = readAll(builder().fixed(depth, combine, gap), blocks);
        assertThat(statistics.blocks()).isEqualTo(blocks.length);
        assertThat(statistics.maxDepth()).isLessThanOrEqualTo(depth);
        assertThat(statistics.bytes() - statistics.wastedBytes()).isEqualTo((long) blocks.length * Blocks.BYTES);
        if (method != ReadMethod.PREAD && combine == 1) {
            assertThat(statistics.maxDepth()).isEqualTo(Math.min(depth, blocks.length));
        }
    }

    @Test
    void adaptsToAColdFileAndThenToAWarmOne() throws IOException {
        long[] blocks = LongStream.concat(LongStream.range(0, FILE_BLOCKS), Arrays.stream(mixedBlocks(6000)))
                .toArray();
        assertThat(readAll(builder(), blocks).requests()).isLessThan(blocks.length * 3L / 4);
    }

    @Test
    void mergesNeighboursAndBridgesGapsUpToTheirLimits() throws IOException {
        long[] blocks = {0, 1, 2, 3, 4, 10, 12, 15, 15, 14};
        assertThat(readAll(builder().fixed(4, 4, 0), blocks).requests()).isEqualTo(7);
        StreamStatistics bridged = readAll(builder().fixed(4, 6, 2), blocks);
        assertThat(bridged.requests()).isEqualTo(4);
        assertThat(bridged.wastedBytes()).isEqualTo(3L * Blocks.BYTES);
    }

    @Test
    void asksTheSourceOnlyAsFarAsItLooksAhead() throws IOException {
        AtomicInteger asked = new AtomicInteger();
        BlockSource endless = request -> {
            request.block(asked.getAndIncrement() * 7L % FILE_BLOCKS);
            return true;
        };
        try (BlockReader reader = builder().fixed(4, 1, 0).build();
                BlockFile file = reader.open(path);
                ReadStream stream = reader.stream(file, endless)) {
            assertThat(asked).hasValue(0);
            for (int delivered = 1; delivered <= 100; delivered++) {
                assertThat(stream.next()).isTrue();
                assertThat(asked.get()).isBetween(delivered, delivered + 17);
            }
        }
    }

    @Test
    void usesTheCallersMemoryAndReadsNoHeldBlock() throws IOException {
        AtomicInteger next = new AtomicInteger();
        try (Arena arena = Arena.ofShared();
                BlockReader reader = builder().fixed(8, 16, 2).build();
                BlockFile file = reader.open(path)) {
            MemorySegment pool = arena.allocate(200L * Blocks.BYTES, 4096);
            MemorySegment held = MemorySegment.ofArray(new byte[1]);
            BlockSource source = request -> {
                int block = next.getAndIncrement();
                request.block(block);
                if (block % 5 == 0) {
                    request.held(held);
                } else if (block % 5 != 4 && block < 200) {
                    request.into(pool.asSlice((199L - block) * Blocks.BYTES, Blocks.BYTES));
                }
                return block < 200;
            };
            try (ReadStream stream = reader.stream(file, source)) {
                for (int block = 0; block < 200; block++) {
                    assertThat(stream.next()).isTrue();
                    assertThat(block % 5 == 0 ? stream.data().equals(held) : Blocks.matches(stream.data(), block))
                            .isTrue();
                }
                assertThat(stream.statistics().bytes()).isEqualTo(160L * Blocks.BYTES);
                assertThat(stream.statistics().requests()).isEqualTo(40);
            }
            assertThat(Blocks.matches(pool.asSlice(198L * Blocks.BYTES, Blocks.BYTES), 1))
                    .isTrue();
        }
    }

    @Test
    void deliversAShortLastBlockAndNamesBlocksPastTheEnd() throws IOException {
        Files.write(path, new byte[] {1, 2, 3}, StandardOpenOption.APPEND);
        long[] blocks = {599, 600, 601, Long.MAX_VALUE, 5};
        try (BlockReader reader = builder().fixed(4, 16, 0).build();
                BlockFile file = reader.open(path);
                ReadStream stream = reader.stream(file, BlockSource.of(blocks))) {
            assertThat(file.blockCount()).isEqualTo(601);
            assertThat(stream.next() && Blocks.matches(stream.data(), 599)).isTrue();
            assertThat(stream.next()).isTrue();
            assertThat(stream.data().mismatch(MemorySegment.ofArray(new byte[] {1, 2, 3})))
                    .isEqualTo(-1);
            assertThatThrownBy(stream::next).isInstanceOf(EOFException.class).hasMessageContaining("block 601");
            assertThatThrownBy(stream::next).isInstanceOf(EOFException.class);
            assertThat(stream.block()).isEqualTo(Long.MAX_VALUE);
            assertThatIllegalStateException().isThrownBy(stream::data);
            assertThat(stream.next() && Blocks.matches(stream.data(), 5)).isTrue();
            assertThat(stream.next()).isFalse();
            assertThat(stream.next()).isFalse();
        }
    }

    @Test
    void readsAcrossSegmentsWithoutMergingOverTheirEnds() throws IOException {
        List<Path> segments = List.of(
                Blocks.write(directory.resolve("r"), 0, 10),
                Blocks.write(directory.resolve("r.1"), 10, 10),
                Blocks.write(directory.resolve("r.2"), 20, 5));
        try (BlockReader reader = builder().fixed(4, 16, 2).build();
                BlockFile file = reader.open(segments, 10);
                ReadStream stream = reader.stream(file, BlockSource.range(0, file.blockCount()))) {
            expect(stream, LongStream.range(0, 25).toArray());
            assertThat(stream.statistics().requests()).isEqualTo(3);
        }
    }

    @Test
    void completesShortReads() throws IOException {
        int stepBytes = mode.equals("direct") ? 4096 : 1000;
        assertSurvives(new Faults((read, real) -> Math.min(real, stepBytes)));
    }

    @Test
    void retriesAfterEintrAndEagain() throws IOException {
        AtomicInteger calls = new AtomicInteger();
        assertSurvives(new Faults((read, real) -> switch (calls.getAndIncrement() % 3) {
            case 0 -> -Errno.EINTR;
            case 1 -> -Errno.EAGAIN;
            default -> real;
        }));
    }

    @Test
    void reportsEioInTheFailedBlocksTurnAndCarriesOn() throws IOException {
        Faults faults = new Faults((read, real) -> read.firstBlock() == 20 ? -Errno.EIO : real);
        try (StreamReader reader = builder().build();
                BlockFile file = open(reader, faults);
                ReadStream stream = faultyStream(reader, file, faults, 10, 20, 30)) {
            assertThat(stream.next() && Blocks.matches(stream.data(), 10)).isTrue();
            assertThatThrownBy(stream::next).hasMessageContainingAll("block 20", path.toString(), "Input/output error");
            assertThat(stream.next() && Blocks.matches(stream.data(), 30)).isTrue();
        }
    }

    @Test
    void closesWithReadsInFlightAndLeaksNothing() throws IOException {
        abandonStreams(3);
        long descriptors = openDescriptors();
        long mappedKb = mappedKb();
        abandonStreams(15);
        assertThat(openDescriptors()).isEqualTo(descriptors);
        // Fifteen leaked readers would be 15 GB; the JVM's own mappings move by far less.
        assertThat(mappedKb() - mappedKb).isLessThan(4L << 20);
        assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain("io_uring");
        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("pgahead"));
    }

    @Test
    void outlivesItsFileAndReaderAndThenFreesTheirMemory() throws IOException {
        BlockReader reader = builder().build();
        BlockFile file = reader.open(path);
        MemorySegment buffer;
        try (ReadStream stream = reader.stream(file, BlockSource.range(0, 100))) {
            file.close();
            reader.close();
            assertThat(stream.next() && Blocks.matches(stream.data(), 0)).isTrue();
            buffer = stream.data();
            assertThatIllegalStateException().isThrownBy(() -> reader.stream(file, BlockSource.of(1)));
        }
        assertThat(buffer.scope().isAlive()).isFalse();
    }

    @Test
    void worksWithTheLeastMemory() throws IOException {
        ReaderBuilder tight = builder().fixed(64, 128, 30).memoryLimitBytes(16L * Blocks.BYTES);
        assertThat(readAll(tight, mixedBlocks(1000)).maxDistance()).isLessThanOrEqualTo(16);
    }

    private void abandonStreams(int count) throws IOException {
        for (int round = 0; round < count; round++) {
            ReaderBuilder settings = builder().fixed(64, 4, 0);
            // The other modes write to all of their memory, so that a gigabyte would take a second.
            try (BlockReader reader =
                            (mode.equals("buffered") ? settings.memoryLimitBytes(1L << 30) : settings).build();
                    BlockFile file = reader.open(path);
                    ReadStream stream = reader.stream(file, BlockSource.of(mixedBlocks(500)))) {
                assertThat(stream.next()).isTrue();
            }
        }
    }

    private void assertSurvives(Faults faults) throws IOException {
        long[] blocks = mixedBlocks(300);
        try (StreamReader reader = builder().build();
                BlockFile file = open(reader, faults);
                ReadStream stream = faultyStream(reader, file, faults, blocks)) {
            expect(stream, blocks);
        }
        assertThat(faults.injected()).isGreaterThan(10);
    }

    private BlockFile open(StreamReader reader, Faults faults) throws IOException {
        FileHandle real = mode.equals("portable")
                ? new ChannelFile(path)
                : NativeFile.open(path, path.toString(), mode.equals("direct"));
        return reader.adopt(method == ReadMethod.IO_URING ? real : faults.around(real));
    }

    private ReadStream faultyStream(StreamReader reader, BlockFile file, Faults faults, long... blocks)
            throws IOException {
        return reader.stream(
                file,
                BlockSource.of(blocks),
                new FixedPolicy(4, 8, 1),
                depth -> method == ReadMethod.IO_URING
                        ? faults.around(reader.openMethod(depth))
                        : reader.openMethod(depth));
    }

    private StreamStatistics readAll(ReaderBuilder builder, long[] blocks) throws IOException {
        try (BlockReader reader = builder.build();
                BlockFile file = reader.open(path);
                ReadStream stream = reader.stream(file, BlockSource.of(blocks))) {
            expect(stream, blocks);
            return stream.statistics();
        }
    }

    private static void expect(ReadStream stream, long[] blocks) throws IOException {
        for (int position = 0; position < blocks.length; position++) {
            assertThat(stream.next()).isTrue();
            assertThat(stream.block()).isEqualTo(blocks[position]);
            assertThat(stream.tag()).isEqualTo(position);
            assertThat(Blocks.matches(stream.data(), blocks[position]))
                    .as("the bytes at position %d", position)
                    .isTrue();
        }
        assertThat(stream.next()).isFalse();
    }

    private ReaderBuilder builder() {
        ReaderBuilder builder = new ReaderBuilder().method(method).workers(4).direct(mode.equals("direct"));
        return mode.equals("portable") ? builder.withoutNativeCalls().memoryLimitBytes(64L << 20) : builder;
    }

    /** Runs, small gaps, repeats and jumps in both directions. */
    private static long[] mixedBlocks(int count) {
        Random random = new Random(count);
        long[] blocks = new long[count];
        int[] steps = {1, 1, 1, 1, 1, 2, 4, 0, -1, 97, -211};
        for (int index = 1; index < count; index++) {
            blocks[index] = Math.floorMod(blocks[index - 1] + steps[random.nextInt(steps.length)], FILE_BLOCKS);
        }
        return blocks;
    }

    private static long openDescriptors() throws IOException {
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            return descriptors.count();
        }
    }

    private static long mappedKb() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmSize:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }
}
