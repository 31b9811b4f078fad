package pgahead.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import pgahead.testkit.Blocks;
import pgahead.testkit.Seccomp;

class BlockReaderTest {
    @TempDir
    Path directory;

    private Path path;

    @BeforeEach
    void writeFile() throws IOException {
        path = Blocks.write(directory.resolve("blöcke 1"), 0, 64);
    }

    @Test
    void refusesSettingsThatCannotWork() {
        assertThatIllegalArgumentException()
                .isThrownBy(BlockReader.builder().method(ReadMethod.FADVISE).direct(true)::build)
                .withMessageContaining("bypass");
        assertThatIllegalArgumentException()
                .isThrownBy(BlockReader.builder().blockBytes(1000).direct(true)::build);
        assertThatIllegalArgumentException().isThrownBy(BlockReader.builder().memoryLimitBytes(8192)::build);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> BlockReader.builder().fixed(65_537, 1, 0))
                .withMessageContaining("65536");
    }

    @Test
    void namesAMissingFile() throws IOException {
        try (BlockReader reader = BlockReader.builder().build()) {
            assertThatIOException()
                    .isThrownBy(() -> reader.open(List.of(path, directory.resolve("absent")), 64))
                    .withMessageContainingAll("absent", "No such file");
        }
    }

    @Test
    void saysWhyAndFallsBackWhenSeccompBlocksIoUring() throws Exception {
        try (BlockReader reader =
                BlockReader.builder().method(ReadMethod.IO_URING).build()) {
            FutureTask<ReadMethod> task = new FutureTask<>(() -> {
                Seccomp.denyIoUringToThisThread();
                return readOneBlock(reader);
            });
            Thread.ofPlatform().start(task);
            assertThat(task.get()).isEqualTo(ReadMethod.WORKER);
            assertThat(reader.fallbackReason()).get().asString().contains("seccomp");
        }
    }

    @Test
    void fallsBackMidwayWhenALaterStreamIsRefused() throws Exception {
        try (BlockReader reader = BlockReader.builder().direct(true).build()) {
            assertThat(List.of(readOneBlock(reader), readOneBlock(reader))).containsOnly(ReadMethod.IO_URING);
            FutureTask<ReadMethod> task = new FutureTask<>(() -> {
                Seccomp.denyIoUringToThisThread();
                return readOneBlock(reader);
            });
            Thread.ofPlatform().start(task);
            assertThat(task.get()).isEqualTo(ReadMethod.WORKER);
        }
    }

    @Test
    void givesVirtualThreadsNoRing() throws Exception {
        try (BlockReader reader =
                BlockReader.builder().method(ReadMethod.IO_URING).build()) {
            FutureTask<ReadMethod> task = new FutureTask<>(() -> readOneBlock(reader));
            Thread.ofVirtual().start(task);
            assertThat(task.get()).isEqualTo(ReadMethod.WORKER);
        }
    }

    @Test
    void refusesAnotherThread() throws Exception {
        try (BlockReader reader = BlockReader.builder().build();
                BlockFile file = reader.open(path);
                ReadStream stream = reader.stream(file, BlockSource.of(1))) {
            FutureTask<Boolean> task = new FutureTask<>(stream::next);
            Thread.ofPlatform().start(task);
            assertThatThrownBy(task::get).hasCauseInstanceOf(WrongThreadException.class);
        }
    }

    /** The kernel answers EIO for the unmapped start of a process's own memory. */
    @ParameterizedTest
    @EnumSource
    void reportsARealEio(ReadMethod method) throws IOException {
        try (BlockReader reader = BlockReader.builder().method(method).build();
                BlockFile file = reader.open(Path.of("/proc/self/mem"));
                ReadStream stream = reader.stream(file, BlockSource.of(0))) {
            assertThatIOException().isThrownBy(stream::next).withMessageContaining("Input/output error");
        }
    }

    @Test
    void deliversWhatTheSourceNamedBeforeItFailed() throws IOException {
        AtomicLong next = new AtomicLong(2);
        BlockSource source = request -> request.block(next.getAndDecrement()) != null;
        try (BlockReader reader = BlockReader.builder().build();
                BlockFile file = reader.open(path);
                ReadStream stream = reader.stream(file, source)) {
            for (long block = 2; block >= 0; block--) {
                assertThat(stream.next() && Blocks.matches(stream.data(), block))
                        .isTrue();
            }
            assertThatIllegalArgumentException().isThrownBy(stream::next).withMessageContaining("negative");
        }
    }

    @Test
    void refusesMemoryThatTheKernelCannotReadInto() throws IOException {
        try (Arena arena = Arena.ofConfined();
                BlockReader reader = BlockReader.builder().direct(true).build();
                BlockFile file = reader.open(path)) {
            MemorySegment good = arena.allocate(3 * 8192, 4096);
            for (MemorySegment bad : List.of(
                    MemorySegment.ofArray(new byte[8192]), good.asReadOnly(), good.asSlice(0, 4096), good.asSlice(8))) {
                try (ReadStream stream =
                        reader.stream(file, request -> request.block(0).into(bad) != null)) {
                    assertThatIllegalArgumentException().isThrownBy(stream::next);
                }
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"AUTO, false", "PREAD, true", "FADVISE, true", "WORKER, true", "IO_URING, true"})
    void allocatesNothingForABlock(ReadMethod method, boolean fixed) throws IOException {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        AtomicLong next = new AtomicLong();
        BlockSource endless = request -> request.block(next.addAndGet(7) % 64) != null;
        BlockReader.Builder settings =
                BlockReader.builder().method(method).workers(2).direct(method == ReadMethod.IO_URING);
        try (BlockReader reader = (fixed ? settings.fixed(16, 16, 0) : settings).build();
                BlockFile file = reader.open(path);
                ReadStream stream = reader.stream(file, endless)) {
            long leastBytes = Long.MAX_VALUE;
            // The first rounds pay for linking and compiling, and a call made for one block in 16 is compiled late.
            for (int round = 0; round < 1000 && leastBytes > 0; round++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int block = 0; block < 10_000; block++) {
                    stream.next();
                }
                leastBytes = Math.min(leastBytes, threads.getCurrentThreadAllocatedBytes() - before);
            }
            assertThat(leastBytes).isZero();
        }
    }

    private ReadMethod readOneBlock(BlockReader reader) throws IOException {
        try (BlockFile file = reader.open(path);
                ReadStream stream = reader.stream(file, BlockSource.of(9))) {
            assertThat(stream.next() && Blocks.matches(stream.data(), 9)).isTrue();
            return stream.statistics().method();
        }
    }
}
