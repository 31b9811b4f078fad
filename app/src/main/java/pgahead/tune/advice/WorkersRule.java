package pgahead.tune.advice;

import java.util.Comparator;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.Scan;

/**
 * {@code io_workers}, or from 19 {@code io_min_workers}. Each worker makes one read at a time, so their number bounds the
 * reads that the whole server has under way for its scans.
 */
final class WorkersRule {

    /** More than other settings need, since workers cost something whenever pages come from the kernel's cache. */
    private static final double LEAST_GAIN = 1.5;

    /** The scan by which a growing pool is judged. A much longer one ends with the pool at its greatest. */
    private static final int SHORT_SCAN_PAGES = 1000;

    private WorkersRule() {}

    static Outcome decide(Evidence evidence) {
        if (evidence.currentMethod() != Scan.Method.WORKER && evidence.plannedMethod() != Scan.Method.WORKER) {
            return new Outcome.Keep("It is unused with io_method = " + evidence.currentMethod() + ".");
        }
        if (evidence.cache().isAllCached()) {
            return new Outcome.Keep(
                    "Queries do not wait for the disk, and more workers would only slow cached scans when many run at once.");
        }
        // All tablespaces share the workers, so the disk that wants most decides.
        return evidence.allDisks()
                .map(evidence::on)
                .map(disk -> disk.byDepthCurve(() ->
                        choose(disk, disk.storage().equals(evidence.storage()) ? "this disk" : "a tablespace's disk")))
                .max(Comparator.comparingInt(outcome -> Integer.parseInt(outcome.valueOr("0"))))
                .orElseThrow();
    }

    /** {@code io_max_workers}, which only has to leave room for the minimum. */
    static Outcome decideMaximum(Evidence evidence) {
        int least = evidence.plannedNumber(Setting.IO_MIN_WORKERS);
        return evidence.changed().containsKey(Setting.IO_MIN_WORKERS)
                        && least > evidence.currentNumber(Setting.IO_MAX_WORKERS)
                ? new Outcome.Change(
                        String.valueOf(least),
                        "The pool never grows past this, so it has to be as high as io_min_workers.",
                        "It has none beyond that of io_min_workers.")
                : new Outcome.Keep("It leaves the pool of I/O workers room enough.");
    }

    /** How many workers serve a scan once the advice is followed. */
    static double plannedWorkers(Evidence evidence) {
        return serving(evidence, SparseScans.byWorkers(evidence.storage()));
    }

    private static Outcome choose(Evidence evidence, String disk) {
        SparseScans scans = SparseScans.byWorkers(evidence.storage());
        int current = evidence.currentNumber(Setting.readyWorkers(evidence.version()));
        int wanted = scans.enough(Setting.WORKER_COUNTS, Setting.WORKERS_PER_READ);
        if (current >= wanted) {
            return new Outcome.Keep("They are enough to keep " + disk + " busy.");
        }
        Speedup gain = scans.between(serving(evidence, scans), wanted);
        boolean grows = Feature.WORKER_POOL.isIn(evidence.version());
        String scan = "a bitmap scan of "
                + (grows
                        ? Wording.roughly(SHORT_SCAN_PAGES) + " scattered, uncached pages"
                        : "scattered, uncached rows");
        if (!gain.isCertain(LEAST_GAIN, evidence.noise())) {
            return new Outcome.Keep(
                    "With " + wanted + ", " + scan + " is " + gain.shortfall(LEAST_GAIN, evidence.noise())
                            + ", and more workers slow cached scans when many run at once.");
        }
        String cause = grows
                ? "The pool starts from " + Wording.count(current, "worker")
                        + " and grows by one at a time, too slowly for a short scan. "
                : "";
        return new Outcome.Change(
                String.valueOf(wanted),
                cause + "Each worker makes one read at a time, and " + disk
                        + (evidence.showsDisksLimit() ? " serves about " : " serves at least ")
                        + Math.round(scans.usefulDepth()) + " at once. With " + wanted + ", " + scan + " is about "
                        + Wording.speedup(gain.ratio()) + ".",
                risk(evidence, current, wanted));
    }

    /**
     * A pool adds a worker each launch interval, and only while reads queue up. Under one scan it stops at about two thirds
     * of that scan's concurrency.
     */
    private static double serving(Evidence evidence, SparseScans scans) {
        int ready = evidence.plannedNumber(Setting.readyWorkers(evidence.version()));
        if (!Feature.WORKER_POOL.isIn(evidence.version())) {
            return ready;
        }
        int most = Math.min(
                evidence.plannedNumber(Setting.IO_MAX_WORKERS),
                Math.max(ready, 2 * evidence.plannedNumber(Setting.EFFECTIVE_IO_CONCURRENCY) / 3));
        double intervalUs = 1e3 * evidence.server().number(ContextSetting.IO_WORKER_LAUNCH_INTERVAL);
        double pagesLeft = SHORT_SCAN_PAGES;
        double totalUs = 0;
        double workerUs = 0;
        for (int workers = Math.min(ready, most);
                workers <= Math.min(most, Setting.MAX_WORKERS) && pagesLeft > 0;
                workers++) {
            double pageUs = scans.scattered().at(workers).quietUs();
            double us = workers == most ? pagesLeft * pageUs : Math.min(pagesLeft * pageUs, intervalUs);
            pagesLeft -= us / pageUs;
            totalUs += us;
            workerUs += workers * us;
        }
        return totalUs > 0 ? workerUs / totalUs : ready;
    }

    private static String risk(Evidence evidence, int current, int wanted) {
        return "Scans of pages in the kernel's cache pay for the extra processes, most when many run at once"
                + evidence.scans()
                        .of(Scan.Method.WORKER, Scan.Pattern.WARM)
                        .curve(Scan::workers, Scan::ioConcurrency)
                        .map(warm -> "; one alone was "
                                + Wording.loss(warm.between(current, wanted).ratio()) + " here.")
                        .orElse("; that was not measured.");
    }
}
