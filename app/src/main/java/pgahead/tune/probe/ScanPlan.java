package pgahead.tune.probe;

import static pgahead.postgres.readahead.ScanSettings.DEFAULT_COMBINE_BLOCKS;
import static pgahead.tune.advice.ServerFacts.MAX_READS_PER_PROCESS;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.Scan;
import pgahead.tune.profile.Scan.Method;
import pgahead.tune.profile.Scan.Pattern;

/**
 * Chooses the scans to time. Every combination would not fit in the time, so each setting is varied with the others at
 * values that do not hold it back.
 */
final class ScanPlan {
    private static final List<Integer> WORKER_COUNTS = List.of(2, 3, 4, 8, 16, Setting.MAX_WORKERS);

    private static final List<Integer> ASYNCHRONOUS_CONCURRENCIES = List.of(1, 4, 16, 32, MAX_READS_PER_PROCESS);
    private static final List<Integer> DENSE_CONCURRENCIES = List.of(1, 16);
    private static final int LEAST_TOP_CONCURRENCY = 32;

    private final Set<Scan> scans = new LinkedHashSet<>();

    private ScanPlan() {}

    /** No scan goes past {@code deepest}, the greatest depth that the device is known to bear. */
    static List<Scan> of(int version, int saturatingDepth, int deepest, boolean ioUring) {
        // Reads are consumed in order, so a scan may need more of them started than the device can serve at once.
        int top = Math.min(deepest, Math.max(LEAST_TOP_CONCURRENCY, 4 * saturatingDepth));
        int maxConcurrency = Math.min(top, MAX_READS_PER_PROCESS);
        ScanPlan plan = new ScanPlan();
        plan.addAllPatterns(Method.SYNC, 0, maxConcurrency);
        plan.varyConcurrency(Pattern.DENSE, Method.SYNC, 0, DENSE_CONCURRENCIES, top);
        if (Feature.ASYNCHRONOUS_IO.isIn(version)) {
            plan.addAsynchronous(saturatingDepth, maxConcurrency, ioUring);
        } else {
            List<Integer> doubling = Stream.iterate(0, value -> value <= top, value -> Math.max(1, 2 * value))
                    .toList();
            plan.varyConcurrency(Pattern.SPARSE, Method.SYNC, 0, doubling, top);
            if (Feature.READ_STREAM.isIn(version)) {
                plan.scans.add(new Scan(Pattern.FULL, Method.SYNC, 0, maxConcurrency, 2 * DEFAULT_COMBINE_BLOCKS));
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

    private void addAsynchronous(int saturatingDepth, int maxConcurrency, boolean ioUring) {
        int enoughWorkers = WORKER_COUNTS.stream()
                .filter(count -> count >= Math.max(Setting.DEFAULT_WORKERS, saturatingDepth))
                .findFirst()
                .orElse(Setting.MAX_WORKERS);
        varyConcurrency(Pattern.SPARSE, Method.SYNC, 0, ASYNCHRONOUS_CONCURRENCIES, maxConcurrency);
        varyConcurrency(Pattern.SPARSE, Method.WORKER, enoughWorkers, ASYNCHRONOUS_CONCURRENCIES, maxConcurrency);
        for (int workers : WORKER_COUNTS) {
            scans.add(new Scan(Pattern.SPARSE, Method.WORKER, workers, maxConcurrency, DEFAULT_COMBINE_BLOCKS));
            scans.add(new Scan(Pattern.WARM, Method.WORKER, workers, maxConcurrency, DEFAULT_COMBINE_BLOCKS));
        }
        addAllPatterns(Method.WORKER, Setting.DEFAULT_WORKERS, maxConcurrency);
        addAllPatterns(Method.WORKER, enoughWorkers, maxConcurrency);
        for (int combineBlocks : List.of(32, 64, 128)) {
            scans.add(new Scan(Pattern.FULL, Method.SYNC, 0, maxConcurrency, combineBlocks));
            scans.add(new Scan(Pattern.FULL, Method.WORKER, enoughWorkers, maxConcurrency, combineBlocks));
        }
        if (ioUring) {
            addAllPatterns(Method.IO_URING, 0, maxConcurrency);
        }
    }

    private void varyConcurrency(Pattern pattern, Method method, int workers, List<Integer> concurrencies, int top) {
        concurrencies.stream()
                .filter(concurrency -> concurrency <= top)
                .forEach(concurrency ->
                        scans.add(new Scan(pattern, method, workers, concurrency, DEFAULT_COMBINE_BLOCKS)));
    }

    private void addAllPatterns(Method method, int workers, int concurrency) {
        for (Pattern pattern : Pattern.values()) {
            scans.add(new Scan(pattern, method, workers, concurrency, DEFAULT_COMBINE_BLOCKS));
        }
    }
}
