package pgahead.tune.profile;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Optional;
import pgahead.measure.Samples;
import pgahead.util.Checks;
import pgahead.util.Units;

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
@RecordBuilder
public record StorageProfile(
        @JsonProperty("trusted") boolean trusted,
        @JsonProperty("lower_bound") boolean lowerBound,
        @JsonProperty("cached_read_us") double cachedReadUs,
        @JsonProperty("cached_read_spread") double cachedReadSpread,
        @JsonProperty("sequential_read_us") double sequentialReadUs,
        @JsonProperty("sequential_read_spread") double sequentialReadSpread,
        @JsonProperty("random_read_us") double randomReadUs,
        @JsonProperty("random_read_spread") double randomReadSpread,
        @JsonProperty("peak_iops") double peakIops,
        @JsonProperty("peak_mb_per_s") double peakMbPerS,
        @JsonProperty("saturating_depth") int saturatingDepth,
        @JsonProperty("depth_curve") List<DepthPoint> depthCurve,
        @JsonProperty("by_request_size") List<Throughput> byRequestSize,
        @JsonProperty("by_read_ahead") List<Throughput> byReadAhead,
        @JsonProperty("scan_version") int scanVersion,
        @JsonProperty("scans") List<ScanTime> scans,
        @JsonProperty("conditions") Conditions conditions,
        @JsonProperty("burst_iops") Optional<Double> burstIops,
        @JsonProperty("burst_mb_per_s") Optional<Double> burstMbPerS,
        @JsonProperty("disturbance") Optional<Disturbance> disturbance) {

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

    /** With the page times and the depth curve, which every probe measures, and as yet no more. */
    public static StorageProfileBuilder of(
            Samples cachedUs, Samples sequentialUs, Samples randomUs, List<DepthPoint> curve) {
        return StorageProfileBuilder.builder()
                .cachedReadUs(Units.significant(cachedUs.median()))
                .cachedReadSpread(Units.significant(cachedUs.spread()))
                .sequentialReadUs(Units.significant(sequentialUs.median()))
                .sequentialReadSpread(Units.significant(sequentialUs.spread()))
                .randomReadUs(Units.significant(randomUs.median()))
                .randomReadSpread(Units.significant(randomUs.spread()))
                .peakIops(DepthPoint.peakIops(curve))
                .saturatingDepth(DepthPoint.saturatingDepth(curve))
                .depthCurve(curve)
                .byRequestSize(List.of())
                .byReadAhead(List.of())
                .scans(List.of());
    }
}
