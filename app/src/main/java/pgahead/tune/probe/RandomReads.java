package pgahead.tune.probe;

import java.io.IOException;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.HdrHistogram.Histogram;
import pgahead.common.Units;
import pgahead.host.Host;
import pgahead.scratch.ColdProof;
import pgahead.scratch.LoadLimit;
import pgahead.scratch.ScratchFile;
import pgahead.scratch.Shuffle;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockRequest;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.method.NativeFile;
import pgahead.stream.method.PreadMethod;
import pgahead.stream.policy.FixedPolicy;
import pgahead.stream.reader.ReaderBuilder;
import pgahead.stream.reader.StreamReader;

/** Trials of the bare device: reads at random places, past the page cache, within the user's caps. */
final class RandomReads implements AutoCloseable {
    static final int MAX_DEPTH = 256;

    /** What reading the same few blocks twice shows of the layers below. */
    record Reread(boolean reachedStorage, double firstUs, double againUs) {}

    /** What is read. */
    interface Target {
        long blocks();

        BlockFile open(StreamReader reader, boolean direct) throws IOException;

        /** Returns the share that stayed in the page cache. */
        double evictAll() throws IOException;
    }

    private record Scratch(ScratchFile file) implements Target {
        @Override
        public long blocks() {
            return file.blocks();
        }

        @Override
        public BlockFile open(StreamReader reader, boolean direct) throws IOException {
            NativeFile handle = file.open(direct);
            handle.disableKernelReadAhead();
            return reader.adopt(handle);
        }

        @Override
        public double evictAll() throws IOException {
            return file.evict(0, file.blocks());
        }
    }

    private static final int REREAD_BLOCKS = 24;

    private final Target target;
    private final Host host;
    private final ColdProof proof;
    private final boolean direct;
    private final StreamReader reader;
    /** Kept across trials, so that no block is read twice before all have been read once. */
    private final Shuffle blocks;

    private boolean throttled;

    /** Unless {@code direct}, reads are buffered, without read-ahead, and evicted before each trial. */
    RandomReads(ScratchFile scratch, Host host, LoadLimit limit, ColdProof proof, boolean direct) throws IOException {
        this(new Scratch(scratch), host, limit, proof, direct);
    }

    RandomReads(Target target, Host host, LoadLimit limit, ColdProof proof, boolean direct) throws IOException {
        this.target = target;
        this.host = host;
        this.proof = proof;
        this.direct = direct;
        blocks = new Shuffle(target.blocks(), new SplittableRandom().nextInt());
        reader = new ReaderBuilder()
                .method(ReadMethod.IO_URING)
                .workers(MAX_DEPTH)
                .direct(direct)
                .maxRequestsPerSecond(limit.maxIops())
                .maxBytesPerSecond(limit.maxBytesPerSecond())
                .build();
    }

    static Histogram newHistogram() {
        return new Histogram(TimeUnit.MINUTES.toNanos(1), 2);
    }

    boolean isDirect() {
        return direct;
    }

    /** Whether a cap has held any trial back. */
    boolean wasThrottled() {
        return throttled;
    }

    /** One blocking read after another, as an index scan makes them. */
    double pageUs(long sliceNanos) throws IOException {
        boolean before = throttled;
        double meanUs = run(0, 1, sliceNanos, newHistogram()).meanLatencyUs();
        // A pause between reads does not change how long each takes.
        throttled = before;
        return meanUs;
    }

    double readsPerSecond(int depth, int blocksPerRead, long sliceNanos, Histogram latencyNanos) throws IOException {
        return run(depth, blocksPerRead, sliceNanos, latencyNanos).readsPerSecond();
    }

    /** As the kernel reads ahead: the next window is asked for when reading enters one. */
    double sequentialPageUs(int windowBlocks, long sliceNanos) throws IOException {
        SteadyState timer = new SteadyState(new FixedPolicy(2, windowBlocks, 0), sliceNanos, newHistogram());
        long[] next = {blocks.next() / 2};
        long endBlock = target.blocks();
        drain(request -> request.block(next[0]) != null && next[0]++ < endBlock && !timer.isOver(), timer);
        return 1e6 / Math.max(1, timer.readsPerSecond()) / windowBlocks;
    }

    Reread reread() throws IOException {
        long[] few = LongStream.generate(blocks::next).limit(REREAD_BLOCKS).toArray();
        double firstUs = medianUs(few);
        long bytesBefore = host.bytesReadFromStorage();
        double againUs = medianUs(few);
        long reachedBytes = host.bytesReadFromStorage() - bytesBefore;
        return new Reread(reachedBytes >= (long) few.length * Units.BLOCK_BYTES / 2, firstUs, againUs);
    }

    /** Returns once the device has served what was queued before, as far as one read behind it can tell. */
    void settle() throws IOException {
        if (direct) {
            medianUs(blocks.next());
        }
    }

    @Override
    public void close() {
        reader.close();
    }

    private double medianUs(long... few) throws IOException {
        Histogram latencyNanos = newHistogram();
        boolean before = throttled;
        drain(BlockSource.of(few), new SteadyState(new FixedPolicy(0, 1, 0), Long.MAX_VALUE, latencyNanos));
        throttled = before;
        return latencyNanos.getValueAtPercentile(50) / 1e3;
    }

    private SteadyState run(int depth, int blocksPerRead, long sliceNanos, Histogram latencyNanos) throws IOException {
        if (!direct) {
            proof.addResidency(target.evictAll());
        }
        SteadyState timer = new SteadyState(new FixedPolicy(depth, blocksPerRead, 0), sliceNanos, latencyNanos);
        long bytesBefore = host.bytesReadFromStorage();
        long askedBytes = drain(new Runs(blocksPerRead, timer), timer);
        proof.addTrial(askedBytes, host.bytesReadFromStorage() - bytesBefore);
        return timer;
    }

    private long drain(BlockSource source, SteadyState timer) throws IOException {
        try (BlockFile file = target.open(reader, direct);
                ReadStream stream = reader.stream(file, source, timer, this::methodFor)) {
            while (stream.next()) {
                // Only the reads matter.
            }
            throttled |= stream.statistics().throttled();
            return stream.statistics().bytes();
        }
    }

    private IoMethod methodFor(int depth) throws IOException {
        return depth == 0 ? new PreadMethod() : reader.openMethod(depth);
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
            long runCount = target.blocks() / blocksPerRun;
            runs = blocksPerRun == 1 ? blocks : new Shuffle(runCount, blocks.next());
            // Read through the page cache, a block is cold only once.
            runsLeft = direct ? Long.MAX_VALUE : runCount;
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
