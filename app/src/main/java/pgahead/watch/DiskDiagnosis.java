package pgahead.watch;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.postgres.live.Wait;
import pgahead.tune.profile.DepthPoint;
import pgahead.tune.profile.StorageProfile;
import pgahead.watch.disk.DiskJudge;
import pgahead.watch.disk.DiskLimit;
import pgahead.watch.disk.DiskState;
import pgahead.watch.disk.DiskVerdict;
import pgahead.watch.disk.Slice;

/** Judges each disk by its own counters where they are in sight, and otherwise all as one, by what SQL shows. */
final class DiskDiagnosis {
    private static final double AT_LIMIT_SHARE = 0.8;

    /** A statement's blocks are counted when it ends, so those of runs that take this share of the watch are counted badly. */
    private static final double LONG_RUN_SHARE = 0.1;

    private final Observation seen;
    private final Surroundings server;
    private final Map<String, DiskVerdict> byDevice = new HashMap<>();
    private final DiskVerdict mostRead;

    /** {@code prefetchedSeconds} is the time of the reads that scans may have asked the kernel for, and {@code longShare} the part of the wait in long reads. */
    DiskDiagnosis(Observation seen, Surroundings server, double prefetchedSeconds, double longShare) {
        this.seen = seen;
        this.server = server;
        Optional<StorageProfile> profile = server.disk().filter(disk -> !disk.lowerBound());
        Optional<DiskLimit> stated = server.paidLimit()
                .or(() -> profile.map(disk -> new DiskLimit(
                        Optional.of(disk.peakIops()), Optional.of(disk.peakMbPerS()), DiskLimit.Source.PROFILE)));
        DiskJudge judge = new DiskJudge(stated, Seconds.share(seen.readingSeconds(), seen.seconds()));
        seen.devices.forEach((name, tally) -> byDevice.put(
                name,
                judge.byCounters(
                        tally,
                        name,
                        Optional.ofNullable(server.burstIopsByDevice().get(name)))));
        double prefetched = Seconds.share(prefetchedSeconds, seen.readingSeconds());
        mostRead = seen.devices.entrySet().stream()
                .max(Comparator.comparingDouble(
                        device -> device.getValue().total().readSeconds()))
                .map(device -> Objects.requireNonNull(byDevice.get(device.getKey())))
                .orElseGet(() -> {
                    DiskVerdict verdict = judge.throughSql(
                            countedReads(longShare), seen.countedReads, seen.readsAtDisk() + prefetched);
                    return server.paidLimit().isEmpty()
                                    && profile.filter(disk -> isKeptBusy(disk, prefetched))
                                            .isPresent()
                            ? new DiskVerdict(verdict.load(), DiskState.AT_LIMIT, stated)
                            : verdict;
                });
    }

    DiskVerdict mostRead() {
        return mostRead;
    }

    /** Of the disk that holds them, if they all lie on one. */
    DiskVerdict of(Stream<Long> tablespaces) {
        List<Optional<DiskVerdict>> verdicts = tablespaces
                .map(tablespace -> Optional.ofNullable(
                                server.deviceByTablespace().get(tablespace))
                        .map(byDevice::get))
                .distinct()
                .toList();
        return verdicts.size() == 1 ? verdicts.getFirst().orElse(mostRead) : mostRead;
    }

    private Optional<Slice> countedReads(double longShare) {
        double longRunSeconds = seen.queries().stream()
                .mapToDouble(query -> query.readSecondsAfter(1e3 * LONG_RUN_SHARE * seen.seconds()))
                .sum();
        Slice counted = seen.countedReads.total();
        if ((longShare > 0.5 || longRunSeconds > 0) && seen.handles.reads() > 0) {
            return Optional.of(new Slice(
                    seen.seconds(),
                    seen.handles.reads(),
                    seen.handles.bytes(),
                    seen.readsAtDisk() * seen.readingSeconds(),
                    0,
                    0));
        }
        // The kernel joins a sequential scan's blocks into long reads.
        double reads = counted.reads() * (longShare > 0.5 ? 1.0 / Slice.BLOCKS_PER_LONG_READ : 1);
        return Optional.of(new Slice(counted.seconds(), reads, counted.readBytes(), counted.readSeconds(), 0, 0))
                .filter(_ -> reads > 0 && 4 * longRunSeconds <= seen.waits.where(Wait::isRead));
    }

    /** By the number of reads at the disk, which unlike their rate is not swollen by the kernel's cache. */
    private boolean isKeptBusy(StorageProfile disk, double prefetched) {
        // A small scan cannot ask for as many reads as it may, so that estimate needs the rate to bear it out.
        boolean borneOut = seen.blocksPerSecond() * seen.seconds() >= disk.peakIops() * seen.readingSeconds() / 2;
        return iopsAt(disk.depthCurve(), seen.readsAtDisk() + (borneOut ? prefetched : 0))
                >= AT_LIMIT_SHARE * disk.peakIops();
    }

    private static double iopsAt(List<DepthPoint> curve, double depth) {
        double lastDepth = 0;
        double lastIops = 0;
        for (DepthPoint point : curve) {
            double iops = Math.max(lastIops, point.iops());
            if (point.depth() >= depth) {
                return lastIops + (iops - lastIops) * (depth - lastDepth) / (point.depth() - lastDepth);
            }
            lastDepth = point.depth();
            lastIops = iops;
        }
        return lastIops;
    }
}
