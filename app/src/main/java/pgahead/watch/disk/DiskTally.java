package pgahead.watch.disk;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** What one disk has done: the total, and a fair sample of its slices. */
public final class DiskTally {
    private static final double LEAST_SLICE_SECONDS = 0.4;
    private static final int MAX_SLICES = 600;

    private final List<Slice> slices = new ArrayList<>();
    private final SplittableRandom random = new SplittableRandom(1);
    private Slice total = Slice.NONE;
    private Slice open = Slice.NONE;
    private long closed;

    public void add(Slice slice) {
        total = total.plus(slice);
        open = open.plus(slice);
        if (open.seconds() >= LEAST_SLICE_SECONDS) {
            long place = random.nextLong(++closed);
            if (slices.size() < MAX_SLICES) {
                slices.add(open);
            } else if (place < MAX_SLICES) {
                slices.set((int) place, open);
            }
            open = Slice.NONE;
        }
    }

    public Slice total() {
        return total;
    }

    List<Slice> slices() {
        return slices;
    }
}
