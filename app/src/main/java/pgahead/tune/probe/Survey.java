package pgahead.tune.probe;

import static pgahead.common.Units.significant;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import pgahead.common.Samples;
import pgahead.common.Units;
import pgahead.host.Host;
import pgahead.host.Volume;
import pgahead.scratch.Pace;
import pgahead.stream.engine.Clock;
import pgahead.tune.profile.Conditions;
import pgahead.tune.profile.DepthPoint;
import pgahead.tune.profile.Scan;
import pgahead.tune.profile.ScanTime;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.Throughput;

/** The quantities that a probe measures: enters each in the rounds, and makes a profile of their samples. */
final class Survey {
    private static final List<Integer> REQUEST_KB = List.of(32, 128, 512, 1024);
    private static final int REQUEST_DEPTH = 4;
    private static final List<Integer> WINDOW_KB = List.of(128, 256, 512, 1024, 2048, 4096);
    /** The page times carry the cost ratio, so they get longer slices. */
    private static final double PAGE_WEIGHT = 3;

    private static final double CACHED_WEIGHT = 0.2;
    private static final Duration LISTENING_TIME = Duration.ofMillis(60);

    private record Depth(Samples iops, Histogram latencyNanos) {}

    private final Rounds rounds;
    private final RandomReads random;
    private final BufferedReads buffered;
    private final Host host;
    private final Pace pace;

    private final Samples cachedUs;
    private final Samples sequentialUs;
    private final Samples randomUs;
    private final Map<Integer, Depth> byDepth = new TreeMap<>();
    private final Map<Integer, Samples> mbPerSByRequestKb = new TreeMap<>();
    private final Map<Integer, Samples> mbPerSByWindowKb = new TreeMap<>();
    private final Map<Scan, Samples> usByScan = new LinkedHashMap<>();
    private final Samples otherIops = new Samples();
    private final Samples otherMbPerS = new Samples();

    /** Enters the trials that every probe makes. */
    Survey(Rounds rounds, RandomReads random, BufferedReads buffered, Host host, Pace pace, Pilot pilot) {
        this.rounds = rounds;
        this.random = random;
        this.buffered = buffered;
        this.host = host;
        this.pace = pace;
        cachedUs = rounds.add(CACHED_WEIGHT, (_, slice) -> buffered.cachedPageUs(slice));
        sequentialUs = addCold(PAGE_WEIGHT, true, (_, slice) -> buffered.sequentialPageUs(slice));
        randomUs = addCold(PAGE_WEIGHT, false, (_, slice) -> random.pageUs(slice));
        for (int depth : pilot.depths()) {
            Histogram latencyNanos = RandomReads.newHistogram();
            Samples iops = addCold(1, false, (_, slice) -> random.readsPerSecond(depth, 1, slice, latencyNanos));
            byDepth.put(depth, new Depth(iops, latencyNanos));
        }
        for (int kb : REQUEST_KB) {
            // Under a low cap, even the fewest long reads that make a trial would take seconds.
            if (kb * Units.KB * 4 * REQUEST_DEPTH <= pace.burstBytes()) {
                mbPerSByRequestKb.put(kb, addCold(1, false, (_, slice) -> requestMbPerS(kb, slice)));
            }
        }
    }

    /** Enters the trials that nothing can pace without changing their result. */
    void addScans(int version, List<Scan> scans) {
        for (int kb : WINDOW_KB) {
            if (kb <= buffered.maxWindowKb()) {
                mbPerSByWindowKb.put(kb, addCold(1, true, (_, slice) -> buffered.windowMbPerS(kb, slice)));
            }
        }
        for (Scan scan : scans) {
            Rounds.Trial trial = (round, slice) -> buffered.scanUsPerBlock(scan, version, round, slice);
            usByScan.put(
                    scan,
                    scan.pattern() == Scan.Pattern.WARM ? rounds.add(CACHED_WEIGHT, trial) : addCold(1, true, trial));
        }
    }

    /** Stays quiet for a moment, and notes what others ask of the device meanwhile. */
    void listen() throws IOException {
        random.settle();
        Optional<Volume.Activity> before = host.volume().activity();
        long startNanos = System.nanoTime();
        Clock.SYSTEM.sleepUntil(startNanos + LISTENING_TIME.toNanos());
        Optional<Volume.Activity> after = host.volume().activity();
        double seconds = (System.nanoTime() - startNanos) / 1e9;
        if (before.isPresent() && after.isPresent()) {
            otherIops.add((after.get().requests() - before.get().requests()) / seconds);
            otherMbPerS.add((after.get().bytes() - before.get().bytes()) / 1e6 / seconds);
        }
    }

    List<Disturbances.Finding> disturbances() {
        List<Disturbances.Finding> findings = new ArrayList<>();
        List<DepthPoint> curve = depthCurve();
        if (otherIops.count() > 0) {
            Disturbances.otherLoad(otherIops.median(), otherMbPerS.median(), DepthPoint.peakIops(curve), peakMbPerS())
                    // Against a capped peak, any load would look overwhelming.
                    .map(found -> new Disturbances.Finding(found.warning(), found.fatal() && !random.wasThrottled()))
                    .ifPresent(findings::add);
        }
        int knee = DepthPoint.saturatingDepth(curve);
        List<Samples> saturated = byDepth.entrySet().stream()
                .filter(entry -> entry.getKey() >= knee)
                .map(entry -> entry.getValue().iops())
                .toList();
        Disturbances.drift("IOPS", bestByRound(saturated)).ifPresent(findings::add);
        if (!mbPerSByRequestKb.isEmpty()) {
            Disturbances.drift("MB/s", bestByRound(List.copyOf(mbPerSByRequestKb.values())))
                    .ifPresent(findings::add);
        }
        return findings;
    }

    StorageProfile toProfile(boolean trusted, int version, Conditions conditions) {
        List<DepthPoint> curve = depthCurve();
        return new StorageProfile(
                trusted,
                random.wasThrottled(),
                significant(cachedUs.median()),
                significant(cachedUs.spread()),
                significant(sequentialUs.median()),
                significant(sequentialUs.spread()),
                significant(randomUs.median()),
                significant(randomUs.spread()),
                DepthPoint.peakIops(curve),
                peakMbPerS(),
                DepthPoint.saturatingDepth(curve),
                curve,
                throughputs(mbPerSByRequestKb),
                throughputs(mbPerSByWindowKb),
                version,
                usByScan.entrySet().stream()
                        .map(entry -> new ScanTime(
                                entry.getKey(),
                                significant(entry.getValue().median()),
                                significant(entry.getValue().spread()),
                                Optional.of(significant(entry.getValue().quantile(0.1)))))
                        .toList(),
                conditions);
    }

    /** An unpaced trial's bytes bypass the rate limit of {@link RandomReads}, and so are rested for afterwards. */
    private Samples addCold(double weight, boolean unpaced, Rounds.Trial trial) {
        return rounds.add(weight, (round, slice) -> {
            long startNanos = System.nanoTime();
            long bytesBefore = host.bytesReadFromStorage();
            double value = trial.measure(round, slice);
            if (unpaced) {
                // The kernel may still be reading ahead, which the next trial must not pay for.
                random.settle();
            }
            pace.restAfter(startNanos, unpaced ? host.bytesReadFromStorage() - bytesBefore : 0);
            return value;
        });
    }

    private double requestMbPerS(int kb, long sliceNanos) throws IOException {
        int blocks = (int) (kb * Units.KB / Units.BLOCK_BYTES);
        return random.readsPerSecond(REQUEST_DEPTH, blocks, sliceNanos, RandomReads.newHistogram())
                * kb
                * Units.KB
                / 1e6;
    }

    private List<DepthPoint> depthCurve() {
        List<DepthPoint> curve = new ArrayList<>();
        byDepth.forEach((depth, measured) -> curve.add(depthPoint(depth, measured.iops(), measured.latencyNanos())));
        return curve;
    }

    static DepthPoint depthPoint(int depth, Samples iops, Histogram latencyNanos) {
        return new DepthPoint(
                depth,
                significant(iops.median()),
                significant(iops.spread()),
                significant(latencyNanos.getValueAtPercentile(50) / 1e3),
                significant(latencyNanos.getValueAtPercentile(95) / 1e3),
                significant(latencyNanos.getValueAtPercentile(99) / 1e3));
    }

    private double peakMbPerS() {
        double smallReadsMbPerS = DepthPoint.peakIops(depthCurve()) * Units.BLOCK_BYTES / 1e6;
        return significant(Stream.concat(mbPerSByRequestKb.values().stream(), mbPerSByWindowKb.values().stream())
                .mapToDouble(Samples::median)
                .reduce(smallReadsMbPerS, Math::max));
    }

    private List<Double> bestByRound(List<Samples> series) {
        List<Double> best = new ArrayList<>(series.getFirst().values());
        for (Samples samples : series) {
            List<Double> values = samples.values();
            for (int round = 0; round < best.size(); round++) {
                best.set(round, Math.max(best.get(round), values.get(round)));
            }
        }
        return best;
    }

    private static List<Throughput> throughputs(Map<Integer, Samples> mbPerSByKb) {
        return mbPerSByKb.entrySet().stream()
                .map(entry -> new Throughput(
                        entry.getKey(),
                        significant(entry.getValue().median()),
                        significant(entry.getValue().spread())))
                .toList();
    }
}
