package pgahead.replay.follow;

import java.util.Arrays;

/**
 * The reads that replay is expected to make, in its order, numbered from 0 without end. The newest {@link #CAPACITY} are
 * kept.
 */
final class NeededBlocks {
    static final int CAPACITY = 1 << 19;

    private static final int FIRST_CAPACITY = 1 << 12;

    private long[] lsns = new long[FIRST_CAPACITY];
    private long[] keys = new long[FIRST_CAPACITY];
    private long end;

    void add(long lsn, long key) {
        if (end == lsns.length && lsns.length < CAPACITY) {
            lsns = Arrays.copyOf(lsns, 2 * lsns.length);
            keys = Arrays.copyOf(keys, lsns.length);
        }
        lsns[slot(end)] = lsn;
        keys[slot(end++)] = key;
    }

    long oldest() {
        return Math.max(0, end - CAPACITY);
    }

    long end() {
        return end;
    }

    long lsn(long index) {
        return lsns[slot(index)];
    }

    long key(long index) {
        return keys[slot(index)];
    }

    /** The first that belongs to a record at or after a position. */
    long indexAt(long lsn) {
        long low = oldest();
        long high = end;
        while (low < high) {
            long middle = (low + high) >>> 1;
            if (lsn(middle) < lsn) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** Sorted, each once. */
    long[] distinctKeys(long from, long to) {
        long[] sorted = new long[(int) (to - from)];
        for (int index = 0; index < sorted.length; index++) {
            sorted[index] = key(from + index);
        }
        Arrays.sort(sorted);
        int count = 0;
        for (long key : sorted) {
            if (count == 0 || key != sorted[count - 1]) {
                sorted[count++] = key;
            }
        }
        return Arrays.copyOf(sorted, count);
    }

    private int slot(long index) {
        return (int) index & (lsns.length - 1);
    }
}
