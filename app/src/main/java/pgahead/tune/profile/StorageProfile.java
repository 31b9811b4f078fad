package pgahead.tune.profile;

import java.util.List;
import java.util.Optional;
import pgahead.common.Samples;
import pgahead.common.Units;

/**
 * All that was measured of a disk. Each figure is the median over the rounds, and its spread is the distance between
 * the quartiles as a share of that median.
 *
 * @param trusted false if the figures may not be the disk's; the warnings then say why
 * @param lowerBound true if the user's cap held the load back, so that the curves and peaks may be below the disk's
 * @param saturatingDepth the least depth that reaches 90% of the peak IOPS
 * @param scanVersion the PostgreSQL version whose rules the scans followed
 * @param burstIops present only if the volume was seen to spend saved-up credit; the peak, the saturating depth and the
 *     curve are then what it sustains
 * @param burstMbPerS the same for long reads
 */
public record StorageProfile(
        boolean trusted,
        boolean lowerBound,
        double cachedReadUs,
        double cachedReadSpread,
        double sequentialReadUs,
        double sequentialReadSpread,
        double randomReadUs,
        double randomReadSpread,
        double peakIops,
        double peakMbPerS,
        int saturatingDepth,
        List<DepthPoint> depthCurve,
        List<Throughput> byRequestSize,
        List<Throughput> byReadAhead,
        int scanVersion,
        List<ScanTime> scans,
        Conditions conditions,
        Optional<Double> burstIops,
        Optional<Double> burstMbPerS,
        Optional<Disturbance> disturbance) {

    private static final int MAX_POINTS = 1000;

    public StorageProfile {
        Checks.figure("cached_read_us", cachedReadUs);
        Checks.figure("sequential_read_us", sequentialReadUs);
        Checks.figure("random_read_us", randomReadUs);
        Checks.spread("cached_read_spread", cachedReadSpread);
        Checks.spread("sequential_read_spread", sequentialReadSpread);
        Checks.spread("random_read_spread", randomReadSpread);
        Checks.figure("peak_iops", peakIops);
        Checks.figure("peak_mb_per_s", peakMbPerS);
        Checks.range("saturating_depth", saturatingDepth, 1, DepthPoint.MAX_DEPTH);
        Checks.range("scan_version", scanVersion, 13, 99);
        Checks.range("the length of depth_curve", depthCurve.size(), 1, MAX_POINTS);
        Checks.range("the length of by_read_ahead", byReadAhead.size(), 0, MAX_POINTS);
        Checks.range("the length of scans", scans.size(), 0, MAX_POINTS);
        burstIops.ifPresent(iops -> Checks.figure("burst_iops", iops));
        burstMbPerS.ifPresent(mbPerS -> Checks.figure("burst_mb_per_s", mbPerS));
        depthCurve = List.copyOf(depthCurve);
        byRequestSize = List.copyOf(byRequestSize);
        byReadAhead = List.copyOf(byReadAhead);
        scans = List.copyOf(scans);
    }

    /** With no burst seen, and no disturbance looked for. */
    public StorageProfile(
            boolean trusted,
            boolean lowerBound,
            double cachedReadUs,
            double cachedReadSpread,
            double sequentialReadUs,
            double sequentialReadSpread,
            double randomReadUs,
            double randomReadSpread,
            double peakIops,
            double peakMbPerS,
            int saturatingDepth,
            List<DepthPoint> depthCurve,
            List<Throughput> byRequestSize,
            List<Throughput> byReadAhead,
            int scanVersion,
            List<ScanTime> scans,
            Conditions conditions) {
        this(
                trusted,
                lowerBound,
                cachedReadUs,
                cachedReadSpread,
                sequentialReadUs,
                sequentialReadSpread,
                randomReadUs,
                randomReadSpread,
                peakIops,
                peakMbPerS,
                saturatingDepth,
                depthCurve,
                byRequestSize,
                byReadAhead,
                scanVersion,
                scans,
                conditions,
                Optional.empty(),
                Optional.empty(),
                Optional.empty());
    }

    /** Where only page times and the depth curve could be measured. */
    public static StorageProfile withoutScans(
            boolean trusted,
            boolean lowerBound,
            Samples cachedUs,
            Samples sequentialUs,
            Samples randomUs,
            double peakMbPerS,
            List<DepthPoint> curve,
            int version,
            Conditions conditions) {
        return new StorageProfile(
                trusted,
                lowerBound,
                Units.significant(cachedUs.median()),
                Units.significant(cachedUs.spread()),
                Units.significant(sequentialUs.median()),
                Units.significant(sequentialUs.spread()),
                Units.significant(randomUs.median()),
                Units.significant(randomUs.spread()),
                DepthPoint.peakIops(curve),
                Units.significant(peakMbPerS),
                DepthPoint.saturatingDepth(curve),
                curve,
                List.of(),
                List.of(),
                version,
                List.of(),
                conditions);
    }

    public StorageProfile withBurstIops(double iops) {
        return with(Optional.of(iops), burstMbPerS, disturbance);
    }

    public StorageProfile withBurstMbPerS(double mbPerS) {
        return with(burstIops, Optional.of(mbPerS), disturbance);
    }

    public StorageProfile withDisturbance(Disturbance seen) {
        return with(burstIops, burstMbPerS, Optional.of(seen));
    }

    private StorageProfile with(Optional<Double> iops, Optional<Double> mbPerS, Optional<Disturbance> seen) {
        return new StorageProfile(
                trusted,
                lowerBound,
                cachedReadUs,
                cachedReadSpread,
                sequentialReadUs,
                sequentialReadSpread,
                randomReadUs,
                randomReadSpread,
                peakIops,
                peakMbPerS,
                saturatingDepth,
                depthCurve,
                byRequestSize,
                byReadAhead,
                scanVersion,
                scans,
                conditions,
                iops,
                mbPerS,
                seen);
    }

    /** The IOPS at the deepest measured depth that is no greater than this one. */
    public double iopsAt(int depth) {
        return depthCurve.stream()
                .filter(point -> point.depth() <= depth)
                .mapToDouble(DepthPoint::iops)
                .max()
                .orElse(1e6 / randomReadUs);
    }
}
