package pgahead.pagecache;

import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import pgahead.host.SystemFiles;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockReader;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.engine.Clock;
import pgahead.stream.engine.RateLimiter;
import pgahead.util.LoadLimit;
import pgahead.util.Units;

/**
 * Brings blocks of a cluster's files into the page cache, through the read stream. Files are opened only for reading. For one thread.
 */
public final class CacheLoader implements AutoCloseable {
    /** Hears of the blocks as they arrive. */
    @FunctionalInterface
    public interface Listener {
        /** The block is -1 when a file is about to be looked at. Returns false to stop. */
        boolean reached(RelationFile file, int block) throws IOException;
    }

    private record Member(RelationFile name, CachedFile file, BitSet blocks) {}

    /** The adaptive policy reads through no longer gap. */
    public static final int WIDEST_GAP_BLOCKS = 32;

    /** Small files share a stream, so that their reads overlap. Each takes up to three descriptors. */
    private static final int FILES_PER_STREAM = 32;

    private static final int DESCRIPTORS_FOR_JVM = 48;

    /** With so few blocks there is nothing to learn, and all are best asked for at once. */
    private static final int FEW_BLOCKS = 256;

    private static final int FIXED_DEPTH = 64;
    private static final int FIXED_COMBINE_BLOCKS = 32;

    private final ClusterFiles cluster;
    private final LoadLimit limit;
    private boolean mayReadGaps;
    private final Consumer<String> notes;
    private final long filesPerStream = Math.clamp((descriptorLimit() - DESCRIPTORS_FOR_JVM) / 3, 1, FILES_PER_STREAM);
    /** The stream counts a read as one request. This holds it back by those that the device really gets. */
    private final RateLimiter deviceRequests;

    private final Tally tally = new Tally();
    private final List<Member> group = new ArrayList<>();
    private final Map<String, BlockReader> readers = new HashMap<>();
    private final Map<Long, ReadMethod> methodByTablespace = new HashMap<>();

    /** Reading through gaps is faster on many devices, but also caches blocks that nobody asked for. */
    public CacheLoader(ClusterFiles cluster, LoadLimit limit, boolean mayReadGaps, Consumer<String> notes) {
        this.cluster = cluster;
        this.limit = limit;
        deviceRequests = new RateLimiter(limit.maxIops(), LoadLimit.NONE, Clock.SYSTEM);
        this.mayReadGaps = mayReadGaps;
        this.notes = notes;
    }

    /** For the blocks that are loaded from now on. */
    public void allowGaps(boolean allowed) {
        mayReadGaps = allowed;
    }

    /** Of all calls so far. */
    public Tally tally() {
        return tally;
    }

    /** How many blocks loading these could bring in, with every gap that the stream might read through. */
    public static long mostBlocksRead(BitSet blocks) {
        long count = blocks.cardinality();
        for (int gap = blocks.nextClearBit(Math.max(0, blocks.nextSetBit(0))); gap < blocks.length(); ) {
            int next = blocks.nextSetBit(gap);
            count += next - gap <= WIDEST_GAP_BLOCKS ? next - gap : 0;
            gap = blocks.nextClearBit(next);
        }
        return count;
    }

    /** Adds and flushes, and leaves no file open. */
    public void load(List<FileBlocks> files, Listener listener) throws IOException {
        try {
            for (FileBlocks next : files) {
                if (!add(next, listener)) {
                    return;
                }
            }
            flush(listener);
        } finally {
            closeGroup();
        }
    }

    /** Takes over a set of blocks, to load now or with later ones. Returns false if the listener stopped it. */
    public boolean add(FileBlocks next, Listener listener) throws IOException {
        boolean full = group.size() == filesPerStream
                || (!group.isEmpty()
                        && group.getFirst().name().tablespace() != next.file().tablespace());
        if ((full && !flush(listener)) || !listener.reached(next.file(), -1)) {
            return false;
        }
        admit(next);
        return true;
    }

    /** Loads what has been added. Returns false if the listener stopped it. */
    public boolean flush(Listener listener) throws IOException {
        return group.isEmpty() || loadGroup(listener);
    }

    @Override
    public void close() {
        closeGroup();
        readers.values().forEach(BlockReader::close);
    }

    private void admit(FileBlocks wanted) {
        BitSet blocks = wanted.blocks();
        int asked = blocks.cardinality();
        try {
            Optional<CachedFile> opened = CachedFile.open(cluster.pathOf(wanted.file()));
            if (opened.isEmpty()) {
                tally.missingFiles++;
                tally.missingBlocks += asked;
                return;
            }
            CachedFile file = opened.get();
            group.add(new Member(wanted.file(), file, blocks));
            if (blocks.length() > file.blockCount()) {
                blocks.clear(file.blockCount(), blocks.length());
                tally.shortenedFiles++;
                tally.missingBlocks += asked - blocks.cardinality();
            }
            BitSet cached = file.cachedAmong(blocks).orElseGet(BitSet::new);
            tally.cachedBlocks += cached.cardinality();
            blocks.andNot(cached);
            if (blocks.isEmpty()) {
                group.removeLast().file().close();
            } else {
                chooseMethod(wanted.file().tablespace(), file, blocks);
            }
        } catch (IOException failure) {
            tally.fail(blocks.cardinality(), String.valueOf(failure.getMessage()));
            blocks.clear();
        }
    }

    private void chooseMethod(long tablespace, CachedFile file, BitSet uncached) throws IOException {
        if (!methodByTablespace.containsKey(tablespace)) {
            FadviseTrial.adviceWorks(file, uncached).ifPresent(works -> {
                methodByTablespace.put(tablespace, works ? ReadMethod.FADVISE : ReadMethod.WORKER);
                if (!works) {
                    notes.accept(FadviseTrial.noteOnIgnoring(file));
                }
            });
        }
    }

    /** The files become the segments of one long file, whose blocks are one bitmap. */
    private boolean loadGroup(Listener listener) throws IOException {
        int longest = group.stream()
                .mapToInt(member -> member.blocks().length())
                .max()
                .orElse(0);
        int wordsPerFile = longest / Long.SIZE + 1;
        long[] words = new long[group.size() * wordsPerFile];
        for (int index = 0; index < group.size(); index++) {
            long[] own = group.get(index).blocks().toLongArray();
            System.arraycopy(own, 0, words, index * wordsPerFile, own.length);
        }
        BitSet all = BitSet.valueOf(words);
        int blocksPerFile = wordsPerFile * Long.SIZE;
        BlockReader reader = readerFor(group.getFirst().name().tablespace(), all.cardinality());
        try (BlockFile joined = reader.open(
                        group.stream().map(member -> member.file().reopenPath()).toList(), blocksPerFile);
                ReadStream stream = reader.prefetch(
                        joined, limit.maxIops() == LoadLimit.NONE ? BlockSource.of(all) : paced(all, blocksPerFile))) {
            try {
                return drain(stream, blocksPerFile, listener);
            } finally {
                tally.requests += stream.statistics().requests();
                tally.bytesRead += stream.statistics().bytes();
            }
        } finally {
            closeGroup();
        }
    }

    private boolean drain(ReadStream stream, int blocksPerFile, Listener listener) throws IOException {

        while (true) {
            try {
                if (!stream.next()) {
                    return true;
                }
                tally.loadedBlocks++;
            } catch (EOFException truncatedMeanwhile) {
                tally.missingBlocks++;
            } catch (IOException failure) {
                // The stream knows the file only by its descriptor.
                tally.fail(
                        1,
                        "cannot read block " + stream.block() % blocksPerFile + " of "
                                + group.get((int) (stream.block() / blocksPerFile))
                                        .file()
                                        .path()
                                + String.valueOf(failure.getMessage()).replaceFirst("^.*: ", ": "));
            }
            int position = (int) stream.block();

            if (!listener.reached(group.get(position / blocksPerFile).name(), position % blocksPerFile)) {
                return false;
            }
        }
    }

    /**
     * One reader learns one device. A cap counts the device's requests, so under one a read must be a single request: short, and
     * with no gap, where cached pages would split it.
     */
    private BlockReader readerFor(long tablespace, int blocks) throws IOException {
        boolean limited = !limit.equals(LoadLimit.UNLIMITED);
        boolean adapts = mayReadGaps && !limited && blocks > FEW_BLOCKS;
        ReadMethod method = methodByTablespace.getOrDefault(tablespace, ReadMethod.FADVISE);
        String key = method + (adapts ? " adaptive " + tablespace : "");
        BlockReader reader = readers.get(key);
        if (reader == null) {
            BlockReader.Builder builder = BlockReader.builder()
                    .method(method)
                    .maxRequestsPerSecond(limit.maxIops())
                    .maxBytesPerSecond(limit.maxBytesPerSecond());
            int combineBlocks =
                    limited ? (int) (LoadLimit.BYTES_PER_REQUEST / Units.BLOCK_BYTES) : FIXED_COMBINE_BLOCKS;
            reader = (adapts ? builder : builder.fixed(FIXED_DEPTH, combineBlocks, 0)).build();
            readers.put(key, reader);
        }
        return reader;
    }

    /** Waits before the first block of each read, for as many requests as that read becomes. */
    private BlockSource paced(BitSet all, int blocksPerFile) {
        int[] readEnd = {0};
        return BlockSource.of(all.stream()
                .peek(position -> {
                    if (position >= readEnd[0]) {
                        readEnd[0] = (int) Math.min(
                                position + LoadLimit.BYTES_PER_REQUEST / Units.BLOCK_BYTES, all.nextClearBit(position));
                        deviceRequests.acquire(
                                group.get(position / blocksPerFile)
                                        .file()
                                        .requestsFor(position % blocksPerFile, readEnd[0] - position),
                                0);
                    }
                })
                .asLongStream()
                .iterator());
    }

    private static long descriptorLimit() {
        return SystemFiles.REAL.ownDescriptorLimit().orElse(Long.MAX_VALUE);
    }

    private void closeGroup() {
        group.forEach(member -> member.file().close());
        group.clear();
    }
}
