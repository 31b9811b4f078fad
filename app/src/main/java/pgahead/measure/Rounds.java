package pgahead.measure;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import pgahead.stream.engine.Clock;
import pgahead.util.Io;

/**
 * Runs every trial once a round, by {@link Turns}, for as many rounds as fit. A machine's
 * noise comes in spells, so trials that will be compared should be entered next to each other.
 */
public final class Rounds {
    @FunctionalInterface
    public interface Trial {
        double measure(int round, long sliceNanos) throws IOException;
    }

    private record Entry(Trial trial, double weight, Samples samples) {}

    private static final int MIN_ROUNDS = 3;
    private static final int MAX_ROUNDS = 1000;
    private static final long MIN_SLICE_NANOS = 2_000_000;
    /** Of a round's time, what goes to slices; the rest goes to evicting, settling and draining. */
    private static final double TIMED_SHARE = 0.7;

    private final List<Entry> entries = new ArrayList<>();
    private final Clock clock;
    private int roundsDone;

    public Rounds(Clock clock) {
        this.clock = clock;
    }

    /** Enters a trial that gets {@code weight} slices each round. */
    public Samples add(double weight, Trial trial) {
        Entry entry = new Entry(trial, weight, new Samples());
        entries.add(entry);
        return entry.samples();
    }

    public int roundsDone() {
        return roundsDone;
    }

    /** The longest slice that leaves room for the fewest rounds. */
    public long longestSliceNanos(long budgetNanos) {
        double slices = MIN_ROUNDS * entries.stream().mapToDouble(Entry::weight).sum();
        return Math.max(MIN_SLICE_NANOS, (long) (TIMED_SHARE * budgetNanos / slices));
    }

    /** Runs whole rounds until another would pass the deadline. */
    public void run(long deadlineNanos, long sliceNanos, Io.Action beforeRound, Runnable afterTrial)
            throws IOException {
        long slice = sliceNanos;
        while (true) {
            long roundStartNanos = clock.nanos();
            beforeRound.run();
            for (Entry entry : Turns.inRound(entries, roundsDone)) {
                entry.samples().add(entry.trial().measure(roundsDone, (long) (entry.weight() * slice)));
                afterTrial.run();
            }
            roundsDone++;
            long nowNanos = clock.nanos();
            double roundsLeft = (double) (deadlineNanos - nowNanos) / (nowNanos - roundStartNanos);
            if (roundsDone >= MIN_ROUNDS && (roundsLeft < 1 || roundsDone == MAX_ROUNDS)) {
                return;
            }
            if (roundsDone + roundsLeft < MIN_ROUNDS) {
                slice = Math.max(MIN_SLICE_NANOS, (long) (slice * roundsLeft / (MIN_ROUNDS - roundsDone)));
            }
        }
    }
}
