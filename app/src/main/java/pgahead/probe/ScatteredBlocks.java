package pgahead.probe;

import java.util.SplittableRandom;
import pgahead.stream.BlockRequest;
import pgahead.stream.BlockSource;

/** A bitmap scan's blocks: a random share of a range, ascending, until the range or the time ends. */
final class ScatteredBlocks implements BlockSource {
    private static final int MIN_BLOCKS = 8;

    private final SplittableRandom random;
    private final double logOfMissChance;
    private final long endBlock;
    private final long sliceNanos;
    private long deadlineNanos;
    private long block;
    private long count;

    ScatteredBlocks(long firstBlock, long endBlock, double density, long seed, long sliceNanos) {
        this.endBlock = endBlock;
        this.sliceNanos = sliceNanos;
        random = new SplittableRandom(seed);
        logOfMissChance = Math.log1p(-density);
        block = firstBlock;
    }

    /** The first block not yet passed. */
    long position() {
        return block;
    }

    @Override
    public boolean next(BlockRequest request) {
        long nowNanos = System.nanoTime();
        if (count == 0) {
            deadlineNanos = nowNanos + sliceNanos;
        }
        if (block >= endBlock || (count >= MIN_BLOCKS && nowNanos - deadlineNanos > 0)) {
            return false;
        }
        request.block(block);
        count++;
        block += 1 + (long) (Math.log1p(-random.nextDouble()) / logOfMissChance);
        return true;
    }
}
