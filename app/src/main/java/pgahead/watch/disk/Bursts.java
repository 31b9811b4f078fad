package pgahead.watch.disk;

import com.google.common.collect.EvictingQueue;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import pgahead.host.Volume;
import pgahead.measure.Samples;
import pgahead.pagecache.ReadBurst;
import pgahead.util.Io;

/**
 * Now and then, while sessions wait for a device, adds a burst of reads to theirs. Just below its limit a disk's counters look as they do
 * far below it, so nothing less tells whether more reads at once would gain.
 */
public final class Bursts {
    private static final int KEPT = 7;
    private static final int LEAST_KEPT = 3;
    private static final int QUICK_TRIES = 10;
    private static final Duration QUICK_PAUSE = Duration.ofMillis(700);
    private static final Duration PAUSE = Duration.ofMinutes(1);

    /** A burst has as many reads as the device is seen to make in this time, so a session's read waits no longer behind it. */
    private static final double BURST_SECONDS = 0.02;

    private static final int LEAST_READS = 16;
    private static final int MOST_READS = 64;

    private final Volume volume;
    private final EvictingQueue<Double> rates = EvictingQueue.create(KEPT);
    private final SplittableRandom random = new SplittableRandom();
    private long nextNanos = System.nanoTime();
    private long tries;

    public Bursts(Volume volume) {
        this.volume = volume;
    }

    /** {@code files} lie on the device, the largest first. */
    public void addIfDue(Slice latest, Io.Supplier<List<Path>> files) throws IOException {
        int reads = readsAfter(latest);
        if (reads > 0 && System.nanoTime() - nextNanos >= 0) {
            nextNanos = System.nanoTime()
                    + (++tries < QUICK_TRIES && rates.remainingCapacity() > 1 ? QUICK_PAUSE : PAUSE).toNanos();
            ReadBurst.requestsPerS(files.get(), volume, reads, (int) latest.readsAtOnce(), random)
                    .ifPresent(rates::add);
        }
    }

    /** The median of the latest. */
    public Optional<Double> requestsPerS() {
        return Optional.of(List.copyOf(rates))
                .filter(kept -> kept.size() >= LEAST_KEPT)
                .map(kept -> Samples.of(kept, rate -> rate).median());
    }

    /** None for a slow or idle device, for long reads, and where a burst would add too little to the queue. */
    static int readsAfter(Slice latest) {
        int reads = (int) Math.min(MOST_READS, BURST_SECONDS * latest.readsPerS());
        return reads >= Math.max(LEAST_READS, 2 * latest.readsAtOnce())
                        && latest.readBytes() <= DiskLoad.LONG_READ_BYTES * latest.reads()
                ? reads
                : 0;
    }
}
