package pgahead.tune.probe;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import pgahead.measure.Pace;
import pgahead.tune.profile.DepthPoint;

/**
 * A first, rough look at a device, which decides what is worth measuring and how deep a queue it can bear.
 *
 * @param capped whether a user's cap bound before the device did
 */
record DepthPrescan(double randomPageUs, List<Integer> depths, int saturatingDepth, double peakIops, boolean capped) {
    private static final int ALWAYS_UP_TO_DEPTH = 64;
    private static final double WORTHWHILE_GAIN = 1.1;

    static DepthPrescan run(RandomReads reads, Pace pace, long sliceNanos) throws IOException {
        double randomPageUs = pace.resting(() -> reads.pageUs(sliceNanos));
        List<DepthPoint> curve = new ArrayList<>();
        boolean capped = false;
        for (int depth = 1; depth <= RandomReads.MAX_DEPTH; depth *= 2) {
            long startNanos = pace.clock().nanos();
            RandomReads.Rate rate = reads.rate(depth, 1, sliceNanos, RandomReads.newHistogram());
            pace.restAfter(startNanos, 0);
            double iops = rate.readsPerSecond();
            capped = rate.transfer().throttled();
            curve.add(new DepthPoint(depth, iops, 0, 0, 0, 0));
            boolean flat = depth >= ALWAYS_UP_TO_DEPTH
                    && iops < WORTHWHILE_GAIN * curve.get(curve.size() - 3).iops();
            if (flat || capped || depth / iops > pace.maxLatencySeconds()) {
                break;
            }
        }
        return new DepthPrescan(
                randomPageUs,
                curve.stream().map(DepthPoint::depth).toList(),
                DepthPoint.saturatingDepth(curve),
                DepthPoint.peakIops(curve),
                capped);
    }
}
