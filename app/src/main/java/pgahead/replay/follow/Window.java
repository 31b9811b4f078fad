package pgahead.replay.follow;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import pgahead.pagecache.CacheLoader;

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
 * found evicted all the same, it shrinks to a small part of what replay gets through between evictions, so that little
 * of the disk's time is wasted; it grows back as replay goes on without one. A short lead adds nothing to a server's own
 * prefetching but wasted reads, so beside that it is none.
 */
final class Window {
    /** The needs from {@code from} up to {@code to}, and their keys, sorted and each once. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and too long to box.
    record Batch(long from, long to, long[] keys) {}

    private record Waste(long untilIndex, long blocks) {}

    private static final int LEAST_SLICE = 1024;
    private static final int MOST_SLICE = 16_384;
    private static final int MERGED_GAP_BLOCKS = 8;
    private static final double WORTH_SORTING_REQUESTS = 0.4;

    private static final int CONSUMED_PER_LEAD = 20;
    /** A server that prefetches may keep the disk busy by itself, and then every wasted read is one that it waits for. */
    private static final int CONSUMED_PER_LEAD_BESIDE_SERVER = 50;

    private static final int LEAST_LEAD = 48;

    /** An estimate of replay's position may be off by about this many needs. */
    private static final int ESTIMATE_SLACK = 256;

    private final NeededBlocks needs;
    private final Counts counts;
    private final boolean serverPrefetches;
    private final Deque<Waste> waste = new ArrayDeque<>();
    private long replayed;
    private long served;
    private long sparseUntil;
    private boolean pinpointed;
    private boolean pressed;
    private long evictedAt;
    private long consumedBetweenEvictions;

    Window(NeededBlocks needs, boolean serverPrefetches, Counts counts) {
        this.serverPrefetches = serverPrefetches;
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
        return pressed && !serverPrefetches && pressedLead() < LEAST_SLICE;
    }

    void replayReached(long index, boolean certain) {
        replayed = index;
        pinpointed = certain;
        long hopeless = Math.max(needs.oldest(), certain ? index : index - ESTIMATE_SLACK);
        if (served < hopeless) {
            counts.tooLate += hopeless - served;
            served = hopeless;
        }
        waste.removeIf(entry -> entry.untilIndex() <= index);
    }

    Optional<Batch> next(long budgetBlocks) {
        long roomBlocks =
                budgetBlocks - lead() - waste.stream().mapToLong(Waste::blocks).sum();
        long to = Math.min(needs.end(), Math.max(served, replayed) + roomBlocks);
        to = pressed ? Math.min(to, replayed + pressedLead()) : to;
        // Waiting for more to fall due makes for better merging and less work. Only WAL that has just arrived cannot
        // wait.
        boolean canWait = lead() > LEAST_SLICE || to < needs.end();
        if (to <= served || (pressed && pressedLead() == 0) || (canWait && to - served < lead() / 2)) {
            return Optional.empty();
        }
        long slice = served + Math.clamp(lead() / 2, LEAST_SLICE, MOST_SLICE);
        long[] keys = needs.distinctKeys(served, served < sparseUntil ? Math.min(to, slice) : to);
        if (served < sparseUntil) {
            to = Math.min(to, slice);
        } else if (to > slice && requests(keys) > WORTH_SORTING_REQUESTS * keys.length) {
            sparseUntil = served + (to - served) / 2;
            to = slice;
            keys = needs.distinctKeys(served, to);
        }
        while (to - served > 1 && mostBlocksRead(keys) > roomBlocks) {
            to = served + (to - served) / 2;
            keys = needs.distinctKeys(served, to);
        }
        return Optional.of(new Batch(served, to, keys));
    }

    void finished(Batch batch, long unwantedBlocks) {
        counts.repeats += batch.to() - batch.from() - batch.keys().length;
        served = Math.max(served, batch.to());
        if (unwantedBlocks > 0) {
            waste.add(new Waste(batch.to(), unwantedBlocks));
        }
    }

    /** Served blocks have gone from the cache. After a standstill that says nothing of pressure. */
    void evicted(boolean duringStandstill) {
        counts.evictions++;
        served = replayed;
        waste.clear();
        if (!duringStandstill) {
            consumedBetweenEvictions = replayed - evictedAt;
            evictedAt = replayed;
            pressed = true;
        }
    }

    private long pressedLead() {
        long consumed = Math.max(consumedBetweenEvictions, replayed - evictedAt);
        if (serverPrefetches) {
            long lead = consumed / CONSUMED_PER_LEAD_BESIDE_SERVER;
            return lead < LEAST_SLICE ? 0 : lead;
        }
        return Math.max(LEAST_LEAD + (pinpointed ? 0 : ESTIMATE_SLACK), consumed / CONSUMED_PER_LEAD);
    }

    private static long requests(long[] keys) {
        long requests = 1;
        for (int index = 1; index < keys.length; index++) {
            requests += keys[index] - keys[index - 1] > MERGED_GAP_BLOCKS + 1 ? 1 : 0;
        }
        return requests;
    }

    private static long mostBlocksRead(long[] keys) {
        long blocks = 1;
        for (int index = 1; index < keys.length; index++) {
            long step = keys[index] - keys[index - 1];
            blocks += step <= CacheLoader.WIDEST_GAP_BLOCKS + 1 ? step : 1;
        }
        return blocks;
    }
}
