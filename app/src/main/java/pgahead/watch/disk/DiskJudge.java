package pgahead.watch.disk;

import java.util.Optional;
import java.util.function.Predicate;
import pgahead.util.Units;

/**
 * Tells a disk at its limit from a server that asks it for too little. Both keep every I/O worker busy, so it takes the disk's own figures,
 * and where those do not show it, the answer is that it cannot be told.
 *
 * @param stated the limit that the user gave, or that a profile measured
 * @param readingShare of the time, that in which any session waited for a read
 */
public record DiskJudge(Optional<DiskLimit> stated, double readingShare) {
    /** A volume's limits are given in other units than it counts in, and a load never keeps it quite full. */
    private static final double AT_LIMIT_SHARE = 0.8;

    /** Above this share of a stated limit, the volume is spending credit, or the figure is wrong. */
    private static final double BEYOND_LIMIT_SHARE = 1.2;

    private static final double MOST_OF_THE_WAIT = 0.5;

    /** A volume that is not held to a rate serves at least so many short reads at once, unless its reads are slow. */
    private static final double SERVED_AT_ONCE = 8;

    private static final double QUICK_READ_MS = 2;

    /** So few at once, and so quick, they are not queueing even at a volume that is held to a rate. */
    private static final double FEW_AT_ONCE = 2.4;

    private static final double UNQUEUED_READ_MS = 1.2;

    /** With quicker reads, many may have come from the kernel's cache. */
    private static final double LEAST_DEVICE_READ_MS = 0.5;

    /** {@code burstIops} is the rate at which it worked off {@link Bursts}. */
    public DiskVerdict byCounters(DiskTally tally, String device, Optional<Double> burstIops) {
        Slice all = tally.total();
        DiskLoad load = DiskLoad.of(
                all.reads(), all.readBytes(), all.readSeconds(), all.seconds(), readingShare, Optional.of(device));
        Optional<DiskLimit> binding = stated.filter(limit ->
                waitShare(tally, slice -> limit.usedShare(slice.readsPerS(), slice.readMbPerS()) > BEYOND_LIMIT_SHARE)
                        < MOST_OF_THE_WAIT);
        if (binding.filter(limit -> isAt(limit, tally)).isPresent()) {
            return new DiskVerdict(Optional.of(load), DiskState.AT_LIMIT, binding);
        }
        Ceiling ceiling = new Ceiling(tally.slices(), load.hasLongReads());
        boolean isKnown = binding.filter(load::isBoundBy).isPresent();
        // Busy processors flatten a rate too, so only an exact one overrules the limit that is known.
        Optional<DiskLimit> seen = ceiling.held().or(() -> ceiling.queued().filter(_ -> !isKnown));
        if (seen.isPresent()) {
            return new DiskVerdict(
                    Optional.of(load), isAt(seen.get(), tally) ? DiskState.AT_LIMIT : DiskState.HAS_ROOM, seen);
        }
        if (burstIops.isPresent() && !load.hasLongReads()) {
            double iops = burstIops.get();
            boolean atLimit = isAt(new DiskLimit(burstIops, Optional.empty(), DiskLimit.Source.BURST), tally);
            // At its limit, a volume has no credit left, so the burst shows what it sustains.
            DiskLimit limit = new DiskLimit(
                    Optional.of(Units.significant(iops)),
                    Optional.empty(),
                    atLimit ? DiskLimit.Source.SEEN : DiskLimit.Source.BURST);
            return new DiskVerdict(
                    Optional.of(load), atLimit ? DiskState.AT_LIMIT : DiskState.HAS_ROOM, Optional.of(limit));
        }
        boolean hasRoom = isKnown
                || ceiling.keptUp()
                || isUnqueued(load, load.readsAtOnce())
                || (ceiling.movedFreely() && load.readsAtOnce() <= SERVED_AT_ONCE && load.readMs() <= QUICK_READ_MS);
        return new DiskVerdict(Optional.of(load), hasRoom ? DiskState.HAS_ROOM : DiskState.UNDETERMINED, binding);
    }

    /**
     * PostgreSQL counts a block from the kernel's cache as read too, so its rate is the most that the disk's can be.
     *
     * @param reads empty if too much of the reading was not counted
     * @param readsAtOnce with those that the server has asked the kernel for, which no wait shows
     */
    public DiskVerdict throughSql(Optional<Slice> reads, DiskTally counted, double readsAtOnce) {
        Optional<DiskLoad> most = reads.map(all -> DiskLoad.of(
                all.reads(), all.readBytes(), all.readSeconds(), all.seconds(), readingShare, Optional.empty()));
        Optional<DiskLoad> shown = most.filter(load -> load.readMs() >= LEAST_DEVICE_READ_MS);
        if (most.isEmpty()) {
            return new DiskVerdict(shown, DiskState.UNDETERMINED, stated);
        }
        DiskLoad load = most.get();
        double used = stated.map(load::usedShareOf).orElse(0.0);
        // Far above the limit, the cache serves some. If the reads that are under way would take long at the limit, the
        // others queue.
        boolean queues = stated.filter(limit -> limit.wouldQueue(readsAtOnce)).isPresent();
        if (used >= AT_LIMIT_SHARE && (used <= BEYOND_LIMIT_SHARE || queues)) {
            return new DiskVerdict(shown, DiskState.AT_LIMIT, stated);
        }
        Optional<DiskLimit> seen = new Ceiling(counted.slices(), load.hasLongReads()).queued();
        if (seen.isPresent()) {
            return new DiskVerdict(shown, DiskState.AT_LIMIT, seen);
        }
        boolean hasRoom =
                used < AT_LIMIT_SHARE && (stated.filter(load::isBoundBy).isPresent() || isUnqueued(load, readsAtOnce));
        return new DiskVerdict(shown, hasRoom ? DiskState.HAS_ROOM : DiskState.UNDETERMINED, stated);
    }

    private static boolean isAt(DiskLimit limit, DiskTally tally) {
        return waitShare(tally, slice -> limit.usedShare(slice.requestsPerS(), slice.mbPerS()) >= AT_LIMIT_SHARE)
                >= MOST_OF_THE_WAIT;
    }

    private static boolean isUnqueued(DiskLoad load, double readsAtOnce) {
        return !load.hasLongReads()
                && readsAtOnce <= FEW_AT_ONCE
                && 1e3 * readsAtOnce <= UNQUEUED_READ_MS * load.busyReadsPerS();
    }

    private static double waitShare(DiskTally tally, Predicate<Slice> chosen) {
        double all = tally.slices().stream().mapToDouble(Slice::readSeconds).sum();
        return all > 0
                ? tally.slices().stream()
                                .filter(chosen)
                                .mapToDouble(Slice::readSeconds)
                                .sum()
                        / all
                : 0;
    }
}
