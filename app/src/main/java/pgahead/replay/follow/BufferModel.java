package pgahead.replay.follow;

import com.carrotsearch.hppc.LongArrayDeque;
import com.carrotsearch.hppc.LongIntHashMap;
import java.util.Arrays;

/**
 * Forecasts shared buffers, by running the server's clock sweep over the blocks that the WAL names.
 *
 * <p>A block that an image supplies is on no disk and in no cache until replay evicts it from shared buffers, and that write
 * puts it into the page cache. Before then it looks uncached, yet reading it would be wasted. So evictions are numbered,
 * and each is remembered until replay is well past it. Queries on a standby make real evictions come sooner than these,
 * which errs on the side of reading too little.
 */
final class BufferModel {
    /** What {@link #use} returns for a block that is in shared buffers. */
    static final long BUFFERED = -2;

    /** And for one that replay has not had in them lately. */
    static final long NOT_LATELY = -1;

    /** 8 GB of buffers, which takes about 40 MB to model. */
    private static final int MAX_BUFFERS = 1 << 20;

    private static final int MAX_REMEMBERED_EVICTIONS = 1 << 18;
    private static final int NUMBER_MASK = (1 << 30) - 1;
    private static final byte MAX_USAGE_COUNT = 5;

    /** The model's sweep may be ahead of the server's by a sixteenth of a turn, or by this many buffers in a small pool. */
    private static final int LEAST_MARGIN = 256;

    /** A buffer's index plus 1 or, below 0, the complement of an eviction's number. */
    private final LongIntHashMap places = new LongIntHashMap();

    private final LongArrayDeque evictedKeys = new LongArrayDeque();
    private final LongArrayDeque lsnsOfComingEvictions = new LongArrayDeque();
    private final int buffers;
    private final int margin;
    private long[] keys = {};
    private byte[] usageCounts = {};
    private int filled;
    private int hand;
    private long evictions;

    BufferModel(long sharedBufferBlocks) {
        buffers = Math.clamp(sharedBufferBlocks, 1, MAX_BUFFERS);
        margin = Math.max(LEAST_MARGIN, buffers / 16);
    }

    /** Returns {@link #BUFFERED}, {@link #NOT_LATELY}, or the number of the eviction that last wrote the block out. */
    long use(long key, long lsn) {
        int place = places.get(key);
        if (place > 0) {
            usageCounts[place - 1] = (byte) Math.min(MAX_USAGE_COUNT, usageCounts[place - 1] + 1);
            return BUFFERED;
        }
        int buffer = filled < buffers ? unusedBuffer() : evict(lsn);
        keys[buffer] = key;
        usageCounts[buffer] = 1;
        places.put(key, buffer + 1);
        return place == 0 ? NOT_LATELY : evictions - ((evictions - ~place) & NUMBER_MASK);
    }

    void replayReached(long lsn) {
        while (!lsnsOfComingEvictions.isEmpty() && lsnsOfComingEvictions.getFirst() < lsn) {
            lsnsOfComingEvictions.removeFirst();
        }
        while (evictedKeys.size() - lsnsOfComingEvictions.size() > margin) {
            int place = placeOf(surelyWritten());
            long key = evictedKeys.removeFirst();
            if (places.get(key) == place) {
                places.remove(key);
            }
        }
    }

    /** The evictions with lower numbers have really happened. */
    long surelyWritten() {
        return evictions - evictedKeys.size();
    }

    /** Whether decoding must wait for replay. */
    boolean isFull() {
        return evictedKeys.size() >= MAX_REMEMBERED_EVICTIONS;
    }

    private int unusedBuffer() {
        if (filled == keys.length) {
            keys = Arrays.copyOf(keys, Math.min(buffers, Math.max(LEAST_MARGIN, 2 * filled)));
            usageCounts = Arrays.copyOf(usageCounts, keys.length);
        }
        return filled++;
    }

    private int evict(long lsn) {
        for (; usageCounts[hand] > 0; hand = (hand + 1) % buffers) {
            usageCounts[hand]--;
        }
        int victim = hand;
        hand = (hand + 1) % buffers;
        places.put(keys[victim], placeOf(evictions++));
        evictedKeys.addLast(keys[victim]);
        lsnsOfComingEvictions.addLast(lsn);
        return victim;
    }

    private static int placeOf(long eviction) {
        return ~(int) (eviction & NUMBER_MASK);
    }
}
