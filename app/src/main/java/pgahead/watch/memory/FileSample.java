package pgahead.watch.memory;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import pgahead.watch.disk.Slice;

/** Some runs of a file's blocks, and which of them were cached at the last look. */
final class FileSample {
    private final Map<Integer, Refaults.Cohort> cohortByBlock = new HashMap<>();
    private final int phase;
    private final int strideBlocks;
    private final int runBlocks;
    private BitSet cached = new BitSet();
    private int knownBlocks;
    private long singleReads;

    /** A run begins at each block whose number plus the phase is a multiple of the stride. */
    FileSample(int phase, int strideBlocks, int runBlocks) {
        this.phase = phase;
        this.strideBlocks = strideBlocks;
        this.runBlocks = runBlocks;
    }

    BitSet among(int blockCount) {
        BitSet sampled = new BitSet();
        for (long first = -phase; first < blockCount; first += strideBlocks) {
            sampled.set((int) Math.max(0, first), Math.clamp(first + runBlocks, 0, blockCount));
        }
        return sampled;
    }

    int sampledBlocks() {
        return among(knownBlocks).cardinality();
    }

    long singleReads() {
        return singleReads;
    }

    int cachedBlocks() {
        return cached.cardinality();
    }

    /** Returns how many blocks have been read since the last look. Those that the file has gained were written instead. */
    int update(BitSet now, int blockCount, Refaults refaults, Refaults.Cohort leaving) {
        BitSet arrived = now.get(0, knownBlocks);
        arrived.andNot(cached);
        for (int first = arrived.nextSetBit(0); first >= 0; ) {
            int end = arrived.nextClearBit(first);
            // A whole run at once is a sequential scan's.
            singleReads += end - first >= runBlocks ? 0 : end - first;
            for (int block = first; block < end; block++) {
                refaults.arrived(
                        cohortByBlock.remove(block), end - first >= runBlocks ? 1.0 / Slice.BLOCKS_PER_LONG_READ : 1);
            }
            first = arrived.nextSetBit(end);
        }
        cached.andNot(now);
        cached.stream().forEach(block -> {
            refaults.left(leaving);
            cohortByBlock.put(block, leaving);
        });
        if (blockCount < knownBlocks) {
            List.copyOf(cohortByBlock.keySet()).stream()
                    .filter(block -> block >= blockCount)
                    .forEach(block -> refaults.forget(Objects.requireNonNull(cohortByBlock.remove(block))));
        }
        cached = now;
        knownBlocks = blockCount;
        return arrived.cardinality();
    }
}
