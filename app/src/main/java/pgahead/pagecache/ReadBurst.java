package pgahead.pagecache;

import com.google.common.io.Closer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalDouble;
import java.util.concurrent.locks.LockSupport;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import pgahead.host.Volume;
import pgahead.linux.LinuxFile;
import pgahead.util.Units;

/**
 * Finds how fast a device works off a short queue. It asks the kernel for some uncached blocks at once, follows the device's counters, and
 * has the blocks dropped again. None of their content reaches this process.
 */
public final class ReadBurst {
    /** The requests that the device had finished since the burst began. */
    record Poll(long nanos, long finished) {}

    private record Block(LinuxFile file, long offsetBytes) {}

    private static final int TRIES_PER_READ = 4;
    private static final long POLL_NANOS = 150_000;
    private static final long LONGEST_NANOS = 100_000_000;

    private ReadBurst() {}

    /**
     * Empty if the files lack uncached blocks, or the queue was gone too soon to be timed.
     *
     * @param queued the reads that others have under way
     */
    public static OptionalDouble requestsPerS(
            List<Path> paths, Volume volume, int reads, int queued, RandomGenerator random) throws IOException {
        try (Closer closer = Closer.create()) {
            List<Block> blocks = new ArrayList<>();
            for (Path path : paths) {
                CachedFile file = CachedFile.open(path).orElse(null);
                if (file != null) {
                    closer.register(file::close);
                    LinuxFile advised = LinuxFile.openForReading(file.reopenPath(), false);
                    closer.register(advised::close);
                    uncachedIn(file, TRIES_PER_READ * reads, random)
                            .limit(reads - blocks.size())
                            .forEach(number -> blocks.add(new Block(advised, (long) number * Units.BLOCK_BYTES)));
                }
                if (blocks.size() == reads) {
                    return rateOf(time(blocks, volume, reads + queued), reads + queued);
                }
            }
            return OptionalDouble.empty();
        }
    }

    /** From the polls at which the queue still stood, so that neither the first read's latency nor a late poll counts as the device's time. */
    static OptionalDouble rateOf(List<Poll> polls, int queue) {
        List<Poll> standing = polls.stream()
                .filter(poll -> poll.finished > queue / 8 && poll.finished < queue)
                .toList();
        long finished = standing.isEmpty() ? 0 : standing.getLast().finished - standing.getFirst().finished;
        return 2 * finished < queue
                ? OptionalDouble.empty()
                : OptionalDouble.of(
                        1e9 * (double) finished / (double) (standing.getLast().nanos - standing.getFirst().nanos));
    }

    private static IntStream uncachedIn(CachedFile file, int tries, RandomGenerator random) throws IOException {
        BitSet wanted = new BitSet();
        if (file.blockCount() > 0) {
            // Neighbours would be joined into one read.
            random.ints(tries, 0, file.blockCount()).forEach(number -> wanted.set(number & ~1));
        }
        wanted.andNot(file.cachedAmong(wanted).orElse(wanted));
        return wanted.stream();
    }

    private static List<Poll> time(List<Block> blocks, Volume volume, int queue) throws IOException {
        long before = finishedBy(volume);
        long endNanos = System.nanoTime() + LONGEST_NANOS;
        blocks.forEach(block -> block.file.adviseWillNeed(block.offsetBytes, Units.BLOCK_BYTES));
        List<Poll> polls = new ArrayList<>();
        do {
            long finished = finishedBy(volume) - before;
            polls.add(new Poll(System.nanoTime(), finished));
            LockSupport.parkNanos(POLL_NANOS);
        } while (polls.getLast().finished < queue && polls.getLast().nanos - endNanos < 0);
        for (Block block : blocks) {
            block.file.evict(block.offsetBytes, Units.BLOCK_BYTES);
        }
        return polls;
    }

    private static long finishedBy(Volume volume) throws IOException {
        Volume.Counters counters = volume.counters().orElseThrow(() -> new IOException("the device has no counters"));
        return counters.reads() + counters.writes();
    }
}
