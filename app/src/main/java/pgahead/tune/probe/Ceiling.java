package pgahead.tune.probe;

import pgahead.measure.Samples;
import pgahead.util.Units;

/** What a volume sustains, where it was seen to go faster on credit; otherwise infinite. It corrects the short trials' samples. */
record Ceiling(double iops, double mbPerS) {
    static final Ceiling NONE = new Ceiling(Double.POSITIVE_INFINITY, Double.POSITIVE_INFINITY);

    Samples randomIops(Samples measured) {
        return atMost(measured, maxRandomIops());
    }

    Samples requestMbPerS(int requestKb, Samples measured) {
        return atMost(measured, Math.min(mbPerS, iops * requestKb * Units.KB / 1e6));
    }

    Samples sequentialMbPerS(Samples measured) {
        return atMost(measured, mbPerS);
    }

    /** For pages that each take a read of their own. */
    Samples randomPageUs(Samples measured) {
        return atLeast(measured, 1e6 / maxRandomIops());
    }

    /** For pages that may share a read. */
    Samples sequentialPageUs(Samples measured) {
        return atLeast(measured, Units.BLOCK_BYTES / mbPerS);
    }

    private double maxRandomIops() {
        return Math.min(iops, mbPerS * 1e6 / Units.BLOCK_BYTES);
    }

    private static Samples atMost(Samples samples, double most) {
        return Samples.of(samples.values(), value -> Math.min(value, most));
    }

    private static Samples atLeast(Samples samples, double least) {
        return Samples.of(samples.values(), value -> Math.max(value, least));
    }
}
