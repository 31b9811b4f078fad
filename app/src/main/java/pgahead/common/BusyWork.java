package pgahead.common;

/** Stands in for what a consumer does with a block, which is the time that reading ahead can hide a read behind. */
public final class BusyWork {
    private BusyWork() {}

    public static void spin(long nanos) {
        if (nanos > 0) {
            long startNanos = System.nanoTime();
            while (System.nanoTime() - startNanos < nanos) {
                // No spin-wait hint: a hypervisor would take it as leave to run something else.
            }
        }
    }
}
