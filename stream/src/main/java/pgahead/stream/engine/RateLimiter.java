package pgahead.stream.engine;

/** Paces requests and bytes. Each request is charged after it is let through, so one of any size can pass. */
public final class RateLimiter {
    public static final long UNLIMITED = Long.MAX_VALUE;

    /** Unused time that may be made up for, because a sleep always overshoots. */
    private static final long CREDIT_NANOS = 10_000_000;

    private final Clock clock;
    private final boolean limited;
    private final double nanosPerRequest;
    private final double nanosPerByte;
    private long freeAtNanos;

    public RateLimiter(long requestsPerSecond, long bytesPerSecond, Clock clock) {
        this.clock = clock;
        limited = requestsPerSecond != UNLIMITED || bytesPerSecond != UNLIMITED;
        nanosPerRequest = 1e9 / requestsPerSecond;
        nanosPerByte = 1e9 / bytesPerSecond;
        freeAtNanos = clock.nanos() - CREDIT_NANOS;
    }

    /** Whether a request would have to wait now. */
    public boolean isBusy() {
        if (!limited) {
            return false;
        }
        synchronized (this) {
            return freeAtNanos - clock.nanos() > 0;
        }
    }

    /** Waits for this turn, and returns whether there was any wait. */
    public boolean acquire(long requests, long bytes) {
        if (!limited) {
            return false;
        }
        long now = clock.nanos();
        long turnNanos;
        synchronized (this) {
            turnNanos = now + Math.max(freeAtNanos - now, -CREDIT_NANOS);
            freeAtNanos = turnNanos + (long) Math.ceil(Math.max(requests * nanosPerRequest, bytes * nanosPerByte));
        }
        clock.sleepUntil(turnNanos);
        return turnNanos - now > 0;
    }
}
