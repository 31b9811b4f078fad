package pgahead.util;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * For commands that run for months. The serial collector lets its old generation grow rather than collect it, up to a quarter
 * of the machine's memory, so the few objects that stray there each second would add up.
 */
public final class HeapUpkeep {
    private static final Duration INTERVAL = Duration.ofMinutes(1);

    private HeapUpkeep() {}

    public static void start() {
        Thread.ofPlatform().daemon().name("pgahead-heap").start(() -> {
            while (true) {
                LockSupport.parkNanos(INTERVAL.toNanos());
                System.gc();
            }
        });
    }
}
