package pgahead.measure;

/** Stands in for what a consumer does with a block, which is the time that reading ahead can hide a read behind. */
public final class BusyWork {
    /** About what PostgreSQL spends on a page of 27 rows. */
    public static final long EXECUTOR_NANOS_PER_BLOCK = 2_500;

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
