package pgahead.index.follow;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.OptionalDouble;
import pgahead.measure.Samples;
import pgahead.prefetch.budget.DiskBudget;

/** What one read from a disk costs a backend that is not helped. */
final class ReadCost {
    private record Sample(long nanos, long reads) {
        double nanosPerRead() {
            return (double) nanos / (double) reads;
        }
    }

    private static final int SAMPLES_KEPT = 64;

    /** Over this many times the median, the backend was doing something else too. */
    private static final double MOST_OVER_MEDIAN = 2;

    private final DiskBudget disk;
    private final Deque<Sample> samples = new ArrayDeque<>();
    private int newSamples;
    private double sampledNanos;

    ReadCost(DiskBudget disk) {
        this.disk = disk;
    }

    /** Takes the time from one of a backend's waits to a later one, and the reads that it made in between. */
    void sample(long nanos, long reads) {
        samples.add(new Sample(nanos, reads));
        if (samples.size() > SAMPLES_KEPT) {
            samples.remove();
        }
        if (++newSamples > samples.size() / 4) {
            newSamples = 0;
            double median =
                    Samples.of(List.copyOf(samples), Sample::nanosPerRead).median();
            // Each wait is seen at some moment within it, and those errors cancel only in the sums.
            List<Sample> usual = samples.stream()
                    .filter(each -> each.nanosPerRead() <= MOST_OVER_MEDIAN * median)
                    .toList();
            sampledNanos = (double) usual.stream().mapToLong(Sample::nanos).sum()
                    / (double) usual.stream().mapToLong(Sample::reads).sum();
        }
    }

    /** The samples include the backend's own work, and the device's figure includes others' long reads. 0 until either is known. */
    double nanos() {
        OptionalDouble device = disk.latencyNanos();
        return samples.isEmpty() ? device.orElse(0) : Math.min(sampledNanos, device.orElse(Double.MAX_VALUE));
    }
}
