package pgahead.watch.memory;

import java.io.IOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.Units;

/** Looks again and again at which of a fixed share of the data's blocks are in the kernel's cache. It reads none of them. */
public final class CacheSample {
    /** The data files, replaceable so that a cache can be simulated. */
    public interface DataFiles {
        /** Of a file's blocks, those that were asked about and are cached. */
        record Cached(BitSet blocks, int blockCount) {}

        Map<RelationFile, Integer> blockCounts() throws IOException;

        /** Given a file's length, {@code wanted} says which blocks to ask about. A file that has gone has none. */
        Cached cached(RelationFile file, IntFunction<BitSet> wanted) throws IOException;
    }

    /** A question to the kernel costs as much as a few dozen blocks in its answer, so larger data get longer runs, and not more. */
    private static final int RUNS = 1024;

    private static final int LEAST_RUN_BLOCKS = 4;
    private static final int MOST_RUN_BLOCKS = 64;
    private static final int BLOCKS_PER_SAMPLED = 16;
    private static final int LOOKS_PER_LISTING = 100;

    private static final double QUICK_TURNOVER_SHARE = 0.05;

    private final DataFiles files;
    private final boolean kernelReadsAhead;
    private final Refaults refaults = new Refaults();
    private final Map<RelationFile, FileSample> samples = new HashMap<>();
    private final int strideBlocks;
    private final int runBlocks;
    private long looks;
    private long arrivals;
    private long departures;
    private int cachedBlocks;
    private long cachedBlockLooks;
    private long countedLooks;
    private long countedSingleReads;

    public CacheSample(DataFiles files, boolean kernelReadsAhead) throws IOException {
        this.files = files;
        this.kernelReadsAhead = kernelReadsAhead;
        Map<RelationFile, Integer> blockCounts = files.blockCounts();
        long blocks =
                blockCounts.values().stream().mapToLong(Integer::longValue).sum();
        // An odd stride does not fall into step with the kernel's pieces, which are powers of two.
        strideBlocks = Math.clamp(blocks / RUNS, 2 * LEAST_RUN_BLOCKS, Integer.MAX_VALUE) | 1;
        runBlocks = Math.clamp(strideBlocks / BLOCKS_PER_SAMPLED, LEAST_RUN_BLOCKS, MOST_RUN_BLOCKS);
        admit(blockCounts);
    }

    /** Returns whether so much has left the cache since the last look that the curve gains by looking more often. */
    public boolean look() throws IOException {
        if (++looks % LOOKS_PER_LISTING == 0) {
            admit(files.blockCounts());
        }
        Refaults.Cohort leaving = refaults.beginLook();
        int expected = cachedBlocks;
        cachedBlocks = 0;
        for (Iterator<Map.Entry<RelationFile, FileSample>> each =
                        samples.entrySet().iterator();
                each.hasNext(); ) {
            Map.Entry<RelationFile, FileSample> file = each.next();
            DataFiles.Cached now = files.cached(file.getKey(), file.getValue()::among);
            int arrived = file.getValue().update(now.blocks(), now.blockCount(), refaults, leaving);
            arrivals += arrived;
            expected += arrived;
            cachedBlocks += file.getValue().cachedBlocks();
            if (now.blockCount() == 0) {
                each.remove();
            }
        }
        refaults.endLook();
        departures += Math.max(0, expected - cachedBlocks);
        cachedBlockLooks += cachedBlocks;
        return expected - cachedBlocks > QUICK_TURNOVER_SHARE * cachedBlocks;
    }

    /** Since the last call. */
    public CacheCounts growth() {
        List<FileSample> read = samples.values().stream()
                .filter(file -> kernelReadsAhead && file.singleReads() > 0)
                .toList();
        long singleReads = read.stream().mapToLong(FileSample::singleReads).sum();
        CacheCounts growth = refaults.takeReads()
                .bytesPerBlock((double) Units.BLOCK_BYTES * strideBlocks / runBlocks)
                .looks(looks - countedLooks)
                .cachedBlockLooks((double) cachedBlockLooks)
                .arrivals((double) arrivals)
                .departures((double) departures)
                .singleReads((double) Math.max(0, singleReads - countedSingleReads))
                .latest(new CacheCounts.Latest(
                        refaults.blocksOut(),
                        read.stream().mapToInt(FileSample::cachedBlocks).sum(),
                        read.stream().mapToInt(FileSample::sampledBlocks).sum()))
                .build();
        countedLooks = looks;
        countedSingleReads = singleReads;
        cachedBlockLooks = arrivals = departures = 0;
        return growth;
    }

    /** A file that is shorter than the stride is in the sample only by chance. */
    private void admit(Map<RelationFile, Integer> blockCounts) {
        blockCounts.forEach((file, blocks) -> {
            FileSample sample = new FileSample(
                    new SplittableRandom(file.fileNumber() + ((long) file.segment() << 32) + 31 * file.database())
                            .nextInt(strideBlocks),
                    strideBlocks,
                    runBlocks);
            if (!sample.among(blocks).isEmpty()) {
                samples.putIfAbsent(file, sample);
            }
        });
    }
}
