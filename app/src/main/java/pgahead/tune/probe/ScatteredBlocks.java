package pgahead.tune.probe;

import java.util.SplittableRandom;
import pgahead.stream.BlockRequest;
import pgahead.stream.BlockSource;

/**
 * A bitmap scan's blocks: a random share of a range, ascending, until the range or the time ends.
 *
 * <p>On a slow disk a trial reads only a few dozen blocks, and chance would decide how many need a seek. So the gaps are
 * dealt in hands, each with one from every sixteenth of their distribution, and only whole hands are read.
 */
final class ScatteredBlocks implements BlockSource {
    private static final int HAND_SIZE = 16;

    private final SplittableRandom random;
    private final double logOfMissChance;
    private final long endBlock;
    private final long sliceNanos;
    private final long[] gaps = new long[HAND_SIZE];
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
        if (count == 0) {
            deadlineNanos = System.nanoTime() + sliceNanos;
        }
        int card = (int) (count % HAND_SIZE);
        if (block >= endBlock || (card == 0 && count > 0 && System.nanoTime() - deadlineNanos > 0)) {
            return false;
        }
        if (card == 0) {
            deal();
        }
        request.block(block);
        count++;
        block += 1 + gaps[card];
        return true;
    }

    private void deal() {
        for (int card = 0; card < HAND_SIZE; card++) {
            int place = random.nextInt(card + 1);
            gaps[card] = gaps[place];
            gaps[place] = (long) (Math.log1p(-(card + random.nextDouble()) / HAND_SIZE) / logOfMissChance);
        }
    }
}
