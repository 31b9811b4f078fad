package pgahead.benchmarks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import pgahead.host.Volume;
import pgahead.measure.Samples;
import pgahead.measure.Turns;
import pgahead.util.Io;
import pgahead.util.Units;

/** Times some work on an application in turns, alone and beside {@code index follow}, and prints a line. */
record Followed(Application application, int rounds) {
    /** Returns the milliseconds for a query or transaction. */
    @FunctionalInterface
    interface Run {
        double take(int round) throws Exception;
    }

    static final String LEGEND = "In ms, alone and followed; then the device's reads and bytes, followed over alone";

    /** The server and the follower are new for each run, and both sides of a round draw the same values. Returns the speedup. */
    double compare(String title, Io.Action prepare, Run run) throws Exception {
        List<Samples> times = List.of(new Samples(), new Samples());
        Volume.Counters[] reads = {Volume.Counters.NONE, Volume.Counters.NONE};
        Samples followerPercent = new Samples();
        Samples followedIops = new Samples();
        List<String> lastWords = new ArrayList<>();
        Turns.take(List.of(0, 1), rounds, (followed, _) -> {
            application.restartCold();
            prepare.run();
            try (Sidecar sidecar = followed == 1 ? Sidecar.forIndexes(application.cluster) : null) {
                // A follower is still starting when it says that it watches.
                Thread.sleep(500);
                Duration before = sidecar == null ? Duration.ZERO : sidecar.processorTime();
                Volume.Counters device = application.device();
                long startNanos = System.nanoTime();
                times.get(followed).add(run.take(times.get(followed).count()));
                long nanos = System.nanoTime() - startNanos;
                Thread.sleep(50);
                reads[followed] = reads[followed].plus(application.device().minus(device));
                if (sidecar != null) {
                    followerPercent.add(100.0
                            * (double) sidecar.processorTime().minus(before).toNanos()
                            / (double) nanos);
                    followedIops.add(
                            1e9 * (double) application.device().minus(device).reads() / (double) nanos);
                    lastWords.add(sidecar.stop());
                }
            }
        });
        System.out.println(Units.format(
                "%-22s %26s %26s  %-14s reads %.2f (%,.0f a second), bytes %.2f, follower %.0f%% of a core%n    %s",
                title,
                IndexScans.range(times.getFirst()),
                IndexScans.range(times.getLast()),
                Contestants.relative(times.getFirst().mean() / times.getLast().mean()),
                (double) Math.max(1, reads[1].reads()) / (double) Math.max(1, reads[0].reads()),
                followedIops.median(),
                (double) Math.max(1, reads[1].readBytes()) / (double) Math.max(1, reads[0].readBytes()),
                followerPercent.median(),
                lastWords.getLast()));
        return times.getFirst().mean() / times.getLast().mean();
    }
}
