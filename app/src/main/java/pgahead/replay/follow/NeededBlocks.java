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
    private long[] evictions = new long[FIRST_CAPACITY];
    private long end;

    /** {@code eviction} is as {@link BufferModel#use} returns it. */
    void add(long lsn, long key, long eviction) {
        if (end == lsns.length && lsns.length < CAPACITY) {
            lsns = Arrays.copyOf(lsns, 2 * lsns.length);
            keys = Arrays.copyOf(keys, lsns.length);
            evictions = Arrays.copyOf(evictions, lsns.length);
        }
        lsns[slot(end)] = lsn;
        evictions[slot(end)] = eviction;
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

    /** Of the blocks that no earlier record supplies; sorted, each once. */
    long[] unsuppliedKeys(long from, long to) {
        return keys(from, to, BufferModel.NOT_LATELY, 0);
    }

    /** Of the blocks that one of these evictions has written to the page cache; sorted, each once. */
    long[] keys(long from, long to, long firstEviction, long endEviction) {
        long[] sorted = new long[(int) Math.max(0, to - from)];
        int found = 0;
        for (long index = from; index < to; index++) {
            long eviction = evictions[slot(index)];
            if (eviction >= firstEviction && eviction < endEviction) {
                sorted[found++] = key(index);
            }
        }
        Arrays.sort(sorted, 0, found);
        int count = 0;
        for (int index = 0; index < found; index++) {
            long key = sorted[index];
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
