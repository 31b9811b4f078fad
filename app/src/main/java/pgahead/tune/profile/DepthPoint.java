package pgahead.tune.profile;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import pgahead.util.Checks;

/** Random 8 kB reads with a number of them in flight. The percentiles are over the reads of all rounds. */
public record DepthPoint(
        @JsonProperty("depth") int depth,
        @JsonProperty("iops") double iops,
        @JsonProperty("spread") double spread,
        @JsonProperty("p50_us") double p50Us,
        @JsonProperty("p95_us") double p95Us,
        @JsonProperty("p99_us") double p99Us) {
    static final int MAX_DEPTH = 65_536;

    private static final double SATURATED_SHARE = 0.9;

    public DepthPoint {
        Checks.range("depth", depth, 1, MAX_DEPTH);
        Checks.figure("iops", iops);
        Checks.spread("spread", spread);
    }

    public static double peakIops(List<DepthPoint> curve) {
        return curve.stream().mapToDouble(DepthPoint::iops).max().orElseThrow();
    }

    public static int saturatingDepth(List<DepthPoint> curve) {
        double enoughIops = SATURATED_SHARE * peakIops(curve);
        return curve.stream()
                .filter(point -> point.iops >= enoughIops)
                .mapToInt(DepthPoint::depth)
                .min()
                .orElseThrow();
    }
}
