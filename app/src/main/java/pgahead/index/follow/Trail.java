package pgahead.index.follow;

import java.util.Arrays;
import java.util.stream.IntStream;

/** The last blocks of one relation that a backend has been seen to wait for. */
final class Trail {
    private static final int CAPACITY = 32;
    private static final int BLOCKS_TO_TELL_ORDER = 8;
    private static final int CALLS_TO_TELL_PACE = 16;

    private final long[] newestFirst = new long[CAPACITY];
    private int length;
    private long firstUnexplainedNanos;
    private long newestNanos;
    private long firstUnexplainedCalls;
    private long newestCalls;

    /** Since a scan last explained them. */
    int unexplained;

    /** Returns false if it is the same read as before. */
    boolean add(long block, long readCalls, long nowNanos) {
        if (length > 0 && newestFirst[0] == block) {
            return false;
        }
        System.arraycopy(newestFirst, 0, newestFirst, 1, CAPACITY - 1);
        newestFirst[0] = block;
        length = Math.min(CAPACITY, length + 1);
        if (unexplained++ == 0) {
            firstUnexplainedNanos = nowNanos;
            firstUnexplainedCalls = readCalls;
        }
        newestNanos = nowNanos;
        newestCalls = readCalls;
        return true;
    }

    long[] unexplainedNewestFirst() {
        return Arrays.copyOf(newestFirst, Math.min(length, unexplained));
    }

    /** From one reading call to the next, cached or not. Infinite while there have been too few to tell. */
    double nanosPerCall() {
        long calls = newestCalls - firstUnexplainedCalls;
        return calls < CALLS_TO_TELL_PACE
                ? Double.POSITIVE_INFINITY
                : (double) (newestNanos - firstUnexplainedNanos) / (double) calls;
    }

    /** Whether the blocks ascend, and the backend has made enough calls to have read most of those between them. */
    boolean isInFileOrder() {
        return unexplained == BLOCKS_TO_TELL_ORDER
                && IntStream.range(1, unexplained).allMatch(index -> newestFirst[index] < newestFirst[index - 1])
                && newestFirst[0] - newestFirst[unexplained - 1] <= 2 * (newestCalls - firstUnexplainedCalls);
    }
}
