package pgahead.util;

import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;

/**
 * For commands that run for months. The serial collector lets its old generation grow rather than collect it, up to a quarter
 * of the machine's memory, so the few objects that stray there each second would add up.
 */
public final class HeapUpkeep {
    private HeapUpkeep() {}

    public static void start() {
        var _ = ForkJoinPool.commonPool().scheduleWithFixedDelay(System::gc, 1, 1, TimeUnit.MINUTES);
    }
}
