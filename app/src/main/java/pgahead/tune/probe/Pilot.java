package pgahead.tune.probe;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import pgahead.scratch.Pace;
import pgahead.tune.profile.DepthPoint;

/**
 * A first, rough look at a device, which decides what is worth measuring and how deep a queue it can bear. Its figures
 * are not reported.
 *
 * @param capped whether a user's cap bound before the device did
 */
record Pilot(double randomPageUs, List<Integer> depths, int saturatingDepth, boolean capped) {
    private static final int ALWAYS_UP_TO_DEPTH = 64;
    private static final double WORTHWHILE_GAIN = 1.1;
    /** Deeper queues would only delay everyone else's reads, and take long to drain. */
    private static final double MAX_LATENCY_SECONDS = 0.12;

    private static final double MAX_GENTLE_LATENCY_SECONDS = 0.025;

    static Pilot fly(RandomReads reads, Pace pace, long sliceNanos) throws IOException {
        long startNanos = System.nanoTime();
        double randomPageUs = reads.pageUs(sliceNanos);
        pace.restAfter(startNanos, 0);
        List<DepthPoint> curve = new ArrayList<>();
        for (int depth = 1; depth <= RandomReads.MAX_DEPTH; depth *= 2) {
            startNanos = System.nanoTime();
            double iops = reads.readsPerSecond(depth, 1, sliceNanos, RandomReads.newHistogram());
            pace.restAfter(startNanos, 0);
            curve.add(new DepthPoint(depth, iops, 0, 0, 0, 0));
            boolean flat = depth >= ALWAYS_UP_TO_DEPTH
                    && iops < WORTHWHILE_GAIN * curve.get(curve.size() - 3).iops();
            boolean slow = depth / iops > (pace.gentle() ? MAX_GENTLE_LATENCY_SECONDS : MAX_LATENCY_SECONDS);
            if (flat || slow || reads.wasThrottled()) {
                break;
            }
        }
        return new Pilot(
                randomPageUs,
                curve.stream().map(DepthPoint::depth).toList(),
                DepthPoint.saturatingDepth(curve),
                reads.wasThrottled());
    }
}
