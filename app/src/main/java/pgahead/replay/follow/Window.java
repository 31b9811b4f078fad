package pgahead.replay.follow;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import pgahead.prefetch.Batch;

/**
 * Decides which needs to serve next. It lies in the lookahead like this:
 *
 * <pre>
 *   passed │ served: the lead │ due │ decoded, but beyond what memory allows
 *       replay
 * </pre>
 *
 * <p><b>Order.</b> Replay wants the soonest first, and the disk wants them sorted. Where the due blocks lie close enough
 * together to merge, sorting them all multiplies the disk's pace, and that is worth a short wait. Where they do not, it
 * gains nothing, so they go in slices, the soonest first, each no longer than replay takes to use up the lead.
 *
 * <p><b>Size.</b> The lead stays within the memory budget, gaps that were read through included. If served blocks are
 * found evicted all the same, it shrinks to a quarter of what was held. It doubles again as replay goes on without an
 * eviction, and more reluctantly after each.
 *
 * <p>Blocks that an earlier record supplies are passed over here, and left to {@link Recheck}.
 */
final class Window {
    /** The needs from {@code from} up to {@code to}, and their keys, sorted and each once. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and too long to box.
    record Stretch(long from, long to, long[] keys) {}

    private record Waste(long untilIndex, long blocks) {}

    private static final int LEAST_SLICE = 1024;
    private static final int MOST_SLICE = 16_384;
    private static final int MERGED_GAP_BLOCKS = 8;
    private static final double WORTH_SORTING_REQUESTS = 0.4;

    /** Enough to keep a disk busy from one look at replay to the next. */
    private static final int LEAST_LIMIT_BLOCKS = 512;

    /** A limit that proves too high wastes about its own size, so replay must get through many times that before a try. */
    private static final int FIRST_PATIENCE = 16;

    private static final int MOST_PATIENCE = 256;

    /** An estimate of replay's position may be off by about this many needs. */
    static final int ESTIMATE_SLACK = 256;

    private final NeededBlocks needs;
    private final Counts counts;

    private final Deque<Waste> waste = new ArrayDeque<>();
    private long replayed;
    private long served;
    private long sparseUntil;
    private long limitBlocks = NeededBlocks.CAPACITY;
    private long limitedAt;
    private int patience = FIRST_PATIENCE / 2;

    Window(NeededBlocks needs, Counts counts) {
        this.needs = needs;
        this.counts = counts;
    }

    long replayed() {
        return replayed;
    }

    long served() {
        return served;
    }

    long lead() {
        return Math.max(0, served - replayed);
    }

    /** Whether evictions keep the lead so short that replay must be watched closely. */
    boolean isTight() {
        return limitBlocks <= LEAST_SLICE;
    }

    void replayReached(long index, boolean certain) {
        replayed = index;
        if (limitBlocks < NeededBlocks.CAPACITY && index - limitedAt > patience * limitBlocks) {
            limitBlocks *= 2;
            limitedAt = index;
        }
        long hopeless = Math.max(needs.oldest(), certain ? index : index - ESTIMATE_SLACK);
        if (served < hopeless) {
            counts.overtaken += hopeless - served;
            served = hopeless;
        }
        waste.removeIf(entry -> entry.untilIndex() <= index);
    }

    Optional<Stretch> next(long budgetBlocks) {
        long roomBlocks = Math.min(budgetBlocks, limitBlocks) - heldBlocks();
        long to = Math.min(needs.end(), Math.max(served, replayed) + roomBlocks);

        // Waiting for more to fall due makes for better merging and less work. Only WAL that has just arrived cannot
        // wait.
        boolean canWait = lead() > LEAST_SLICE || to < needs.end();
        if (to <= served || (canWait && to - served < lead() / 2)) {
            return Optional.empty();
        }
        long slice = served + Math.clamp(lead() / 2, LEAST_SLICE, MOST_SLICE);
        long[] keys = needs.unsuppliedKeys(served, served < sparseUntil ? Math.min(to, slice) : to);
        if (served < sparseUntil) {
            to = Math.min(to, slice);
        } else if (to > slice && requests(keys) > WORTH_SORTING_REQUESTS * keys.length) {
            sparseUntil = served + (to - served) / 2;
            to = slice;
            keys = needs.unsuppliedKeys(served, to);
        }
        while (to - served > 1 && mostBlocksRead(keys) > roomBlocks) {
            to = served + (to - served) / 2;
            keys = needs.unsuppliedKeys(served, to);
        }
        return Optional.of(new Stretch(served, to, keys));
    }

    void finished(Stretch stretch, long unwantedBlocks) {
        counts.repeats += stretch.to() - stretch.from() - stretch.keys().length;
        served = Math.max(served, stretch.to());
        if (unwantedBlocks > 0) {
            waste.add(new Waste(stretch.to(), unwantedBlocks));
        }
    }

    /** Served blocks have gone from the cache, which could not keep the lead and this many more. */
    void evicted(long furtherBlocks) {
        limitBlocks = Math.max(LEAST_LIMIT_BLOCKS, Math.min(limitBlocks, heldBlocks() + furtherBlocks) / 4);
        limitedAt = replayed;
        patience = Math.min(MOST_PATIENCE, 2 * patience);
        serveAgain();
    }

    /** Served blocks have gone from the cache while replay stood still, which says nothing of pressure. */
    void serveAgain() {
        counts.evictions++;
        served = replayed;
        waste.clear();
    }

    private long heldBlocks() {
        return lead() + waste.stream().mapToLong(Waste::blocks).sum();
    }

    private static long requests(long[] keys) {
        long requests = 1;
        for (int index = 1; index < keys.length; index++) {
            requests += keys[index] - keys[index - 1] > MERGED_GAP_BLOCKS + 1 ? 1 : 0;
        }
        return requests;
    }

    private static long mostBlocksRead(long[] keys) {
        long blocks = Math.min(1, keys.length);
        for (int index = 1; index < keys.length; index++) {
            long step = keys[index] - keys[index - 1];
            blocks += step <= Batch.WIDEST_GAP_BLOCKS + 1 ? step : 1;
        }
        return blocks;
    }
}
