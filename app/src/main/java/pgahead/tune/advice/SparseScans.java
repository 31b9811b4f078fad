package pgahead.tune.advice;

import java.util.List;
import java.util.Optional;
import pgahead.tune.profile.Scan;
import pgahead.tune.profile.StorageProfile;

/**
 * What reading ahead gains for the bitmap scans that the planner really picks: from a few scattered pages to a twentieth of
 * a table. Beyond that it soon prefers a sequential scan, so dense bitmap scans decide nothing.
 *
 * <p>The depth curve stands for the first kind, and the timed scans of 5% for the second. Where both were measured, they
 * count alike.
 */
record SparseScans(TimeCurve scattered, Optional<TimeCurve> timed, double usefulDepth) {
    /** For pages that lie far apart, as ANALYZE and recovery read them. */
    static SparseScans scatteredOn(StorageProfile storage) {
        return of(storage, Optional.empty());
    }

    static SparseScans byConcurrency(StorageProfile storage, Scan.Method method) {
        // io_uring is timed at one concurrency only, and follows the same rules as workers.
        Scan.Method timed = method == Scan.Method.IO_URING ? Scan.Method.WORKER : method;
        return of(storage, sparse(storage, timed).curve(Scan::ioConcurrency, Scan::workers));
    }

    static SparseScans byWorkers(StorageProfile storage) {
        return of(storage, sparse(storage, Scan.Method.WORKER).curve(Scan::workers, Scan::ioConcurrency));
    }

    /** From one number of reads at once to another. A loss in the timed scans is not made up for by the depth curve. */
    Speedup between(double from, double to) {
        Speedup apart = scattered.between(from, to);
        return timed.map(scans -> scans.between(from, to))
                .map(near -> near.ratio() <= 1 ? near : Speedup.mean(List.of(apart, near)))
                .orElse(apart);
    }

    /** The least of these values that reaches nine tenths of so many times the useful depth, or else the last. */
    int enough(List<Integer> values, double timesTheDepth) {
        return values.stream()
                .filter(value -> value >= 0.9 * timesTheDepth * usefulDepth)
                .findFirst()
                .orElse(values.getLast());
    }

    /**
     * The useful depth is how many times faster the disk is at best than with one read at a time, which by Little's law is
     * the number of reads that keeps it busy. Unlike the knee of a nearly level curve, it hardly moves from run to run.
     */
    private static SparseScans of(StorageProfile storage, Optional<TimeCurve> timed) {
        TimeCurve scattered = TimeCurve.ofDepths(storage);
        double depth = scattered.at(1).quietUs() / scattered.bestUs();
        Optional<Double> timedDepth = timed.flatMap(scans -> sparse(storage, Scan.Method.SYNC)
                .where(scan -> scan.ioConcurrency() <= 1)
                .best()
                .map(blocking -> blocking.quietUs() / scans.bestUs()));
        return new SparseScans(
                scattered,
                timed,
                timedDepth.map(other -> Math.sqrt(depth * other)).orElse(depth));
    }

    private static ScanTable sparse(StorageProfile storage, Scan.Method method) {
        return new ScanTable(storage.scans()).withDefaultCombining().of(method, Scan.Pattern.SPARSE);
    }
}
