package pgahead.pagecache;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.linux.Errno;
import pgahead.linux.ErrnoException;
import pgahead.linux.IoVector;
import pgahead.linux.LinuxFile;
import pgahead.linux.Residency;
import pgahead.util.Io;
import pgahead.util.Units;

/** A relation's file, open for reading, and what the page cache holds of it. For one thread. */
public final class CachedFile implements AutoCloseable {
    /** Asking about this many blocks more costs about as much as asking again. */
    private static final int BLOCKS_PER_CALL = 32;

    private static final long ZFS_MAGIC = 0x2FC12FC1L;

    private final Path path;
    private final LinuxFile file;
    private final long bytes;

    /** Null until it is first needed, and where the kernel will not tell. */
    private @Nullable Residency keptResidency;

    private boolean hasAsked;
    private boolean readsRandomly;

    private CachedFile(Path path, LinuxFile file, long bytes) {
        this.path = path;
        this.file = file;
        this.bytes = bytes;
    }

    /** Empty if it has been dropped. A link in its place could lead anywhere, and a pipe would hang, so they are too. */
    public static Optional<CachedFile> open(Path path) throws IOException {
        if (!Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)) {
            return Optional.empty();
        }
        LinuxFile file;
        try {
            file = LinuxFile.openForReading(path, false);
        } catch (ErrnoException refused) {
            if (refused.errno() == Errno.ENOENT) {
                return Optional.empty();
            }
            throw refused;
        }
        try {
            return Optional.of(new CachedFile(path, file, Files.size(file.reopenPath())));
        } catch (IOException failure) {
            file.close();
            throw failure;
        }
    }

    /** Does nothing if the file has been dropped. */
    public static void with(Path path, Io.Consumer<CachedFile> use) throws IOException {
        try (CachedFile file = open(path).orElse(null)) {
            if (file != null) {
                use.accept(file);
            }
        }
    }

    /** True only if the block exists and is known not to be cached. */
    public static boolean lacks(Path path, int block) throws IOException {
        try (CachedFile file = open(path).orElse(null)) {
            return file != null && file.lacks(block);
        }
    }

    /** The stream knows a file only by its descriptor, so its message is cut to the cause. */
    static String describe(IOException failure, Path path) {
        return "cannot read " + path + String.valueOf(failure.getMessage()).replaceFirst("^.*: ", ": ");
    }

    public Path path() {
        return path;
    }

    /** Its length when it was opened. */
    public int blockCount() {
        return Math.toIntExact(bytes / Units.BLOCK_BYTES);
    }

    /** Empty where the kernel will not tell. */
    public Optional<BitSet> cached() throws IOException {
        BitSet all = new BitSet();
        all.set(0, blockCount());
        return cachedAmong(all);
    }

    /** Which of these blocks, all within the file, are cached; empty where the kernel will not tell. */
    public Optional<BitSet> cachedAmong(BitSet wanted) throws IOException {
        BitSet cached = new BitSet();
        if (wanted.isEmpty()) {
            return Optional.of(cached);
        }
        if (isOnZfs()) {
            return Optional.empty();
        }
        try (Residency residency = file.residency(bytes)) {
            if (!residency.isTruthful()) {
                return Optional.empty();
            }
            for (int first = wanted.nextSetBit(0); first >= 0; ) {
                int end = wanted.nextClearBit(first);
                int next = wanted.nextSetBit(end);
                while (next >= 0 && next - end < BLOCKS_PER_CALL) {
                    end = wanted.nextClearBit(next);
                    next = wanted.nextSetBit(end);
                }
                residency.markCached(Units.BLOCK_BYTES, first, end, cached);
                first = next;
            }
        } catch (ErrnoException refused) {
            if (refused.errno() == Errno.ENODEV) {
                return Optional.empty();
            }
            throw refused;
        }
        cached.and(wanted);
        return Optional.of(cached);
    }

    /** True only if the block exists and is known not to be cached. */
    public boolean lacks(int block) throws IOException {
        BitSet one = new BitSet();
        one.set(block, block < blockCount());
        return !one.isEmpty() && cachedAmong(one).filter(BitSet::isEmpty).isPresent();
    }

    /** For many questions in a row. True unless the block is past the end or known to be cached. */
    boolean mayLack(int block) throws IOException {
        tellsWhatIsCached();
        return block < blockCount()
                && (keptResidency == null
                        || keptResidency.share((long) block * Units.BLOCK_BYTES, Units.BLOCK_BYTES) < 1);
    }

    boolean tellsWhatIsCached() throws IOException {
        if (!hasAsked) {
            hasAsked = true;
            keptResidency = blockCount() > 0
                            && cachedAmong(BitSet.valueOf(new long[] {1})).isPresent()
                    ? file.residency(bytes)
                    : null;
        }
        return keptResidency != null;
    }

    /** Reads just this block, into native memory. False if the file ends before it does. */
    boolean read(int block, MemorySegment target, IoVector vector) throws IOException {
        vector.clear();
        vector.add(target.address(), Units.BLOCK_BYTES);
        readRandomly();
        long result = file.read(vector, (long) block * Units.BLOCK_BYTES);
        if (result < 0) {
            throw new IOException("cannot read block " + block + " of " + path + ": " + Errno.describe((int) -result));
        }
        return result == Units.BLOCK_BYTES;
    }

    /** Waits until the byte before this offset is cached. Returns as {@link LinuxFile#read} does. */
    long awaitByteBefore(long offsetBytes, MemorySegment target, IoVector scratch) {
        readRandomly();
        scratch.clear();
        scratch.add(target.address(), 1);
        return file.read(scratch, offsetBytes - 1);
    }

    /** How many requests one read of these blocks becomes. A table that grew in small steps may lie in many pieces. */
    int requestsFor(int firstBlock, int blocks) {
        return blocks == 1
                ? 1
                : file.extentsIn((long) firstBlock * Units.BLOCK_BYTES, (long) blocks * Units.BLOCK_BYTES);
    }

    /** Dirty pages stay, but start to be written. */
    public void evict() throws IOException {
        file.evict(0, 0);
    }

    /** ZFS keeps its cache apart from the kernel's, and most of its versions ignore advice. */
    boolean isOnZfs() throws IOException {
        return file.fileSystemMagic() == ZFS_MAGIC;
    }

    /** Leads to this very file, even once its name has gone. */
    Path reopenPath() {
        return file.reopenPath();
    }

    @Override
    public void close() {
        if (keptResidency != null) {
            keptResidency.close();
            keptResidency = null;
        }
        file.close();
    }

    private void readRandomly() {
        if (!readsRandomly) {
            readsRandomly = true;
            file.disableReadAhead();
        }
    }
}
