package pgahead.tune.probe;

import static pgahead.baseline.ScanSettings.DEFAULT_COMBINE_BLOCKS;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import pgahead.tune.profile.Scan;
import pgahead.tune.profile.Scan.Method;
import pgahead.tune.profile.Scan.Pattern;

/**
 * Chooses the scans to time. Every combination would not fit in a minute, so each setting is varied with the others at
 * values that do not hold it back.
 */
final class ScanPlan {
    private static final List<Integer> WORKER_COUNTS = List.of(3, 4, 8, 16, Scan.MAX_WORKERS);
    /** A process has no more asynchronous reads in flight than this, whatever the concurrency. */
    private static final int MAX_ASYNCHRONOUS_READS = 64;

    private static final int LEAST_TOP_CONCURRENCY = 32;

    private final Set<Scan> scans = new LinkedHashSet<>();

    private ScanPlan() {}

    /** No scan goes past {@code deepest}, the greatest depth that the device is known to bear. */
    static List<Scan> of(int version, int saturatingDepth, int deepest, boolean ioUring) {
        // Reads are consumed in order, so a scan may need more of them started than the device can serve at once.
        int top = Math.min(deepest, Math.max(LEAST_TOP_CONCURRENCY, 4 * saturatingDepth));
        int ample = Math.min(top, MAX_ASYNCHRONOUS_READS);
        ScanPlan plan = new ScanPlan();
        plan.varyConcurrency(Method.SYNC, 0, top);
        plan.addAllPatterns(Method.SYNC, 0, ample);
        if (version == 17) {
            plan.scans.add(new Scan(Pattern.FULL, Method.SYNC, 0, ample, 2 * DEFAULT_COMBINE_BLOCKS));
        }
        if (version >= 18) {
            int enoughWorkers = WORKER_COUNTS.stream()
                    .filter(count -> count >= saturatingDepth)
                    .findFirst()
                    .orElse(Scan.MAX_WORKERS);
            plan.varyConcurrency(Method.WORKER, enoughWorkers, ample);
            WORKER_COUNTS.forEach(count -> plan.addAllPatterns(Method.WORKER, count, ample));
            for (int combineBlocks : List.of(32, 64, 128)) {
                plan.scans.add(new Scan(Pattern.FULL, Method.SYNC, 0, ample, combineBlocks));
                plan.scans.add(new Scan(Pattern.FULL, Method.WORKER, enoughWorkers, ample, combineBlocks));
            }
            if (ioUring) {
                plan.addAllPatterns(Method.IO_URING, 0, ample);
            }
        }
        // Scans that will be compared end up next to each other.
        return plan.scans.stream()
                .sorted(Comparator.comparing(Scan::pattern)
                        .thenComparing(Scan::method)
                        .thenComparingInt(Scan::ioConcurrency)
                        .thenComparingInt(Scan::combineBlocks)
                        .thenComparingInt(Scan::workers))
                .toList();
    }

    private void varyConcurrency(Method method, int workers, int top) {
        for (int concurrency = 0; concurrency <= top; concurrency = Math.max(1, 2 * concurrency)) {
            scans.add(new Scan(Pattern.SPARSE, method, workers, concurrency, DEFAULT_COMBINE_BLOCKS));
            scans.add(new Scan(Pattern.DENSE, method, workers, concurrency, DEFAULT_COMBINE_BLOCKS));
        }
    }

    private void addAllPatterns(Method method, int workers, int concurrency) {
        for (Pattern pattern : Pattern.values()) {
            scans.add(new Scan(pattern, method, workers, concurrency, DEFAULT_COMBINE_BLOCKS));
        }
    }
}
