package pgahead.stream.policy;

import java.util.function.LongConsumer;

/** The latest blocks of a stream, or the next ones of a bitmap, as the gaps between them. */
final class BlockSample implements LongConsumer {
    /** Enough to tell the share of each gap within a few points, and few enough to follow a pattern that changes. */
    static final int SIZE = 256;

    private final int[] gaps = new int[SIZE];

    /** The last entry is for gaps that are never read through, backward steps included. */
    private final int[] countByGap;

    private long previousBlock = Long.MIN_VALUE / 2;
    private int next;
    private int count;
    private long accepted;

    BlockSample(int widestGapBlocks) {
        countByGap = new int[widestGapBlocks + 2];
    }

    @Override
    public void accept(long block) {
        long gap = block - previousBlock - 1;
        if (count == SIZE) {
            countByGap[gaps[next]]--;
        } else {
            count++;
        }
        gaps[next] = gap < 0 || gap > widestGapBlocks() ? widestGapBlocks() + 1 : (int) gap;
        countByGap[gaps[next]]++;
        next = (next + 1) % SIZE;
        previousBlock = block;
        accepted++;
    }

    int widestGapBlocks() {
        return countByGap.length - 2;
    }

    /** For when the pattern has changed. */
    void forgetAllBut(long latest) {
        for (; count > latest; count--) {
            countByGap[gaps[(next - count + SIZE) % SIZE]]--;
        }
    }

    /** Of all time. */
    long accepted() {
        return accepted;
    }

    int blocks() {
        return count;
    }

    int countOfGap(int gapBlocks) {
        return countByGap[gapBlocks];
    }

    /** The blocks that a drive's head would pass in the time that it takes, with a seek as twice the widest gap. */
    double blocksPassed() {
        double passed = count + 2.0 * widestGapBlocks() * countByGap[widestGapBlocks() + 1];
        for (int gap = 1; gap <= widestGapBlocks(); gap++) {
            passed += gap * countByGap[gap];
        }
        return passed;
    }
}
