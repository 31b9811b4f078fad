package pgahead.tune.probe;

import java.util.Optional;
import pgahead.host.CpuTime;
import pgahead.host.Volume;
import pgahead.measure.Samples;
import pgahead.stream.engine.Clock;

/** What others ask of the device and the processors while the probe pauses. Each figure is 0 where it cannot be seen. */
final class OtherLoad {
    private static final long PAUSE_NANOS = 60_000_000;

    private final Samples iops = new Samples();
    private final Samples mbPerS = new Samples();
    private long totalTicks;
    private long otherTicks;

    void sample(Disk disk, Clock clock) {
        Optional<CpuTime> cpuBefore = disk.cpuTime();
        Optional<Volume.Activity> before = disk.activity();
        long startNanos = clock.nanos();
        clock.sleepUntil(startNanos + PAUSE_NANOS);
        Optional<Volume.Activity> after = disk.activity();
        double seconds = (clock.nanos() - startNanos) / 1e9;
        Optional<CpuTime> cpuAfter = disk.cpuTime();
        if (before.isPresent() && after.isPresent()) {
            iops.add((after.get().requests() - before.get().requests()) / seconds);
            mbPerS.add((after.get().bytes() - before.get().bytes()) / 1e6 / seconds);
        }
        // A pause lasts only a few ticks, so they are summed over all pauses.
        if (cpuBefore.isPresent() && cpuAfter.isPresent()) {
            totalTicks += cpuAfter.get().totalTicks() - cpuBefore.get().totalTicks();
            otherTicks += cpuAfter.get().otherTicks() - cpuBefore.get().otherTicks();
        }
    }

    double iops() {
        return iops.count() == 0 ? 0 : Math.max(0, iops.median());
    }

    double mbPerS() {
        return mbPerS.count() == 0 ? 0 : Math.max(0, mbPerS.median());
    }

    double cpuShare() {
        return Math.clamp((double) otherTicks / Math.max(1, totalTicks), 0, 1);
    }
}
