package pgahead.history;

import java.time.Duration;
import java.time.Instant;

/** From one moment up to another. It covers every minute that it overlaps. */
public record Span(Instant from, Instant to) {
    long firstMinute() {
        return Math.floorDiv(from.getEpochSecond(), 60);
    }

    /** The one after its last. */
    long endMinute() {
        return Math.max(firstMinute() + 1, Math.floorDiv(to.minusNanos(1).getEpochSecond(), 60) + 1);
    }

    boolean covers(Minute minute) {
        return minute.epochMinute() >= firstMinute() && minute.epochMinute() < endMinute();
    }

    Span widenedBy(Duration margin) {
        return new Span(from.minus(margin), to.plus(margin));
    }
}
