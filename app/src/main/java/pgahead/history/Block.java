package pgahead.history;

import com.google.common.math.LongMath;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Minutes that were written one after another, and whose sum is stored: 1, 8, 64, 512 or 4,096 of them. So any span is the sum of a few dozen
 * rows. They go by the minutes' serial numbers, which no clock can disorder.
 */
record Block(int level, long number) {
    private static final int PARTS = 8;
    static final int TOP_LEVEL = 4;

    static Block ofMinute(long serial) {
        return new Block(0, serial);
    }

    static long sizeAt(int level) {
        return LongMath.pow(PARTS, level);
    }

    /** The sums that this minute completes, the smallest first. */
    static List<Block> endingWith(long serial) {
        return IntStream.rangeClosed(1, TOP_LEVEL)
                .filter(level -> (serial + 1) % sizeAt(level) == 0)
                .mapToObj(level -> new Block(level, serial / sizeAt(level)))
                .toList();
    }

    /** The fewest that hold just these minutes, which ascend. */
    static List<Block> covering(List<Long> serials) {
        List<Block> blocks = new ArrayList<>();
        for (int at = 0; at < serials.size(); at += (int) sizeAt(blocks.getLast().level)) {
            int level = TOP_LEVEL;
            while (!fits(serials, at, (int) sizeAt(level))) {
                level--;
            }
            blocks.add(new Block(level, serials.get(at) / sizeAt(level)));
        }
        return blocks;
    }

    private static boolean fits(List<Long> serials, int at, int size) {
        return serials.get(at) % size == 0
                && at + size <= serials.size()
                && serials.get(at + size - 1) == serials.get(at) + size - 1;
    }

    List<Block> parts() {
        return level == 0
                ? List.of()
                : LongStream.range(0, PARTS)
                        .mapToObj(part -> new Block(level - 1, PARTS * number + part))
                        .toList();
    }
}
