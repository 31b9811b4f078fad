package pgahead.measure;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.function.DoubleConsumer;
import pgahead.linux.Errno;
import pgahead.linux.ErrnoException;
import pgahead.linux.LinuxFile;
import pgahead.pagecache.Eviction;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadStream;
import pgahead.stream.method.NativeFile;
import pgahead.stream.reader.ReaderBuilder;
import pgahead.stream.reader.StreamReader;
import pgahead.util.Units;

/** A file of random bytes, which no layer can compress or deduplicate. It has no name, so even kill -9 leaves nothing. */
public final class ScratchFile implements AutoCloseable {
    public static final long MIN_BYTES = 8 * Units.MB;
    public static final Duration NO_TIME_LIMIT = Duration.ofNanos(Long.MAX_VALUE);

    private static final long SPACE_CHECK_BYTES = 64 * Units.MB;
    private static final int LOADING_DEPTH = 32;
    private static final int LOADING_COMBINE_BLOCKS = 32;
    private static final Duration EVICTION_PATIENCE = Duration.ofMillis(50);

    private final LinuxFile file;
    private final Path directory;
    private boolean acceptsDirect = true;
    private long bytes;

    private ScratchFile(Path directory) throws IOException {
        this.directory = directory;
        file = LinuxFile.createUnnamed(directory);
    }

    /** Writes up to {@code maxBytes}, but past {@link #MIN_BYTES} only until the time is up. */
    public static ScratchFile write(Path directory, long maxBytes, Duration time, Pace pace, DoubleConsumer progress)
            throws IOException {
        ScratchFile scratch = new ScratchFile(directory);
        try {
            scratch.fill(maxBytes, time, pace, progress);
            return scratch;
        } catch (ErrnoException failure) {
            scratch.close();
            throw new IOException(scratch.name() + ": " + failure.getMessage(), failure);
        } catch (IOException | RuntimeException failure) {
            scratch.close();
            throw failure;
        }
    }

    public long bytes() {
        return bytes;
    }

    public long blocks() {
        return bytes / Units.BLOCK_BYTES;
    }

    public boolean acceptsDirect() {
        return acceptsDirect;
    }

    /** A path by which this process, and no other, can open the file. */
    public Path path() {
        return file.reopenPath();
    }

    /** A new descriptor, so that the kernel's read-ahead remembers nothing of an earlier trial. */
    public NativeFile open(boolean direct) throws IOException {
        return NativeFile.open(path(), name(), direct);
    }

    public double residentShare(long firstBlock, long blockCount) throws IOException {
        return file.residentShare(firstBlock * Units.BLOCK_BYTES, blockCount * Units.BLOCK_BYTES);
    }

    /** Drops these blocks from the page cache, and returns the share of them that is there all the same. */
    public double evict(long firstBlock, long blockCount) throws IOException {
        return Eviction.repeat(EVICTION_PATIENCE, () -> {
            drop(firstBlock, blockCount);
            return residentShare(firstBlock, blockCount);
        });
    }

    /** Brings exactly these blocks into the page cache: no gaps, and none of the kernel's read-ahead. */
    public void load(BlockSource blocks) throws IOException {
        try (StreamReader reader = new ReaderBuilder()
                .fixed(LOADING_DEPTH, LOADING_COMBINE_BLOCKS, 0)
                .build()) {
            NativeFile handle = open(false);
            handle.disableKernelReadAhead();
            try (BlockFile view = reader.adopt(handle);
                    ReadStream stream = reader.prefetch(view, blocks)) {
                while (stream.next()) {
                    // Arriving is all.
                }
            }
        }
    }

    /** As {@link #evict}, without the proof. */
    public void drop(long firstBlock, long blockCount) throws IOException {
        file.evict(firstBlock * Units.BLOCK_BYTES, blockCount * Units.BLOCK_BYTES);
    }

    @Override
    public void close() {
        file.close();
    }

    /** What to call it in messages. */
    public String name() {
        return "the scratch file in " + directory;
    }

    private void fill(long maxBytes, Duration time, Pace pace, DoubleConsumer progress) throws IOException {
        long startNanos = System.nanoTime();
        long chunkBytes = pace.chunkBytes();
        SplittableRandom random = new SplittableRandom();
        try (Arena arena = Arena.ofConfined();
                LinuxFile writer = openWriter()) {
            MemorySegment chunk = arena.allocate(chunkBytes, LinuxFile.DIRECT_ALIGNMENT_BYTES);
            double timeUsed = 0;
            while (bytes + chunkBytes <= maxBytes && (timeUsed < 1 || bytes < MIN_BYTES || bytes % Units.MB != 0)) {
                if (bytes % SPACE_CHECK_BYTES == 0) {
                    // Someone else may be filling the disk too.
                    FreeSpace.in(directory).require(Math.min(SPACE_CHECK_BYTES, maxBytes - bytes));
                }
                for (long word = 0; word < chunkBytes / Long.BYTES; word++) {
                    chunk.setAtIndex(JAVA_LONG, word, random.nextLong());
                }
                long burstNanos = System.nanoTime();
                writer.writeFully(chunk, bytes);
                if (!acceptsDirect) {
                    // Otherwise the page cache takes it all at once, and the disk gets it with no pacing.
                    writer.sync();
                    writer.evict(bytes, chunkBytes);
                }
                bytes += chunkBytes;
                pace.restAfter(burstNanos, chunkBytes);
                timeUsed = (double) (System.nanoTime() - startNanos) / time.toNanos();
                progress.accept(Math.min(1, Math.max(timeUsed, (double) bytes / maxBytes)));
            }
            writer.sync();
        }
    }

    private LinuxFile openWriter() throws IOException {
        try {
            return LinuxFile.openForWriting(path(), true);
        } catch (ErrnoException refused) {
            if (refused.errno() != Errno.EINVAL) {
                throw refused;
            }
            acceptsDirect = false;
            return LinuxFile.openForWriting(path(), false);
        }
    }
}
