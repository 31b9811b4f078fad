package pgahead.experiment.sweep;

import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.SplittableRandom;
import java.util.function.IntPredicate;
import pgahead.measure.BlockPattern;
import pgahead.stream.BlockRequest;
import pgahead.stream.BlockSource;

/** A fixed sequence of blocks within the first {@link #extentBlocks} of a file. Every run of a row reads the same one. */
public final class Workload {
    /** Rows of one table page are often neighbours in an index too. */
    private static final double INDEX_REPEAT_CHANCE = 0.1;

    private static final long SEED = 20_200_310;

    private final BlockPattern pattern;
    private final double fraction;
    private final int extentBlocks;
    /** Empty for a bitmap, whose order is that of {@link #read}. */
    private final int[] order;
    /** The blocks that the stream has to get from the file. */
    private final BitSet read = new BitSet();

    /** By position in {@link #order}. */
    private final BitSet held = new BitSet();

    private final BitSet cached = new BitSet();

    private Workload(BlockPattern pattern, double fraction, int extentBlocks, int[] order) {
        this.pattern = pattern;
        this.fraction = fraction;
        this.extentBlocks = extentBlocks;
        this.order = order;
    }

    /**
     * The shares apply to the index pattern alone.
     *
     * @param heldShare of the visits, those that find the block held, evenly spread as in a scan that stays on each page for a few rows
     * @param cachedShare of the others, those that are in the page cache when a cold run starts
     */
    public static Workload of(
            BlockPattern pattern, double fraction, int extentBlocks, double heldShare, double cachedShare) {
        SplittableRandom random = new SplittableRandom(SEED);
        int count = (int) Math.max(1, Math.round(fraction * extentBlocks));
        if (pattern == BlockPattern.INDEX) {
            int[] order = new int[count];
            for (int index = 0; index < count; index++) {
                boolean repeat = index > 0 && random.nextDouble() < INDEX_REPEAT_CHANCE;
                order[index] = repeat ? order[index - 1] : random.nextInt(extentBlocks);
            }
            return new Workload(pattern, fraction, extentBlocks, order).withShares(heldShare, cachedShare);
        }
        Workload workload = new Workload(pattern, fraction, extentBlocks, new int[0]);
        switch (pattern) {
            case RANDOM -> workload.chooseRuns(1, random);
            case RANDOM_8 -> workload.chooseRuns(8, random);
            case RANDOM_32 -> workload.chooseRuns(32, random);
            case SEQUENTIAL -> workload.read.set(0, count);
            case ALTERNATING -> {
                for (int block = 0; block < Math.min(2L * count, extentBlocks); block += 2) {
                    workload.read.set(block);
                }
            }
            default -> throw new IllegalArgumentException("a trace is not generated");
        }
        return workload;
    }

    public static Workload ofTrace(int[] blocks, int fileBlocks, double heldShare, double cachedShare) {
        return new Workload(BlockPattern.TRACE, (double) blocks.length / fileBlocks, fileBlocks, blocks)
                .withShares(heldShare, cachedShare);
    }

    public BlockPattern pattern() {
        return pattern;
    }

    public double fraction() {
        return fraction;
    }

    public int extentBlocks() {
        return extentBlocks;
    }

    /** The blocks delivered, repeats and held ones included. */
    public int blocks() {
        return order.length > 0 ? order.length : read.cardinality();
    }

    /** The distinct blocks that a cold run has to get from the device. */
    int coldBlocks() {
        return read.cardinality() - cached.cardinality();
    }

    BitSet cachedAtStart() {
        return cached;
    }

    /** The blocks in order, for readers other than the stream. */
    public int[] toArray() {
        return order.length > 0 ? order.clone() : read.stream().toArray();
    }

    /** By position in {@link #toArray}. */
    public IntPredicate isHeld() {
        return held::get;
    }

    /** A bitmap is known to the stream in advance; an index's blocks arrive one by one. */
    public BlockSource newSource() {
        if (order.length == 0) {
            return BlockSource.of(read);
        }
        return new BlockSource() {
            private int next;

            @Override
            public boolean next(BlockRequest request) {
                if (next == order.length) {
                    return false;
                }
                request.block(order[next]);
                if (held.get(next++)) {
                    request.held(MemorySegment.NULL);
                }
                return true;
            }
        };
    }

    private Workload withShares(double heldShare, double cachedShare) {
        SplittableRandom random = new SplittableRandom(~SEED);
        for (int position = 0; position < order.length; position++) {
            if (Math.floor((position + 1) * heldShare) > Math.floor(position * heldShare)) {
                held.set(position);
            } else if (!read.get(order[position])) {
                read.set(order[position]);
                cached.set(order[position], random.nextDouble() < cachedShare);
            }
        }
        return this;
    }

    /** Chooses exactly the fraction, each run as likely as any other, in one pass. */
    private void chooseRuns(int runBlocks, SplittableRandom random) {
        int runs = extentBlocks / runBlocks;
        long wanted = Math.max(1, Math.round(fraction * runs));
        for (int run = 0; wanted > 0; run++) {
            if (random.nextInt(runs - run) < wanted) {
                read.set(run * runBlocks, (run + 1) * runBlocks);
                wanted--;
            }
        }
    }
}
