package pgahead.tune.probe;

import static pgahead.util.Units.significant;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;
import pgahead.measure.Pace;
import pgahead.measure.Rounds;
import pgahead.measure.Samples;
import pgahead.tune.profile.Conditions;
import pgahead.tune.profile.ConditionsBuilder;
import pgahead.tune.profile.DepthPoint;
import pgahead.tune.profile.Disturbance;
import pgahead.tune.profile.ScanTime;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.Throughput;
import pgahead.util.Progress;
import pgahead.util.Units;

/** The trials of the bare device, which every local probe makes: enters them in the rounds, and makes a profile of their samples. */
final class DirectTrials {
    /** What a probe measured in its own way, through the page cache or in imitation of it. */
    record Buffered(Samples cachedUs, Samples sequentialUs, List<Throughput> byReadAhead, List<ScanTime> scans) {}

    /** The page times carry the cost ratio, so they get longer slices. */
    static final double PAGE_WEIGHT = 3;

    private static final long PRESCAN_SLICE_NANOS = 30_000_000;
    private static final List<Integer> REQUEST_KB = List.of(32, 128, 512, 1024);
    private static final int REQUEST_DEPTH = 4;
    private static final double HOLD_SHARE = 0.12;
    private static final long MAX_GENTLE_HOLD_NANOS = 2_500_000_000L;
    /** The hold with long reads, as a share of the one with short reads. */
    private static final double LONG_HOLD_SHARE = 0.4;

    private record Depth(Samples iops, Histogram latencyNanos) {}

    private final Disk disk;
    private final RandomReads reads;
    private final Pace pace;
    private final DepthPrescan prescan;
    private final long holdNanos;
    private final Samples randomUs;
    private final NavigableMap<Integer, Depth> byDepth = new TreeMap<>();
    private final NavigableMap<Integer, Samples> mbPerSByRequestKb = new TreeMap<>();
    private final OtherLoad otherLoad = new OtherLoad();
    private boolean iopsCapped;
    private boolean throughputCapped;
    private boolean held;
    private Ceiling ceiling = Ceiling.NONE;
    private Optional<Double> burstIops = Optional.empty();
    private Optional<Double> burstMbPerS = Optional.empty();

    /** Runs the prescan at once. {@code time} is that of the whole probe. */
    DirectTrials(Disk disk, RandomReads reads, Pace pace, Rounds rounds, Duration time) throws IOException {
        this.disk = disk;
        this.reads = reads;
        this.pace = pace;
        holdNanos =
                Math.min((long) (HOLD_SHARE * time.toNanos()), pace.gentle() ? MAX_GENTLE_HOLD_NANOS : Long.MAX_VALUE);
        prescan = DepthPrescan.run(reads, pace, Math.min(PRESCAN_SLICE_NANOS, time.toNanos() / 200));
        iopsCapped = prescan.capped();
        randomUs = rounds.add(PAGE_WEIGHT, (_, slice) -> pace.resting(() -> reads.pageUs(slice)));
        for (int depth : prescan.depths()) {
            Histogram latencyNanos = RandomReads.newHistogram();
            Samples iops = rounds.add(1, (_, slice) -> pace.resting(() -> iops(depth, slice, latencyNanos)));
            byDepth.put(depth, new Depth(iops, latencyNanos));
        }
        for (int kb : REQUEST_KB) {
            // Under a low cap, even the fewest long reads that make a trial would take seconds.
            if (kb * Units.KB * 4 * REQUEST_DEPTH <= pace.burstBytes()) {
                mbPerSByRequestKb.put(kb, rounds.add(1, (_, slice) -> pace.resting(() -> requestMbPerS(kb, slice))));
            }
        }
    }

    DepthPrescan prescan() {
        return prescan;
    }

    Ceiling ceiling() {
        return ceiling;
    }

    /** The time to leave for {@link #measureSustained}. Confirming credit takes about two seconds more. */
    long sustainedNanos() {
        return (long) ((1 + LONG_HOLD_SHARE) * holdNanos);
    }

    void sampleOtherLoad() throws IOException {
        reads.settle();
        otherLoad.sample(disk, pace.clock());
    }

    /** Call this after the rounds. */
    void measureSustained(Progress progress) throws IOException {
        if (pace.gentle()) {
            progress.note("Reading without rests for " + Units.number(holdNanos / 1e9) + " s, and then for "
                    + Units.number(LONG_HOLD_SHARE * holdNanos / 1e9)
                    + " s, to find what the volume sustains. Queries may be slower meanwhile.");
        }
        held = true;
        long startNanos = pace.clock().nanos();
        List<DepthPoint> curve = depthCurve();
        int knee = Math.max(prescan.saturatingDepth(), DepthPoint.saturatingDepth(curve));
        new SustainedTrial(
                        disk, reads, pace, Math.min(2 * knee, prescan.depths().getLast()), 1)
                .run(holdNanos, Math.max(prescan.peakIops(), DepthPoint.peakIops(curve)))
                .ifPresent(credit -> {
                    ceiling = new Ceiling(credit.sustained(), ceiling.mbPerS());
                    burstIops = Optional.of(significant(credit.burst()));
                    iopsCapped = false;
                });
        if (mbPerSByRequestKb.isEmpty()) {
            return;
        }
        if (pace.gentle()) {
            pace.clock()
                    .sleepUntil(pace.clock().nanos()
                            + Math.min(holdNanos, pace.clock().nanos() - startNanos) / 4);
        }
        int kb = mbPerSByRequestKb.lastKey();
        double mbPerRead = kb * Units.KB / 1e6;
        new SustainedTrial(disk, reads, pace, REQUEST_DEPTH, blocksIn(kb))
                .run(
                        (long) (LONG_HOLD_SHARE * holdNanos),
                        mbPerSByRequestKb.lastEntry().getValue().quantile(0.75) / mbPerRead)
                .ifPresent(credit -> {
                    ceiling = new Ceiling(ceiling.iops(), credit.sustained() * mbPerRead);
                    burstMbPerS = Optional.of(significant(credit.burst() * mbPerRead));
                    throughputCapped = false;
                });
    }

    /** The profile is trusted if {@code trusted} is, and nothing disturbed the trials too much. */
    Probe.Outcome outcome(boolean trusted, int version, Buffered buffered, Conditions conditions) {
        List<DepthPoint> curve = depthCurve();
        double peakIops = DepthPoint.peakIops(curve);
        List<Throughput> byRequestSize = mbPerSByRequestKb.entrySet().stream()
                .map(entry -> throughput(entry.getKey(), ceiling.requestMbPerS(entry.getKey(), entry.getValue())))
                .toList();
        double peakMbPerS = significant(Math.max(
                peakIops * Units.BLOCK_BYTES / 1e6, Math.max(peak(byRequestSize, 0), peak(buffered.byReadAhead(), 1))));
        int knee = DepthPoint.saturatingDepth(curve);
        boolean lowerBound = iopsCapped || throughputCapped;

        List<Disturbances.Finding> findings = new ArrayList<>();
        Disturbances.credit(burstIops, ceiling.iops(), burstMbPerS, ceiling.mbPerS())
                .ifPresent(findings::add);
        Disturbances.otherLoad(otherLoad.iops(), otherLoad.mbPerS(), peakIops, peakMbPerS)
                // Against a capped peak, any load would look overwhelming.
                .map(found -> new Disturbances.Finding(found.warning(), found.fatal() && !lowerBound))
                .ifPresent(findings::add);
        double drift = 1;
        for (Map.Entry<String, List<Double>> peaks : peaksByRound(knee).entrySet()) {
            Disturbances.drift(peaks.getKey(), peaks.getValue()).ifPresent(findings::add);
            drift = Math.max(drift, Disturbances.driftRatio(peaks.getValue()));
        }
        if (lowerBound) {
            findings.add(
                    new Disturbances.Finding("The cap on the load was reached, so the peaks are lower bounds.", false));
        }
        Samples sequential = ceiling.sequentialPageUs(buffered.sequentialUs());
        Samples random = ceiling.randomPageUs(randomUs);
        StorageProfile profile = StorageProfile.of(buffered.cachedUs(), sequential, random, curve)
                .trusted(trusted && findings.stream().noneMatch(Disturbances.Finding::fatal))
                .lowerBound(lowerBound)
                .peakMbPerS(peakMbPerS)
                .byRequestSize(byRequestSize)
                .byReadAhead(buffered.byReadAhead())
                .scanVersion(version)
                .scans(buffered.scans())
                .conditions(ConditionsBuilder.builder(conditions)
                        .sustainedSeconds(
                                Optional.of(significant(holdNanos / 1e9)).filter(_ -> held))
                        .build())
                .burstIops(burstIops)
                .burstMbPerS(burstMbPerS)
                .disturbance(Optional.of(new Disturbance(
                        significant(drift),
                        significant(Math.max(otherLoad.iops() / peakIops, otherLoad.mbPerS() / peakMbPerS)),
                        significant(otherLoad.cpuShare()))))
                .build();
        return new Probe.Outcome(
                profile,
                trusted ? findings.stream().map(Disturbances.Finding::warning).toList() : List.of());
    }

    static Throughput throughput(int kb, Samples mbPerS) {
        return new Throughput(kb, significant(mbPerS.median()), significant(mbPerS.spread()));
    }

    private double iops(int depth, long sliceNanos, Histogram latencyNanos) throws IOException {
        RandomReads.Rate rate = reads.rate(depth, 1, sliceNanos, latencyNanos);
        // A short trial may outrun the cap for a moment, on the time that the limiter makes up for.
        double cap = pace.limit().readsPerSecond(Units.BLOCK_BYTES);
        iopsCapped |= rate.transfer().throttled() || rate.readsPerSecond() > cap;
        return Math.min(rate.readsPerSecond(), cap);
    }

    private double requestMbPerS(int kb, long sliceNanos) throws IOException {
        RandomReads.Rate rate = reads.rate(REQUEST_DEPTH, blocksIn(kb), sliceNanos, RandomReads.newHistogram());
        // The longest reads give the peak; shorter ones meet the cap on IOPS, which is judged apart.
        throughputCapped |= rate.transfer().throttled() && kb == mbPerSByRequestKb.lastKey();
        return Math.min(rate.readsPerSecond(), pace.limit().readsPerSecond(kb * Units.KB)) * kb * Units.KB / 1e6;
    }

    private List<DepthPoint> depthCurve() {
        List<DepthPoint> curve = new ArrayList<>();
        byDepth.forEach((depth, measured) -> {
            Samples iops = ceiling.randomIops(measured.iops());
            curve.add(new DepthPoint(
                    depth,
                    significant(iops.median()),
                    significant(iops.spread()),
                    significant(measured.latencyNanos().getValueAtPercentile(50) / 1e3),
                    significant(measured.latencyNanos().getValueAtPercentile(95) / 1e3),
                    significant(measured.latencyNanos().getValueAtPercentile(99) / 1e3)));
        });
        return curve;
    }

    /** By the name of their unit. */
    private Map<String, List<Double>> peaksByRound(int knee) {
        Map<String, List<Double>> peaks = new TreeMap<>();
        peaks.put(
                "IOPS",
                bestByRound(byDepth.tailMap(knee).values().stream()
                        .map(depth -> ceiling.randomIops(depth.iops()).values())
                        .toList()));
        if (!mbPerSByRequestKb.isEmpty()) {
            peaks.put(
                    "MB/s",
                    bestByRound(mbPerSByRequestKb.entrySet().stream()
                            .map(entry -> ceiling.requestMbPerS(entry.getKey(), entry.getValue())
                                    .values())
                            .toList()));
        }
        return peaks;
    }

    private static List<Double> bestByRound(List<List<Double>> series) {
        return IntStream.range(0, series.getFirst().size())
                .mapToObj(round -> series.stream()
                        .mapToDouble(values -> values.get(round))
                        .max()
                        .orElseThrow())
                .toList();
    }

    /** The best of the read-ahead trials is passed over: one that was held up finds its window already read, and seems too fast. */
    private static double peak(List<Throughput> points, int bestToSkip) {
        return points.stream()
                .map(Throughput::mbPerS)
                .sorted(Comparator.reverseOrder())
                .skip(bestToSkip)
                .findFirst()
                .orElse(0.0);
    }

    private static int blocksIn(int kb) {
        return (int) (kb * Units.KB / Units.BLOCK_BYTES);
    }
}
