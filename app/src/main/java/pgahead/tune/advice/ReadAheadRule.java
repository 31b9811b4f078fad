package pgahead.tune.advice;

import java.util.NavigableMap;
import java.util.TreeMap;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.Throughput;
import pgahead.util.Units;

/** The kernel's {@code read_ahead_kb}, on which sequential scans rely. It is never lowered. */
final class ReadAheadRule {
    static final String NAME = "read_ahead_kb";

    private ReadAheadRule() {}

    static Outcome decide(Evidence evidence) {
        StorageProfile storage = evidence.storage();
        if (storage.lowerBound() || storage.byReadAhead().isEmpty()) {
            return new Outcome.NotMeasured("Other windows are timed only on a scratch file, with no cap on the load.");
        }
        NavigableMap<Integer, TimeCurve.Point> points = new TreeMap<>();
        for (Throughput window : storage.byReadAhead()) {
            double pageUs = Units.BLOCK_BYTES / window.mbPerS();
            points.put(window.kb(), new TimeCurve.Point(pageUs, pageUs, window.spread()));
        }
        TimeCurve curve = TimeCurve.smoothed(points);
        double currentKb = Math.max(1, evidence.machine().readAheadKb().orElseThrow());
        // Throughput grows with the window until the disk is busy, so the gain on offer says how much larger it must
        // be.
        double fromKb = Math.max(currentKb, points.firstKey());
        Integer wantedKb = points.ceilingKey(
                (int) Math.min(points.lastKey(), fromKb * curve.at(fromKb).quietUs() / curve.bestUs()));
        TimeCurve.Point now = currentKb < points.firstKey()
                ? new TimeCurve.Point(
                        storage.sequentialReadUs(), storage.sequentialReadUs(), storage.sequentialReadSpread())
                : curve.at(currentKb);
        if (wantedKb == null || wantedKb <= currentKb) {
            return new Outcome.Keep("A larger window gains nothing.");
        }
        Speedup gain = curve.at(wantedKb).speedupOver(now);
        return gain.isCertain(ConcurrencyRule.LEAST_GAIN, evidence.noise())
                ? new Outcome.Change(
                        String.valueOf(wantedKb),
                        "The kernel reads this far ahead of a sequential scan. With " + wantedKb + ", it reads "
                                + Units.number(
                                        Units.BLOCK_BYTES / curve.at(wantedKb).quietUs()) + " MB/s instead of "
                                + Units.number(Units.BLOCK_BYTES / now.quietUs()) + ".",
                        "It affects every program on this device, and a scan that stops early reads more in vain.")
                : new Outcome.Keep("With " + wantedKb + ", sequential reading is "
                        + gain.shortfall(ConcurrencyRule.LEAST_GAIN, evidence.noise()) + ".");
    }
}
