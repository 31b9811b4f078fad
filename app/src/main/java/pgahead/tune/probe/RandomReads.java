package pgahead.tune.probe;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.HdrHistogram.Histogram;
import pgahead.measure.Shuffle;
import pgahead.stream.BlockRequest;
import pgahead.stream.BlockSource;
import pgahead.stream.policy.FixedPolicy;

/** Single trials of the bare device: reads at random places, past the page cache, within the user's caps. */
final class RandomReads {
    static final int MAX_DEPTH = 256;

    /** The rate while the queue was full, and all that the trial moved. */
    record Rate(double readsPerSecond, Disk.Transfer transfer) {}

    private final Disk disk;
    /** Kept across trials, so that no block is read twice before all have been read once. */
    private final Shuffle blocks;

    RandomReads(Disk disk, long seed) {
        this.disk = disk;
        blocks = new Shuffle(disk.blocks(), seed);
    }

    static Histogram newHistogram() {
        return new Histogram(TimeUnit.MINUTES.toNanos(1), 2);
    }

    /** One blocking read after another, as an index scan makes them. A cap's pauses do not change how long each takes. */
    double pageUs(long sliceNanos) throws IOException {
        SteadyState timer = new SteadyState(new FixedPolicy(0, 1, 0), sliceNanos, newHistogram());
        disk.read(new Runs(1, timer), timer);
        return timer.meanLatencyUs();
    }

    Rate rate(int depth, int blocksPerRead, long sliceNanos, Histogram latencyNanos) throws IOException {
        SteadyState timer = new SteadyState(new FixedPolicy(depth, blocksPerRead, 0), sliceNanos, latencyNanos);
        Disk.Transfer transfer = disk.read(new Runs(blocksPerRead, timer), timer);
        return new Rate(timer.readsPerSecond(), transfer);
    }

    /** As the kernel reads ahead: the next window is asked for when reading enters one. */
    double sequentialPageUs(int windowBlocks, long sliceNanos) throws IOException {
        SteadyState timer = new SteadyState(new FixedPolicy(2, windowBlocks, 0), sliceNanos, newHistogram());
        long[] next = {blocks.next() / 2};
        disk.read(request -> request.block(next[0]) != null && next[0]++ < disk.blocks() && !timer.isOver(), timer);
        return 1e6 / Math.max(1, timer.readsPerSecond()) / windowBlocks;
    }

    long[] nextBlocks(int count) {
        return LongStream.generate(blocks::next).limit(count).toArray();
    }

    /** Returns once the device has served what was queued before, as far as one read behind it can tell. */
    void settle() throws IOException {
        if (disk.isDirect()) {
            medianUs(blocks.next());
        }
    }

    double medianUs(long... few) throws IOException {
        Histogram latencyNanos = newHistogram();
        disk.read(BlockSource.of(few), new SteadyState(new FixedPolicy(0, 1, 0), Long.MAX_VALUE, latencyNanos));
        return latencyNanos.getValueAtPercentile(50) / 1e3;
    }

    /** Aligned runs at random places, until the timer has seen enough. */
    private final class Runs implements BlockSource {
        private final int blocksPerRun;
        private final SteadyState timer;
        private final Shuffle runs;
        private long runsLeft;
        private long block;

        Runs(int blocksPerRun, SteadyState timer) {
            this.blocksPerRun = blocksPerRun;
            this.timer = timer;
            long runCount = disk.blocks() / blocksPerRun;
            runs = blocksPerRun == 1 ? blocks : new Shuffle(runCount, blocks.next());
            // Read through the page cache, a block is cold only once.
            runsLeft = disk.isDirect() ? Long.MAX_VALUE : runCount;
        }

        @Override
        public boolean next(BlockRequest request) {
            if (block % blocksPerRun == 0) {
                if (timer.isOver() || runsLeft-- == 0) {
                    return false;
                }
                block = runs.next() * blocksPerRun;
            }
            request.block(block++);
            return true;
        }
    }
}
