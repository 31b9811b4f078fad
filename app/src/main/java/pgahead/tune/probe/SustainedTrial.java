package pgahead.tune.probe;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import pgahead.host.Volume;
import pgahead.measure.Pace;
import pgahead.measure.Samples;
import pgahead.stream.engine.Clock;
import pgahead.util.Units;

/**
 * Finds whether a volume saves up credit while it rests, as cloud volumes and cgroups do. Short trials with pauses see
 * only the speed at which such credit is spent.
 */
final class SustainedTrial {
    /** Both in reads a second. */
    record Credit(double sustained, double burst) {}

    private static final long WINDOW_NANOS = 100_000_000;
    private static final int MIN_WINDOWS = 10;
    private static final double TAIL_SHARE = 0.4;
    private static final double CLEAR_GAIN = 1.4;
    /** A rate above this share of the user's cap is the cap's doing. */
    private static final double CAP_SHARE = 0.9;

    private static final int BURSTS = 3;
    private static final long BURST_NANOS = 20_000_000;
    private static final long REST_NANOS = 300_000_000;
    private static final int SLOW_WINDOWS_TO_CONFIRM = 3;

    private final Disk disk;
    private final RandomReads reads;
    private final Pace pace;
    private final Clock clock;
    private final int blocksPerRead;
    private int depth;

    SustainedTrial(Disk disk, RandomReads reads, Pace pace, int depth, int blocksPerRead) {
        this.disk = disk;
        this.reads = reads;
        this.pace = pace;
        this.depth = depth;
        this.blocksPerRead = blocksPerRead;
        clock = pace.clock();
    }

    /** Reads without pause for {@code holdNanos}, and compares the end with the start and with the best rate seen before. */
    Optional<Credit> run(long holdNanos, double earlierRate) throws IOException {
        long windowNanos = Math.min(WINDOW_NANOS, holdNanos / MIN_WINDOWS);
        List<Double> rates = hold(holdNanos, windowNanos);
        Samples tail = Samples.of(rates.subList((int) ((1 - TAIL_SHARE) * rates.size()), rates.size()));
        double capRate = CAP_SHARE * pace.limit().readsPerSecond((long) blocksPerRead * Units.BLOCK_BYTES);
        // Under a cap no burst can be much faster, so reaching the cap is enough.
        double burstThreshold = Math.min(CLEAR_GAIN * tail.quantile(0.75), capRate);
        double fastest = Math.max(earlierRate, rates.getFirst());
        if (tail.quantile(0.75) >= CAP_SHARE * capRate || fastest < burstThreshold) {
            return Optional.empty();
        }
        Samples bursts = new Samples();
        for (int burst = 0; burst < BURSTS; burst++) {
            clock.sleepUntil(clock.nanos() + REST_NANOS);
            double rate = deviceRate(BURST_NANOS);
            if (rate < burstThreshold || !fallsBackTo(tail.median(), holdNanos, windowNanos)) {
                return Optional.empty();
            }
            bursts.add(rate);
        }
        return Optional.of(new Credit(tail.median(), Math.max(earlierRate, bursts.median())));
    }

    private List<Double> hold(long holdNanos, long windowNanos) throws IOException {
        Samples rates = new Samples();
        long endNanos = clock.nanos() + holdNanos - windowNanos;
        do {
            double rate = deviceRate(windowNanos);
            rates.add(rate);
            // With fewer than two in flight, the device would idle between reads.
            if (depth > 2 && depth / rate > pace.maxLatencySeconds()) {
                depth /= 2;
            }
        } while (clock.nanos() - endNanos < 0);
        return rates.values();
    }

    /** Credit runs out again at the same rate, whereas a slow spell of the host that has ended does not return on demand. */
    private boolean fallsBackTo(double sustained, long holdNanos, long windowNanos) throws IOException {
        long endNanos = clock.nanos() + holdNanos - windowNanos;
        int slowWindows = 0;
        while (slowWindows < SLOW_WINDOWS_TO_CONFIRM && clock.nanos() - endNanos < 0) {
            double ratio = deviceRate(windowNanos) / sustained;
            slowWindows = Math.max(ratio, 1 / ratio) < Math.sqrt(CLEAR_GAIN) ? slowWindows + 1 : 0;
        }
        return slowWindows == SLOW_WINDOWS_TO_CONFIRM;
    }

    /** Others' reads draw on the same allowance, so they count too. */
    private double deviceRate(long sliceNanos) throws IOException {
        long startNanos = clock.nanos();
        Optional<Volume.Activity> before = disk.readActivity();
        RandomReads.Rate own = reads.rate(depth, blocksPerRead, sliceNanos, RandomReads.newHistogram());
        Optional<Volume.Activity> after = disk.readActivity();
        if (!pace.gentle() || before.isEmpty() || after.isEmpty()) {
            return own.readsPerSecond();
        }
        double readBytes = (double) blocksPerRead * Units.BLOCK_BYTES;
        double allReads = blocksPerRead == 1
                ? after.get().requests() - before.get().requests()
                : (after.get().bytes() - before.get().bytes()) / readBytes;
        double otherReads = Math.max(0, allReads - own.transfer().bytes() / readBytes);
        return own.readsPerSecond() + 1e9 * otherReads / (clock.nanos() - startNanos);
    }
}
