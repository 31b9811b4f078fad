package pgahead.tune.probe;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import pgahead.host.Host;
import pgahead.measure.BusyWork;
import pgahead.measure.ColdProof;
import pgahead.measure.Pace;
import pgahead.measure.ScratchFile;
import pgahead.measure.Shuffle;
import pgahead.postgres.readahead.Rules;
import pgahead.postgres.readahead.ScanSettings;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadMethod;
import pgahead.stream.ReadStream;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Policy;
import pgahead.stream.method.FadviseMethod;
import pgahead.stream.method.NativeFile;
import pgahead.stream.method.PreadMethod;
import pgahead.stream.method.WorkerMethod;
import pgahead.stream.method.WorkerPool;
import pgahead.stream.policy.FixedPolicy;
import pgahead.stream.reader.ReaderBuilder;
import pgahead.stream.reader.StreamReader;
import pgahead.tune.profile.Scan;
import pgahead.util.LoadLimit;
import pgahead.util.Units;

/**
 * Trials through the page cache, as PostgreSQL reads. The start of the file is kept warm. Cold trials move on through
 * the rest, so that each meets blocks that the device has not served lately.
 */
final class BufferedReads implements AutoCloseable {

    private static final long BLOCKS_PER_MB = Units.MB / Units.BLOCK_BYTES;
    /** The page cache's largest unit; eviction skips one that a range covers only in part. */
    private static final long FOLIO_BLOCKS = 2 * BLOCKS_PER_MB;

    private static final long MAX_WARM_BLOCKS = 64 * BLOCKS_PER_MB;
    /** Bounds what a trial adds to the page cache, and the cost of proving it cold. */
    private static final long MAX_TRIAL_BLOCKS = 256 * BLOCKS_PER_MB;

    private static final Policy ONE_BY_ONE = new FixedPolicy(0, 1, 0);

    private final ScratchFile scratch;
    private final Host host;
    private final Pace pace;
    private final ColdProof proof;
    private final StreamReader reader;
    private final Map<Integer, WorkerPool> poolsBySize = new HashMap<>();
    private final long warmBlocks;
    private final long trialBlocks;
    private long cursorBlock;

    BufferedReads(ScratchFile scratch, Host host, Pace pace, ColdProof proof) throws IOException {
        this.scratch = scratch;
        this.host = host;
        this.pace = pace;
        this.proof = proof;
        reader = new ReaderBuilder().method(ReadMethod.IO_URING).build();
        warmBlocks = Math.min(MAX_WARM_BLOCKS, scratch.blocks() / 4 / FOLIO_BLOCKS * FOLIO_BLOCKS);
        trialBlocks = Math.min(MAX_TRIAL_BLOCKS, scratch.blocks() - warmBlocks);
        cursorBlock = warmBlocks;
    }

    /** Why io_uring cannot be used, if so. */
    Optional<String> ioUringRefusal() throws IOException {
        reader.openMethod(1).close();
        return reader.fallbackReason();
    }

    /** The mean time to copy a random page out of the page cache. */
    double cachedPageUs(long sliceNanos) throws IOException {
        warmUp();
        Shuffle blocks = new Shuffle(warmBlocks, cursorBlock);
        try (BlockFile file = reader.adopt(scratch.open(false));
                ReadStream stream = reader.stream(
                        file, request -> request.block(blocks.next()) != null, ONE_BY_ONE, _ -> new PreadMethod())) {
            return timeInStrides(stream, 0, BLOCKS_PER_MB, Long.MAX_VALUE, sliceNanos);
        }
    }

    /** The most that a sequential trial makes the kernel read: while its window grows, up to four times what the trial does. */
    long sequentialTrialBytes() {
        long bytes = Math.min(pace.burstBytes(), trialBlocks * Units.BLOCK_BYTES);
        return Math.min(4 * bytes, bytes + 2 * host.volume().readAheadKb().orElse(Integer.MAX_VALUE) * Units.KB);
    }

    /** The mean time for a page of a cold file that is read one page at a time, with the kernel reading ahead. */
    double sequentialPageUs(long sliceNanos) throws IOException {
        // Pages arrive a window at a time, so the timing starts and stops at the same place in one.
        long windowBlocks = host.volume().readAheadKb().orElse(0) * Units.KB / Units.BLOCK_BYTES;
        long maxBlocks = Math.clamp(pace.burstBytes() / Units.BLOCK_BYTES, 1, trialBlocks);

        long strideBlocks = Math.min(Math.max(windowBlocks, BLOCKS_PER_MB / 2), maxBlocks / 4);
        ColdTrial trial = new ColdTrial();
        try (BlockFile file = reader.adopt(scratch.open(false));
                ReadStream stream = reader.stream(file, trial.blocks(), ONE_BY_ONE, _ -> new PreadMethod())) {
            double pageUs = timeInStrides(stream, 2, strideBlocks, maxBlocks, sliceNanos);
            trial.end(stream.statistics().blocks(), stream.block());
            return pageUs;
        }
    }

    /**
     * The sequential throughput that a read-ahead window would give. Only root can set the real one, so this does as
     * the kernel does: when reading enters one window, it asks for the next.
     */
    double windowMbPerS(int windowKb, long sliceNanos) throws IOException {
        int windowBlocks = (int) (windowKb * Units.KB / Units.BLOCK_BYTES);
        ColdTrial trial = new ColdTrial();
        NativeFile handle = scratch.open(false);
        handle.disableKernelReadAhead();
        try (BlockFile file = reader.adopt(handle);
                ReadStream stream = reader.stream(
                        file, trial.blocks(), new FixedPolicy(2, windowBlocks, 0), _ -> new FadviseMethod())) {
            double pageUs = timeInStrides(stream, 1, windowBlocks, trialBlocks, sliceNanos);
            trial.end(stream.statistics().blocks(), stream.block());
            return Units.BLOCK_BYTES / pageUs;
        }
    }

    /** The largest window of which a trial can read three. */
    long maxWindowKb() {
        return trialBlocks * Units.BLOCK_BYTES / Units.KB / 3;
    }

    /** Give every scan of a round the same seed, so that they differ in their settings alone. */
    double scanUsPerBlock(Scan scan, int version, int pinLimitBlocks, long seed, long sliceNanos) throws IOException {
        if (scan.pattern() == Scan.Pattern.WARM) {
            warmUp();
            BlockSource warm = new ScatteredBlocks(0, warmBlocks, scan.pattern().density(), seed, sliceNanos);
            return time(scan, version, pinLimitBlocks, warm).usPerBlock();
        }
        ColdTrial trial = new ColdTrial();
        ScatteredBlocks blocks = new ScatteredBlocks(
                trial.firstBlock, trial.endBlock, scan.pattern().density(), seed, sliceNanos);
        Timed timed = time(scan, version, pinLimitBlocks, blocks);
        trial.end(timed.blocks(), blocks.position());
        return timed.usPerBlock();
    }

    /** Loads the warm blocks if any are missing; idle page cache does not always stay. */
    void warmUp() throws IOException {
        if (scratch.residentShare(0, warmBlocks) == 1) {
            return;
        }
        int chunkBlocks = (int) (pace.chunkBytes() / Units.BLOCK_BYTES);
        NativeFile handle = scratch.open(false);
        if (!pace.limit().equals(LoadLimit.UNLIMITED)) {
            handle.disableKernelReadAhead();
        }
        try (BlockFile file = reader.adopt(handle);
                ReadStream stream = reader.stream(
                        file,
                        BlockSource.range(0, warmBlocks),
                        new FixedPolicy(0, chunkBlocks, 0),
                        _ -> new PreadMethod())) {
            for (long startNanos = System.nanoTime(); stream.next(); ) {
                if (stream.block() % chunkBlocks == 0) {
                    pace.restAfter(startNanos, pace.chunkBytes());
                    startNanos = System.nanoTime();
                }
            }
        }
    }

    @Override
    public void close() {
        poolsBySize.values().forEach(WorkerPool::close);
        reader.close();
    }

    private record Timed(long blocks, double usPerBlock) {}

    private Timed time(Scan scan, int version, int pinLimitBlocks, BlockSource blocks) throws IOException {
        boolean sequential = scan.pattern() == Scan.Pattern.FULL;
        Policy policy = Rules.of(version, sequential)
                .newPolicy(new ScanSettings(
                        scan.ioConcurrency(),
                        scan.combineBlocks(),
                        pinLimitBlocks,
                        sequential,
                        ScanSettings.ROWS_PER_BLOCK));
        try (BlockFile file = reader.adopt(scratch.open(false));
                ReadStream stream = reader.stream(file, blocks, policy, depth -> methodFor(scan, depth))) {
            long startNanos = System.nanoTime();
            while (stream.next()) {
                BusyWork.spin(BusyWork.EXECUTOR_NANOS_PER_BLOCK);
            }
            long count = stream.statistics().blocks();
            return new Timed(count, (System.nanoTime() - startNanos) / 1e3 / count);
        }
    }

    private IoMethod methodFor(Scan scan, int depth) throws IOException {
        return switch (scan.method()) {
            case SYNC -> new FadviseMethod();
            case IO_URING -> reader.openMethod(depth);
            case WORKER -> {
                WorkerPool pool = poolsBySize.computeIfAbsent(scan.workers(), WorkerPool::new);
                pool.startAll();
                yield new WorkerMethod(pool);
            }
        };
    }

    /** Microseconds for a block, over whole strides, leaving out the first few. */
    private static double timeInStrides(
            ReadStream stream, int leadInStrides, long strideBlocks, long maxBlocks, long sliceNanos)
            throws IOException {
        // The stride's first block is where the wait for it falls.
        skip(stream, leadInStrides * strideBlocks + 1);
        long startNanos = System.nanoTime();
        long blocks = 0;
        long elapsedNanos;
        do {
            skip(stream, strideBlocks);
            blocks += strideBlocks;
            elapsedNanos = System.nanoTime() - startNanos;
        } while (elapsedNanos < sliceNanos && stream.statistics().blocks() + strideBlocks <= maxBlocks);
        return elapsedNanos / 1e3 / blocks;
    }

    private static void skip(ReadStream stream, long blocks) throws IOException {
        for (long block = 0; block < blocks; block++) {
            stream.next();
        }
    }

    /** A stretch of the file, evicted and proved so. */
    private final class ColdTrial {
        final long firstBlock = cursorBlock + trialBlocks <= scratch.blocks() ? cursorBlock : warmBlocks;
        final long endBlock = firstBlock + trialBlocks;
        private final long bytesBefore;

        ColdTrial() throws IOException {
            scratch.drop(warmBlocks, scratch.blocks() - warmBlocks);
            proof.addResidency(scratch.evict(firstBlock, trialBlocks));
            bytesBefore = host.bytesReadFromStorage();
        }

        BlockSource blocks() {
            return BlockSource.range(firstBlock, endBlock);
        }

        void end(long blocksRead, long lastBlock) {
            proof.addTrial(blocksRead * Units.BLOCK_BYTES, host.bytesReadFromStorage() - bytesBefore);
            cursorBlock = (lastBlock / FOLIO_BLOCKS + 2) * FOLIO_BLOCKS;
        }
    }
}
