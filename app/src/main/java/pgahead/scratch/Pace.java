package pgahead.scratch;

import pgahead.stream.engine.Clock;

/**
 * Keeps long transfers within the user's caps, and beside a running server rests for as long as each burst took.
 *
 * @param gentle whether a server is running on the device
 */
public record Pace(LoadLimit limit, boolean gentle) {
    public static final Pace FULL_SPEED = new Pace(LoadLimit.UNLIMITED, false);

    /** Rests after a burst that moved {@code bulkBytes} outside any stream's rate limit. */
    public void restAfter(long startNanos, long bulkBytes) {
        long burstNanos = System.nanoTime() - startNanos;
        long cappedNanos = (long) (1e9 * bulkBytes / limit.bulkBytesPerSecond());
        Clock.SYSTEM.sleepUntil(startNanos + Math.max(cappedNanos, gentle ? 2 * burstNanos : 0));
    }

    /** The most that one burst may move at full speed: what the caps allow in a quarter of a second. */
    public long burstBytes() {
        return limit.bulkBytesPerSecond() / 4;
    }
}
