package pgahead.pagecache;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Optional;
import pgahead.linux.Errno;
import pgahead.linux.ErrnoException;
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

    private CachedFile(Path path, LinuxFile file, long bytes) {
        this.path = path;
        this.file = file;
        this.bytes = bytes;
    }

    /** Empty if it has been dropped. A link in its place could lead anywhere, and a pipe would hang, so they are too. */
    static Optional<CachedFile> open(Path path) throws IOException {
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
        file.close();
    }
}
