package pgahead.stream.engine;

import java.io.IOException;
import java.util.List;
import java.util.function.UnaryOperator;
import pgahead.stream.BlockFile;

/** Maps block numbers to files and offsets. */
public final class SegmentedFile implements BlockFile {
    private final List<FileHandle> segments;
    private final long blocksPerSegment;
    private final int blockBytes;
    private final boolean direct;
    private final long endBlock;
    private final boolean onlyFillsCache;
    private final SharedResource descriptors;

    public SegmentedFile(List<? extends FileHandle> segments, long blocksPerSegment, int blockBytes, boolean direct) {
        this.segments = List.copyOf(segments);
        this.blocksPerSegment = blocksPerSegment;
        this.blockBytes = blockBytes;
        this.direct = direct;
        long reachableBlocks = Long.MAX_VALUE / 2 / blockBytes;
        endBlock = blocksPerSegment > reachableBlocks / segments.size()
                ? reachableBlocks
                : blocksPerSegment * segments.size();
        onlyFillsCache = false;
        descriptors = new SharedResource("the file", () -> this.segments.forEach(FileHandle::close));
    }

    private SegmentedFile(SegmentedFile original, UnaryOperator<FileHandle> filler) {
        segments = original.segments.stream().map(filler).toList();
        blocksPerSegment = original.blocksPerSegment;
        blockBytes = original.blockBytes;
        direct = original.direct;
        endBlock = original.endBlock;
        onlyFillsCache = true;
        descriptors = original.descriptors;
    }

    public SegmentedFile(FileHandle file, int blockBytes, boolean direct) {
        this(List.of(file), Long.MAX_VALUE, blockBytes, direct);
    }

    @Override
    public long blockCount() throws IOException {
        descriptors.retain();
        try {
            long blocksInLast = Math.ceilDiv(segments.getLast().sizeBytes(), blockBytes);
            return (segments.size() - 1) * blocksPerSegment + Math.min(blocksInLast, blocksPerSegment);
        } finally {
            descriptors.release();
        }
    }

    public int blockBytes() {
        return blockBytes;
    }

    public boolean isDirect() {
        return direct;
    }

    /** A view whose streams deliver no bytes, with each segment read through {@code filler}. */
    public SegmentedFile fillingCacheWith(UnaryOperator<FileHandle> filler) {
        return new SegmentedFile(this, filler);
    }

    boolean onlyFillsCache() {
        return onlyFillsCache;
    }

    public SharedResource descriptors() {
        return descriptors;
    }

    /** False for a block that lies past the last segment, or at an offset that no file can reach. */
    boolean canHold(long block) {
        return block < endBlock;
    }

    long segmentOf(long block) {
        return block < blocksPerSegment ? 0 : block / blocksPerSegment;
    }

    FileHandle fileOf(long block) {
        return segments.get((int) Math.min(segmentOf(block), segments.size() - 1L));
    }

    long offsetOf(long block) {
        return (block - segmentOf(block) * blocksPerSegment) * blockBytes;
    }

    @Override
    public void close() {
        descriptors.close();
    }
}
