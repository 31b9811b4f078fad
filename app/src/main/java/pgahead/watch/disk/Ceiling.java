package pgahead.watch.disk;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.measure.Samples;
import pgahead.util.Units;

/**
 * Looks for a limit in how a disk's rate moved from slice to slice. Below its limit, a disk's rate follows the reads at once, and every
 * hiccup of their latency. At it, the rate stands still and the queue takes up the difference. The rate is of bytes for long reads, and of
 * requests otherwise.
 */
final class Ceiling {
    /** The narrowest range that holds a good part of some figures. Its width is a share of its middle. */
    private record Cluster(double middle, double width) {}

    private static final int LEAST_SLICES = 9;

    /** A disk that idles for most of a slice shows no limit in it. */
    private static final double LEAST_READS_AT_ONCE = 0.5;

    private static final double CLUSTER_SHARE = 0.35;
    private static final int LEAST_IN_CLUSTER = 6;

    /** A volume that is held to a rate keeps it this closely. */
    private static final double HELD_WIDTH = 0.003;

    /** Of the reads at once, from the third of the slices with the fewest to that with the most. */
    private static final double TELLING_GROWTH = 1.5;

    private static final double SAME_RATE_SHARE = 0.08;

    /** With fewer, even the slices with the most may only have been slow. */
    private static final double LEAST_QUEUE = 3;

    private final List<Slice> byDepth;
    private final boolean longReads;

    Ceiling(List<Slice> slices, boolean longReads) {
        this.longReads = longReads;
        byDepth = slices.stream()
                .filter(slice -> slice.reads() > 0 && slice.readsAtOnce() >= LEAST_READS_AT_ONCE)
                .sorted(Comparator.comparingDouble(Slice::readsAtOnce))
                .toList();
    }

    /** A rate that the disk kept exactly, again and again, and more exactly than the reads at once. Some volumes count no writes. */
    Optional<DiskLimit> held() {
        return rates().flatMap(rate -> clusterOf(rate)
                        .filter(cluster -> cluster.width <= toleranceAt(cluster.middle)
                                && 2 * cluster.width
                                        < clusterOf(Slice::readsAtOnce).orElseThrow().width)
                        .stream())
                .map(cluster -> limitAt(cluster.middle))
                .findFirst();
    }

    /** Whether the rate kept to no one figure. */
    boolean movedFreely() {
        return rates().allMatch(rate -> clusterOf(rate)
                .filter(cluster -> cluster.width > toleranceAt(cluster.middle))
                .isPresent());
    }

    /** A rate that stayed the same while many more reads were asked for at once. */
    Optional<DiskLimit> queued() {
        if (!depthVaries() || Samples.of(most(), Slice::readsAtOnce).median() < LEAST_QUEUE) {
            return Optional.empty();
        }
        ToDoubleFunction<Slice> rate = rates().findFirst().orElseThrow();
        Samples all = Samples.of(byDepth, rate);
        return Optional.of(limitAt(all.median()))
                .filter(_ ->
                        all.spread() <= 2 * SAME_RATE_SHARE && Math.abs(Math.log(growthOf(rate))) <= SAME_RATE_SHARE);
    }

    /** Whether the rate rose as far as the reads at once did. */
    boolean keptUp() {
        return depthVaries()
                && growthOf(rates().findFirst().orElseThrow()) >= (1 - SAME_RATE_SHARE) * growthOf(Slice::readsAtOnce);
    }

    private boolean depthVaries() {
        return byDepth.size() >= LEAST_SLICES && growthOf(Slice::readsAtOnce) >= TELLING_GROWTH;
    }

    private double growthOf(ToDoubleFunction<Slice> figure) {
        return Samples.of(most(), figure).median()
                / Samples.of(byDepth.subList(0, byDepth.size() / 3), figure).median();
    }

    private List<Slice> most() {
        return byDepth.reversed().subList(0, byDepth.size() / 3);
    }

    private Stream<ToDoubleFunction<Slice>> rates() {
        return longReads
                ? Stream.of(Slice::readMbPerS, Slice::mbPerS)
                : Stream.of(Slice::readsPerS, Slice::requestsPerS);
    }

    /** One read more or less in a slice is a large share of a low rate. */
    private double toleranceAt(double rate) {
        return Math.max(
                HELD_WIDTH,
                longReads ? 0 : 1 / (rate * Samples.of(byDepth, Slice::seconds).median()));
    }

    private Optional<Cluster> clusterOf(ToDoubleFunction<Slice> figure) {
        double[] sorted = byDepth.stream().mapToDouble(figure).sorted().toArray();
        int count = Math.max(LEAST_IN_CLUSTER, (int) (CLUSTER_SHARE * sorted.length));
        return IntStream.rangeClosed(0, sorted.length < LEAST_SLICES ? -1 : sorted.length - count)
                .mapToObj(first -> new Cluster(
                        sorted[first + count / 2],
                        (sorted[first + count - 1] - sorted[first]) / sorted[first + count / 2]))
                .min(Comparator.comparingDouble(Cluster::width));
    }

    private DiskLimit limitAt(double rate) {
        Optional<Double> figure = Optional.of(Units.significant(rate));
        return new DiskLimit(figure.filter(_ -> !longReads), figure.filter(_ -> longReads), DiskLimit.Source.SEEN);
    }
}
