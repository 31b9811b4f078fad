package pgahead.replay.follow;

import org.jspecify.annotations.Nullable;

/** How long the follower pauses. Each look takes a little processor time from replay, so it looks no more often than pays. */
final class Pacing {
    /** When replay keeps up with the WAL that arrives, a read must start within the time that one takes. */
    private static final long URGENT_NANOS = 250_000;

    static final long CLOSE_NANOS = 2_000_000;
    private static final long BUSY_NANOS = 10_000_000;
    private static final long RELAXED_NANOS = 50_000_000;
    static final long IDLE_NANOS = 500_000_000;
    private static final long URGENCY_LASTS_NANOS = 20_000_000;

    /** After this long without a read, nothing is likely to need one within the next few looks. */
    private static final long RELAXED_AFTER_NANOS = 2_000_000_000;

    private long movedNanos;
    private long fetchedNanos;

    Pacing(long nowNanos) {
        movedNanos = nowNanos;
        fetchedNanos = nowNanos - IDLE_NANOS;
    }

    /** Replay or decoding has got further. */
    void moved(long nowNanos) {
        movedNanos = nowNanos;
    }

    void fetched(long nowNanos) {
        fetchedNanos = nowNanos;
    }

    boolean hasMovedSince(long nanos) {
        return movedNanos - nanos > 0;
    }

    long pauseNanos(@Nullable PrefetchSession session, boolean serverPrefetches, boolean expectsChange, long nowNanos) {
        long leastNanos = nowNanos - fetchedNanos > RELAXED_AFTER_NANOS ? RELAXED_NANOS : BUSY_NANOS;
        if (session != null && session.isCaughtUp()) {
            // So short a lag is covered by a server that looks ahead itself, and a fast disk answers before we could
            // ask.
            if (serverPrefetches || session.roundTripNanos() < 2 * URGENT_NANOS) {
                return Math.clamp((nowNanos - movedNanos) / 8, RELAXED_NANOS, IDLE_NANOS);
            }
            if (nowNanos - fetchedNanos < URGENCY_LASTS_NANOS) {
                return URGENT_NANOS;
            }
        }
        if (session != null && session.isTight()) {
            leastNanos = CLOSE_NANOS;
        } else if (expectsChange) {
            return BUSY_NANOS;
        }
        return Math.clamp((nowNanos - movedNanos) / 8, leastNanos, IDLE_NANOS);
    }

    /** How often to ask the server for replay's position. */
    static long askingNanos(@Nullable PrefetchSession session, long pauseNanos) {
        return session != null && session.isTight()
                ? Math.max(CLOSE_NANOS, pauseNanos)
                : 2 * Math.max(BUSY_NANOS, pauseNanos);
    }
}
