package pgahead.stream.policy;

import java.util.function.LongConsumer;

/** The latest blocks of a stream, as the steps between them: their density and run lengths, without a summary's losses. */
final class BlockSample implements LongConsumer {
    static final int SIZE = 512;

    /** Stands for any step that no read could span, backwards ones included. */
    private static final int FAR = 1 << 20;

    private final int[] steps = new int[SIZE];
    private long previousBlock = -FAR;
    private int next;
    private int count;

    private int reads;
    private int blocksRead;

    @Override
    public void accept(long block) {
        long step = block - previousBlock;
        steps[next] = step < 1 || step > FAR ? FAR : (int) step;
        next = (next + 1) % SIZE;
        count = Math.min(SIZE, count + 1);
        previousBlock = block;
    }

    /** Works out how the sample would be read, into {@link #reads} and {@link #blocksRead}. */
    void merge(Merging merging) {
        reads = 0;
        blocksRead = 0;
        int lengthBlocks = merging.combineBlocks();
        for (int index = next - count + SIZE, left = count; left > 0; index++, left--) {
            int step = steps[index % SIZE];
            if (step - 1 <= merging.gapBlocks() && lengthBlocks + step <= merging.combineBlocks()) {
                lengthBlocks += step;
                blocksRead += step;
            } else {
                reads++;
                lengthBlocks = 1;
                blocksRead++;
            }
        }
    }

    double meanBlocksPerRead(Merging merging) {
        merge(merging);
        return (double) blocksRead / Math.max(1, reads);
    }

    int blocksWanted() {
        return count;
    }

    int reads() {
        return reads;
    }

    int blocksRead() {
        return blocksRead;
    }
}
