package pgahead.tune.advice;

import java.util.List;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.Scan;

/** {@code effective_io_concurrency}: enough for sparse bitmap scans to keep the disk busy. */
final class ConcurrencyRule {
    /** They start at PostgreSQL 18's default, which suits any disk that can do more than one read at a time. */
    static final List<Integer> VALUES = List.of(16, 32, 64, 128, 256);

    /** A smaller gain in the imitated scans would hardly be felt in a real query, which also computes. */
    static final double LEAST_GAIN = 1.3;

    /** A scan takes its pages in order, so one slow read holds up the refill of those behind it. */
    private static final double HEADROOM = 1.5;

    private ConcurrencyRule() {}

    static Outcome decide(Evidence evidence) {
        return evidence.byDepthCurve(() -> choose(evidence));
    }

    /** How many reads a bitmap scan has under way once the advice so far is followed. */
    static double plannedReadsAtOnce(Evidence evidence) {
        return readsAtOnce(evidence, evidence.plannedNumber(Setting.EFFECTIVE_IO_CONCURRENCY));
    }

    private static Outcome choose(Evidence evidence) {
        SparseScans scans = SparseScans.byConcurrency(evidence.storage(), evidence.plannedMethod());
        int current = evidence.currentNumber(Setting.EFFECTIVE_IO_CONCURRENCY);
        int wanted = Math.min(
                scans.enough(VALUES, HEADROOM),
                Feature.ASYNCHRONOUS_IO.isIn(evidence.version())
                        ? ServerFacts.MAX_READS_PER_PROCESS
                        : Integer.MAX_VALUE);
        Speedup gain = scans.between(readsAtOnce(evidence, current), readsAtOnce(evidence, wanted));
        // Where a curve of lower bounds falls, it need not be the disk that got slower.
        if (gain.isCertain(LEAST_GAIN, evidence.noise())
                && (wanted > current || !evidence.storage().lowerBound())) {
            return new Outcome.Change(
                    String.valueOf(wanted),
                    "A bitmap scan asks the disk for up to this many pages at once. With " + wanted
                            + ", a scan of scattered, uncached rows is about " + Wording.speedup(gain.ratio()) + ".",
                    wanted < current
                            ? "Scans that wait longer than these did, as under other load, read less far ahead."
                            : risk(evidence, current, wanted));
        }
        if (current >= wanted) {
            return new Outcome.Keep(
                    current == wanted
                            ? "It lets a bitmap scan ask for enough pages at once to keep this disk busy."
                            : "It is more than the " + wanted
                                    + " that this disk needs, but lowering it gains nothing that was measured.");
        }
        return new Outcome.Keep(
                readsAtOnce(evidence, wanted) <= current
                        ? "More would gain nothing: the I/O workers or the size of shared_buffers allow a scan no more reads at once."
                        : "With " + wanted + ", a bitmap scan of scattered, uncached rows is "
                                + gain.shortfall(LEAST_GAIN, evidence.noise()) + ".");
    }

    private static double readsAtOnce(Evidence evidence, int concurrency) {
        double most = Feature.ASYNCHRONOUS_IO.isIn(evidence.version())
                ? evidence.server().maxReadsInFlight()
                : concurrency;
        if (evidence.plannedMethod() == Scan.Method.WORKER) {
            most = Math.min(most, WorkersRule.plannedWorkers(evidence));
        }
        return Math.max(1, Math.min(concurrency, most));
    }

    private static String risk(Evidence evidence, int current, int wanted) {
        if (evidence.plannedMethod() != Scan.Method.SYNC) {
            return "One scan can take more of the disk from other queries.";
        }
        return "A bitmap scan that wants most of a table's pages can get slower, since the kernel then stops reading ahead for it"
                + evidence.scans()
                        .of(Scan.Method.SYNC, Scan.Pattern.DENSE)
                        .curve(Scan::ioConcurrency, Scan::workers)
                        .map(dense -> "; one that wants half of them was "
                                + Wording.loss(dense.between(current, wanted).ratio()) + " here.")
                        .orElse("; that was not measured.");
    }
}
