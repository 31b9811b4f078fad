package pgahead.tune.advice;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import pgahead.host.Machine;
import pgahead.tune.profile.Conditions;
import pgahead.tune.profile.ConditionsBuilder;
import pgahead.tune.profile.DepthPoint;
import pgahead.tune.profile.Scan;
import pgahead.tune.profile.ScanTime;
import pgahead.tune.profile.StorageProfile;
import pgahead.tune.profile.StorageProfileBuilder;
import pgahead.tune.profile.Throughput;

/** Made-up profiles, of disks simple enough to reason about. */
public final class Profiles {
    private static final List<Integer> POWERS = List.of(1, 2, 4, 8, 16, 32, 64);

    private Profiles() {}

    public static Machine machine(long memoryBytes, Optional<Long> limitBytes) {
        return new Machine(
                "Linux",
                "amd64",
                4,
                memoryBytes,
                limitBytes,
                "/data",
                "ext4",
                Optional.of("sda"),
                Optional.of(128L),
                Optional.of("/sys/block/sda/queue/read_ahead_kb"));
    }

    /** A disk that serves {@code channels} reads at once, each as fast as one. */
    public static StorageProfile disk(double randomUs, double sequentialUs, int channels) {
        return disk(randomUs, sequentialUs, channels, scan -> idealUs(scan, randomUs, sequentialUs, channels));
    }

    static double idealUs(Scan scan, double randomUs, double sequentialUs, int channels) {
        int depth =
                Math.clamp(scan.ioConcurrency(), 1, scan.workers() > 0 ? Math.min(scan.workers(), channels) : channels);
        return switch (scan.pattern()) {
            case SPARSE -> randomUs / depth;
            case DENSE -> randomUs / depth / 2;
            case FULL -> sequentialUs;
            case WARM -> 5 + scan.workers() / 8.0;
        };
    }

    static StorageProfile disk(double randomUs, double sequentialUs, int channels, ToDoubleFunction<Scan> scanUs) {
        return timedDisk(
                randomUs,
                sequentialUs,
                channels,
                scan -> new ScanTime(scan, scanUs.applyAsDouble(scan), 0, scanUs.applyAsDouble(scan)));
    }

    static StorageProfile timedDisk(
            double randomUs, double sequentialUs, int channels, Function<Scan, ScanTime> timeOf) {
        List<DepthPoint> curve = POWERS.stream()
                .map(depth -> new DepthPoint(depth, 1e6 / randomUs * Math.min(depth, channels), 0, 1, 1, 1))
                .toList();
        List<Scan> scans = new ArrayList<>();
        for (Scan.Pattern pattern : Scan.Pattern.values()) {
            for (int concurrency : List.of(0, 1, 2, 4, 8, 16, 32, 64)) {
                if (pattern == Scan.Pattern.SPARSE || pattern == Scan.Pattern.DENSE) {
                    scans.add(new Scan(pattern, Scan.Method.SYNC, 0, concurrency, 16));
                    scans.add(new Scan(pattern, Scan.Method.WORKER, 32, concurrency, 16));
                }
            }
            scans.add(new Scan(pattern, Scan.Method.SYNC, 0, 64, 16));
            scans.add(new Scan(pattern, Scan.Method.IO_URING, 0, 64, 16));
            List.of(2, 3, 4, 8, 16, 32)
                    .forEach(workers -> scans.add(new Scan(pattern, Scan.Method.WORKER, workers, 64, 16)));
        }
        for (int combine : List.of(32, 64, 128)) {
            scans.add(new Scan(Scan.Pattern.FULL, Scan.Method.SYNC, 0, 64, combine));
            scans.add(new Scan(Scan.Pattern.FULL, Scan.Method.WORKER, 32, 64, combine));
        }
        return StorageProfileBuilder.builder()
                .trusted(true)
                .lowerBound(false)
                .cachedReadUs(1)
                .sequentialReadUs(sequentialUs)
                .randomReadUs(randomUs)
                .peakIops(DepthPoint.peakIops(curve))
                .peakMbPerS(500)
                .saturatingDepth(DepthPoint.saturatingDepth(curve))
                .depthCurve(curve)
                .byRequestSize(List.of())
                .byReadAhead(
                        List.of(new Throughput(128, 200, 0), new Throughput(512, 480, 0), new Throughput(2048, 500, 0)))
                .scanVersion(18)
                .scans(scans.stream().map(timeOf).toList())
                .conditions(ConditionsBuilder.builder()
                        .seconds(45)
                        .rounds(7)
                        .fileBytes(1 << 30)
                        .direct(true)
                        .reachedDevice(1)
                        .build())
                .build();
    }

    /** What measuring the same disk through SQL would give. */
    static StorageProfile throughSql(StorageProfile disk) {
        return StorageProfileBuilder.builder(disk)
                .lowerBound(true)
                .scans(List.of())
                .byReadAhead(List.of())
                .conditions(ConditionsBuilder.builder()
                        .via(Optional.of(Conditions.VIA_SQL))
                        .build())
                .build();
    }
}
