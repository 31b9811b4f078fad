package pgahead.watch.disk;

import java.util.Optional;

/**
 * What one disk does, and whether it could do more.
 *
 * @param load empty where the device's reads cannot be told from those that the kernel's cache serves
 */
public record DiskVerdict(Optional<DiskLoad> load, DiskState state, Optional<DiskLimit> limit) {
    /** A queue of fewer cannot be why reads are slow. */
    private static final double LEAST_QUEUE = 2.5;

    /** Few volumes take so long over a read unless it queues. */
    static final double SLOW_READ_MS = 2;

    /** Whether reads may well be queueing, though that could not be shown. Without a load, the reads that sessions were seen to wait for at once tell. */
    public boolean mayQueue(double readsSeenAtOnce) {
        return state == DiskState.UNDETERMINED
                && load.map(known -> known.readsAtOnce() >= LEAST_QUEUE && known.readMs() >= SLOW_READ_MS)
                        .or(() -> limit.map(known -> known.wouldQueue(readsSeenAtOnce)))
                        .orElse(false);
    }
}
