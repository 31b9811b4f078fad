package pgahead.pagecache;

import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import pgahead.linux.ErrnoException;
import pgahead.linux.LinuxFile;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockReader;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadStream;
import pgahead.stream.engine.RateLimiter;
import pgahead.util.LoadLimit;
import pgahead.util.Units;

/** Reads a cluster's pages within a rate limit, and keeps no file open in between. For one thread. */
public final class ClusterPages implements RelationPages {
    private static final int BLOCKS_PER_REQUEST = (int) (LoadLimit.BYTES_PER_REQUEST / Units.BLOCK_BYTES);

    /** Enough to keep a disk streaming, and too few to make others' reads queue. */
    private static final int SCAN_DEPTH = 4;

    private static final long SCAN_MEMORY_BYTES = 4 * Units.MB;

    private final ClusterFiles cluster;
    private final RateLimiter limiter;
    private final MemorySegment buffer = Arena.ofAuto().allocate(Units.BLOCK_BYTES);

    public ClusterPages(ClusterFiles cluster, RateLimiter limiter) {
        this.cluster = cluster;
        this.limiter = limiter;
    }

    @Override
    public Extent extentOf(RelationFile relation) {
        long blocks = 0;
        long modified = 0;
        for (long first = 0; first == blocks; first += cluster.blocksPerFile()) {
            File file = cluster.pathOf(cluster.fileOf(relation, first)).toFile();
            blocks += file.length() / Units.BLOCK_BYTES;
            modified = Math.max(modified, file.lastModified());
        }
        return new Extent(blocks, modified);
    }

    @Override
    public boolean read(RelationFile relation, long block, byte[] page) throws IOException {
        limiter.acquire(1, Units.BLOCK_BYTES);
        try (CachedFile file = open(relation, block)) {
            if (file == null || !file.read((int) (block % cluster.blocksPerFile()), buffer)) {
                return false;
            }
        }
        MemorySegment.ofArray(page).copyFrom(buffer);
        return true;
    }

    @Override
    public boolean scan(RelationFile relation, Visitor visitor) throws IOException {
        long blocks = extentOf(relation).blocks();
        for (long first = 0; first < blocks; first += cluster.blocksPerFile()) {
            try (CachedFile file = open(relation, first)) {
                if (file != null && !scan(file, first, visitor)) {
                    return false;
                }
            }
        }
        return true;
    }

    private boolean scan(CachedFile file, long firstBlock, Visitor visitor) throws IOException {
        boolean mostlyCached = file.cached()
                .map(cached -> cached.cardinality() >= 0.9 * file.blockCount())
                .orElse(false);
        byte[] page = new byte[Units.BLOCK_BYTES];
        BlockSource paced = BlockSource.of(LongStream.range(0, file.blockCount())
                .peek(block -> pace(file, (int) block))
                .iterator());
        try (BlockReader reader = BlockReader.builder()
                        .direct(!mostlyCached && allowsDirectReads(file))
                        .workers(SCAN_DEPTH)
                        .fixed(SCAN_DEPTH, BLOCKS_PER_REQUEST, 0)
                        .memoryLimitBytes(SCAN_MEMORY_BYTES)
                        .build();
                BlockFile blocks = reader.open(file.reopenPath());
                ReadStream stream = reader.stream(blocks, paced)) {
            while (stream.next()) {
                MemorySegment.ofArray(page).copyFrom(stream.data());
                if (!visitor.visit(firstBlock + stream.block(), page)) {
                    return false;
                }
            }
        } catch (EOFException truncatedMeanwhile) {
            return true;
        } catch (IOException failure) {
            throw new IOException(
                    "cannot read " + file.path()
                            + String.valueOf(failure.getMessage()).replaceFirst("^.*: ", ": "),
                    failure);
        }
        return true;
    }

    private void pace(CachedFile file, int block) {
        if (block % BLOCKS_PER_REQUEST == 0) {
            limiter.acquire(file.requestsFor(block, BLOCKS_PER_REQUEST), LoadLimit.BYTES_PER_REQUEST);
        }
    }

    private static boolean allowsDirectReads(CachedFile file) {
        try {
            LinuxFile.openForReading(file.reopenPath(), true).close();
            return true;
        } catch (ErrnoException refused) {
            return false;
        }
    }

    private @Nullable CachedFile open(RelationFile relation, long block) throws IOException {
        return CachedFile.open(cluster.pathOf(cluster.fileOf(relation, block))).orElse(null);
    }
}
