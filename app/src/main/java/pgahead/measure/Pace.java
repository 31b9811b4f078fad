package pgahead.measure;

import java.io.IOException;
import pgahead.stream.engine.Clock;
import pgahead.util.Io;
import pgahead.util.LoadLimit;
import pgahead.util.Units;

/**
 * Keeps long transfers within the user's caps, and beside a running server rests for as long as each burst took.
 *
 * @param gentle whether a server is running on the device
 */
public record Pace(LoadLimit limit, boolean gentle, Clock clock) {
    public static final Pace FULL_SPEED = new Pace(LoadLimit.UNLIMITED, false);

    public Pace(LoadLimit limit, boolean gentle) {
        this(limit, gentle, Clock.SYSTEM);
    }

    /** Deeper queues than make reads wait this long would only delay everyone else's, and take long to drain. */
    public double maxLatencySeconds() {
        return gentle ? 0.025 : 0.12;
    }

    /** For a burst that keeps within the caps by itself. */
    public double resting(Io.Supplier<Double> burst) throws IOException {
        long startNanos = clock.nanos();
        double figure = burst.get();
        restAfter(startNanos, 0);
        return figure;
    }

    /** Rests after a burst that moved {@code bulkBytes} outside any stream's rate limit. */
    public void restAfter(long startNanos, long bulkBytes) {
        long burstNanos = clock.nanos() - startNanos;
        long cappedNanos = (long) (1e9 * bulkBytes / limit.bulkBytesPerSecond());
        clock.sleepUntil(startNanos + Math.max(cappedNanos, gentle ? 2 * burstNanos : 0));
    }

    /** Rests before a burst that cannot be paced, so that the second which ends with it keeps within the caps too. */
    public void restBefore(long bulkBytes) {
        clock.sleepUntil(clock.nanos() + (long) (1e9 * bulkBytes / limit.bulkBytesPerSecond()));
    }

    /** The length of one of many transfers: 1 MB, or under a low cap no more than an eighth of a second's allowance. */
    public long chunkBytes() {
        return Math.min(Units.MB, Long.highestOneBit(limit.bulkBytesPerSecond() / 8));
    }

    /** The most that one burst may move at full speed: what the caps allow in a quarter of a second. */
    public long burstBytes() {
        return limit.bulkBytesPerSecond() / 4;
    }
}
