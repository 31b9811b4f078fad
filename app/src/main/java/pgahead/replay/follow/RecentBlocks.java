package pgahead.replay.follow;

/**
 * The blocks that replay will still have in shared buffers, approximately: the most recently used, in sets of eight. A
 * mistake costs one read that was not prefetched, or one needless look into the page cache.
 */
final class RecentBlocks {
    static final int MAX_BLOCKS = 1 << 20;

    private static final int WAYS = 8;

    private final long[] keys;
    private final long sets;

    RecentBlocks(long blocks) {
        sets = Math.clamp(blocks, WAYS, MAX_BLOCKS) / WAYS;
        keys = new long[(int) sets * WAYS];
    }

    /** Makes the block the most recent, and returns whether it was there. */
    boolean touch(long key) {
        int first = WAYS * (int) ((((key * 0x9E37_79B9_7F4A_7C15L) >>> Integer.SIZE) * sets) >>> Integer.SIZE);
        long carried = key;
        for (int way = first; way < first + WAYS; way++) {
            long displaced = keys[way];
            keys[way] = carried;
            if (displaced == key) {
                return true;
            }
            carried = displaced;
        }
        return false;
    }
}
