package pgahead.pagecache;

import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import pgahead.host.SystemFiles;
import pgahead.linux.ErrnoException;
import pgahead.linux.IoVector;
import pgahead.linux.LinuxFile;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.prefetch.budget.Budgets;
import pgahead.prefetch.budget.DiskBudget;
import pgahead.prefetch.budget.Priority;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadStream;
import pgahead.stream.policy.FixedPolicy;
import pgahead.stream.reader.ReaderBuilder;
import pgahead.stream.reader.StreamReader;
import pgahead.util.Caches;
import pgahead.util.Units;

/** Reads a cluster's pages within the disks' budgets. For one thread. */
public final class ClusterPages implements RelationPages {
    private record Open(Optional<CachedFile> file, DiskBudget disk, long sinceNanos) {}

    private static final int MOST_OPEN_FILES =
            Math.clamp(SystemFiles.REAL.ownDescriptorLimit().orElse(Long.MAX_VALUE) / 8, 1, 1024);
    private static final int MOST_NOTED_PAGES = 16_384;

    /** Enough to keep a disk streaming. */
    private static final int MOST_SCAN_READS = 16;

    private static final long SCAN_MEMORY_BYTES = 4 * Units.MB;

    private final ClusterFiles cluster;
    private final Budgets budgets;
    private final MemorySegment buffer = Arena.ofAuto().allocate(Units.BLOCK_BYTES);
    private final IoVector scratch = new IoVector();
    private final SequencedMap<RelationFile, Open> oldestFirst = new LinkedHashMap<>();
    private final Map<PageId, Boolean> noted = Caches.ofAtMost(MOST_NOTED_PAGES);
    private boolean needsNotes;

    public ClusterPages(ClusterFiles cluster, Budgets budgets) {
        this.cluster = cluster;
        this.budgets = budgets;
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
        boolean[] whole = {false};
        Open open = kept(relation, block);
        CachedFile file = open.file().orElse(null);
        if (file != null && open.disk().chargesDirectReads() && file.mayLack(inFile(block))) {
            open.disk().readDirectly(() -> whole[0] = file.read(inFile(block), buffer, scratch));
        } else if (file != null) {
            whole[0] = file.read(inFile(block), buffer, scratch);
        }
        MemorySegment.ofArray(page).copyFrom(buffer);
        return whole[0];
    }

    @Override
    public boolean isCached(PageId page) throws IOException {
        CachedFile file = kept(page.relation(), page.block()).file().orElse(null);
        if (file == null || inFile(page.block()) >= file.blockCount()) {
            return false;
        }
        needsNotes |= !file.tellsWhatIsCached();
        return file.tellsWhatIsCached() ? !file.mayLack(inFile(page.block())) : noted.containsKey(page);
    }

    @Override
    public BitSet cachedBlocks(RelationFile relation, int endBlock) throws IOException {
        BitSet all = new BitSet();
        for (int first = 0; first < endBlock; first += cluster.blocksPerFile()) {
            CachedFile file = kept(relation, first).file().orElse(null);
            if (file == null) {
                break;
            }
            BitSet wanted = new BitSet();
            wanted.set(0, Math.min(file.blockCount(), endBlock - first));
            BitSet cached = file.cachedAmong(wanted).orElseGet(BitSet::new);
            for (int from = cached.nextSetBit(0); from >= 0; from = cached.nextSetBit(cached.nextClearBit(from))) {
                all.set(first + from, first + cached.nextClearBit(from));
            }
        }
        return all;
    }

    @Override
    public void noteCached(PageId page) {
        if (needsNotes) {
            noted.put(page, true);
        }
    }

    @Override
    public void closeFilesOlderThan(long nanos) {
        while (!oldestFirst.isEmpty()
                && (System.nanoTime() - oldestFirst.firstEntry().getValue().sinceNanos() >= nanos
                        || oldestFirst.size() >= MOST_OPEN_FILES)) {
            oldestFirst.pollFirstEntry().getValue().file().ifPresent(CachedFile::close);
        }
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
        DiskBudget disk = budgets.of(file.path());
        byte[] page = new byte[Units.BLOCK_BYTES];
        try (StreamReader reader = new ReaderBuilder()
                        .direct(!mostlyCached && allowsDirectReads(file))
                        .workers(MOST_SCAN_READS)
                        .memoryLimitBytes(SCAN_MEMORY_BYTES)
                        .build();
                BlockFile blocks = reader.open(file.reopenPath())) {
            for (int first = 0; first < file.blockCount(); ) {
                int reads = Math.min(MOST_SCAN_READS, awaitRoom(disk));
                int readBlocks = disk.longestReadBlocks();
                int count = Math.min(file.blockCount() - first, reads * readBlocks);
                long startNanos = System.nanoTime();
                long latencyNanos = Long.MAX_VALUE;
                DiskBudget.Grant grant =
                        disk.start(Priority.BACKGROUND, reads, reads - 1L + file.requestsFor(first, count), count);
                try (ReadStream stream = reader.stream(
                        blocks, BlockSource.range(first, first + count), new FixedPolicy(reads, readBlocks, 0))) {
                    while (stream.next()) {
                        latencyNanos = Math.min(latencyNanos, System.nanoTime() - startNanos);
                        MemorySegment.ofArray(page).copyFrom(stream.data());
                        if (!visitor.visit(firstBlock + stream.block(), page)) {
                            return false;
                        }
                    }
                } finally {
                    grant.end(Math.min(latencyNanos, System.nanoTime() - startNanos));
                }
                first += count;
            }
        } catch (EOFException truncatedMeanwhile) {
            return true;
        } catch (IOException failure) {
            throw new IOException(CachedFile.describe(failure, file.path()), failure);
        }
        return true;
    }

    /** A thread that has been interrupted gets room for one read, so that its visitor can stop it. */
    private static int awaitRoom(DiskBudget disk) {
        int room = disk.room(Priority.BACKGROUND);
        for (; room == 0 && !Thread.currentThread().isInterrupted(); room = disk.room(Priority.BACKGROUND)) {
            LockSupport.parkNanos(disk.retryNanos());
        }
        return Math.max(1, room);
    }

    private static boolean allowsDirectReads(CachedFile file) {
        try {
            LinuxFile.openForReading(file.reopenPath(), true).close();
            return true;
        } catch (ErrnoException refused) {
            return false;
        }
    }

    private Open kept(RelationFile relation, long block) throws IOException {
        RelationFile name = cluster.fileOf(relation, block);
        Open open = oldestFirst.get(name);
        if (open == null) {
            closeFilesOlderThan(Long.MAX_VALUE);
            Path path = cluster.pathOf(name);
            open = new Open(CachedFile.open(path), budgets.of(path), System.nanoTime());
            oldestFirst.put(name, open);
        }
        return open;
    }

    private int inFile(long block) {
        return (int) (block % cluster.blocksPerFile());
    }

    private @Nullable CachedFile open(RelationFile relation, long block) throws IOException {
        return CachedFile.open(cluster.pathOf(cluster.fileOf(relation, block))).orElse(null);
    }
}
