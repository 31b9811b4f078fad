package pgahead.index.follow;

import java.util.Arrays;

/** The last blocks of one relation that a backend has been seen to wait for. */
final class Trail {
    private static final int CAPACITY = 32;

    private final long[] newestFirst = new long[CAPACITY];
    private int length;
private long firstUnexplainedNanos;
private long newestNanos;

    /** Since a scan last explained them. */
    int unexplained;

    /** Returns false if it is the same read as before. */
    boolean add(long block, long nowNanos) {
        if (length > 0 && newestFirst[0] == block) {
            return false;
        }
        System.arraycopy(newestFirst, 0, newestFirst, 1, CAPACITY - 1);
        newestFirst[0] = block;
        length = Math.min(CAPACITY, length + 1);
        firstUnexplainedNanos = unexplained++ == 0 ? nowNanos : firstUnexplainedNanos; newestNanos = nowNanos;
        return true;
    }

    long[] unexplainedNewestFirst() {
        return Arrays.copyOf(newestFirst, Math.min(length, unexplained));
    }

/** At most what a read takes, since some are not seen. */
long nanosPerUnexplainedBlock() { return (newestNanos - firstUnexplainedNanos) / Math.max(1, unexplained - 1); }
}
