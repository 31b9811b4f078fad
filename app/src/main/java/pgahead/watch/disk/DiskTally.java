package pgahead.watch.disk;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;

/** What one disk has done: the total, and a fair sample of the slices in which it read. */
public final class DiskTally {
    /** {@code keptShare} is the chance that each slice had of being kept. */
    public record Sums(Slice total, List<Slice> slices, double keptShare) {}

    private static final double LEAST_SLICE_SECONDS = 0.4;
    private static final int MAX_SLICES = 600;
    private static final double THINNING = 0.8;

    private final SplittableRandom random = new SplittableRandom(1);
    private List<Slice> slices = new ArrayList<>();
    private double keptShare = 1;
    private Slice total = Slice.NONE;
    private Slice open = Slice.NONE;

    public void add(Slice slice) {
        total = total.plus(slice);
        open = open.plus(slice);
        if (open.seconds() >= LEAST_SLICE_SECONDS) {
            keep(open.readSeconds() > 0 || open.reads() > 0 ? List.of(open) : List.of(), 1);
            open = Slice.NONE;
        }
    }

    public void add(Sums later) {
        total = total.plus(later.total);
        if (later.keptShare < keptShare) {
            slices = thinned(slices, later.keptShare / keptShare);
            keptShare = later.keptShare;
        }
        keep(later.slices, later.keptShare);
    }

    /** With about so many slices at most. */
    public Sums sums(int mostSlices) {
        double share = Math.min(1, (double) mostSlices / Math.max(1, slices.size()));
        return new Sums(total, thinned(slices, share), share * keptShare);
    }

    public Slice total() {
        return total;
    }

    List<Slice> slices() {
        return slices;
    }

    private void keep(List<Slice> more, double theirShare) {
        slices.addAll(thinned(more, keptShare / theirShare));
        while (slices.size() > MAX_SLICES) {
            slices = thinned(slices, THINNING);
            keptShare *= THINNING;
        }
    }

    private List<Slice> thinned(List<Slice> all, double share) {
        return all.stream().filter(_ -> random.nextDouble() < share).collect(Collectors.toCollection(ArrayList::new));
    }
}
