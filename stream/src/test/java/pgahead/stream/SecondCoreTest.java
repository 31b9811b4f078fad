package pgahead.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgahead.stream.engine.Issue;
import pgahead.stream.engine.Policy;
import pgahead.stream.engine.Window;
import pgahead.stream.reader.ReaderBuilder;
import pgahead.stream.reader.StreamReader;
import pgahead.testkit.Blocks;
import pgahead.testkit.Needs;
import pgahead.testkit.PageCache;

/** {@link ReadMethod#AUTO} on the real kernel, with reads on the ring and reads that another thread fetches mixed in one stream. */
class SecondCoreTest {
    private static final int RUN_BLOCKS = 8;
    private static final int RUNS = 200;

    @TempDir
    Path directory;

    @Test
    void deliversEveryBlockInOrderAndReadsNoOther() throws IOException {
        Path path = Blocks.write(directory.resolve("blocks"), 0, 2 * RUN_BLOCKS * RUNS);
        PageCache.evict(path);
        long[] blocks = LongStream.range(0, 2L * RUN_BLOCKS * RUNS)
                .filter(block -> block / RUN_BLOCKS % 2 == 1)
                .toArray();
        try (StreamReader reader = new ReaderBuilder().build();
                BlockFile file = reader.open(path);
                ReadStream stream = reader.stream(file, BlockSource.of(blocks), new ByTurns(), reader::openMethod)) {
            Needs.that(reader.fallbackReason().isEmpty(), "io_uring (" + reader.fallbackReason() + ")");
            for (long block : blocks) {
                assertThat(stream.next() && Blocks.matches(stream.data(), block))
                        .as("block %d", block)
                        .isTrue();
            }
            assertThat(stream.next()).isFalse();
            assertThat(stream.statistics().requests()).isEqualTo(RUNS);
            assertThat(stream.statistics().wastedBytes()).isZero();
            assertThat(Thread.getAllStackTraces().keySet())
                    .anyMatch(thread -> thread.getName().startsWith("pgahead"));
        }
        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("pgahead"));
    }

    private static final class ByTurns implements Policy {
        private static final int DEPTH = 16;
        private int reads;

        @Override
        public int maxDepth() {
            return DEPTH;
        }

        @Override
        public void begin(Window window) throws IOException {
            while (window.readsAhead() < DEPTH) {
                while (window.pendingBlocks() < RUN_BLOCKS && window.peek() && window.take()) {}
                if (window.pendingBlocks() < RUN_BLOCKS) {
                    return;
                }

                window.start(window.pendingBlocks(), reads++ % 3 == 0 ? Issue.AHEAD : Issue.AHEAD_ON_SECOND_CORE);
            }
        }

        @Override
        public void blockDelivered(Window window) throws IOException {
            begin(window);
        }
    }
}
