package pgahead.stream.policy;

import java.io.IOException;
import pgahead.stream.BlockSource;
import pgahead.stream.engine.Issue;
import pgahead.stream.engine.Policy;
import pgahead.stream.engine.Read;
import pgahead.stream.engine.Window;

/**
 * Fills the page cache as fast as the device can. Nobody waits for any one block, so the depth is simply ample, and all
 * that is left to find is which gaps to read through.
 *
 * <p>Advice hides when a read ends, so {@link AdaptivePolicy}'s short rounds and latencies would mislead here. Instead this
 * takes the pace over long stretches, and keeps the most requests and the most bytes a second that any has shown. Noise only
 * slows a stretch, so it does not lower these peaks. The best gap is the one at which both peaks bind alike. Some stretches
 * run a step to either side of it, which raises whichever peak is still too low.
 */
public final class BulkPolicy implements Policy {
    /** What a reader's streams have seen of its device. */
    public static final class Peaks {
        /** In case the device slows down. */
        private static final double FADING_PER_STRETCH = 0.998;

        private double readsPerNano;
        private double blocksPerNano;
        private int stretches;

        private synchronized int record(double reads, double blocks, long nanos) {
            readsPerNano = Math.max(FADING_PER_STRETCH * readsPerNano, reads / nanos);
            blocksPerNano = Math.max(FADING_PER_STRETCH * blocksPerNano, blocks / nanos);
            return ++stretches;
        }

        private synchronized double nanos(int reads, int blocks) {
            return stretches == 0 ? 1 : Math.max(reads / readsPerNano, blocks / blocksPerNano);
        }
    }

    private static final int DEPTH = 48;
    private static final int READ_BYTES = 512 << 10;

    /** Enough to keep a fast device busy while this thread is away, and no more, for the sake of a slow one's other users. */
    private static final int DISTANCE_BYTES = 24 << 20;

    private static final long STRETCH_NANOS = 15_000_000;

    /** At first every stretch explores; later two in this many. */
    private static final int EXPLORING_STRETCHES = 10;

    /** Unwanted blocks take memory, so a wider gap has to pay clearly. */
    private static final double CLEARLY_FASTER = 0.97;

    private final Peaks peaks;
    private final int blockBytes;
    private final int combineBlocks;
    private final BlockSample sample = new BlockSample();
    private Merging merging;
    private int step;
    private int lastDirection;
    private int readsToSkip = 1;
    private long stretchStartNanos;
    private long firstStartedNanos;
    private int reads;
    private long blocks;

    public BulkPolicy(Peaks peaks, int blockBytes, BlockSource source) {
        this.peaks = peaks;
        this.blockBytes = blockBytes;
        combineBlocks = Math.max(1, READ_BYTES / blockBytes);
        if (source instanceof BitmapSource known) {
            known.preview(sample);
        }
        step = bestStep();
        merging = mergingAt(step);
    }

    @Override
    public int maxDepth() {
        return DEPTH;
    }

    @Override
    public void begin(Window window) throws IOException {
        refill(window);
    }

    @Override
    public void blockDelivered(Window window) throws IOException {
        refill(window);
    }

    @Override
    public void depthFreed(Window window) throws IOException {
        refill(window);
    }

    @Override
    public void readEnded(Read read) {
        if (readsToSkip > 0) {
            readsToSkip--;
            stretchStartNanos = read.finishedNanos();
            firstStartedNanos = read.startedNanos();
            return;
        }
        reads++;
        blocks += read.blocks();
        // After a pause, finished reads are collected faster than the device works; but they were not started that
        // fast.
        long nanos = Math.max(read.finishedNanos() - stretchStartNanos, read.startedNanos() - firstStartedNanos);
        if (nanos >= STRETCH_NANOS && reads >= DEPTH) {
            nextStretch(peaks.record(reads, (double) blocks, nanos));
        }
    }

    private void nextStretch(int stretches) {
        int best = bestStep();
        int turn = stretches % EXPLORING_STRETCHES;
        boolean explores = stretches < EXPLORING_STRETCHES || turn < 2;
        // A step that has just proved the best is followed by another the same way.
        int direction =
                best == step && lastDirection != 0 ? lastDirection : best == step ? 1 : Integer.signum(best - step);
        lastDirection = explores || (best == step && lastDirection != 0) ? direction : 0;
        int next = Math.clamp(best + lastDirection, 0, MergePlanner.GAPS_IN_8_KB.size() - 1);
        readsToSkip = next == step ? 1 : DEPTH;
        step = next;
        merging = mergingAt(step);
        reads = 0;
        blocks = 0;
    }

    private int bestStep() {
        int best = 0;
        double bestNanos = Double.MAX_VALUE;
        for (int candidate = 0; candidate < MergePlanner.GAPS_IN_8_KB.size(); candidate++) {
            sample.merge(mergingAt(candidate));
            double nanos = peaks.nanos(sample.reads(), sample.blocksRead());
            if (nanos < CLEARLY_FASTER * bestNanos) {
                best = candidate;
                bestNanos = nanos;
            }
        }
        return best;
    }

    private Merging mergingAt(int index) {
        return new Merging(combineBlocks, MergePlanner.GAPS_IN_8_KB.get(index) * 8192 / blockBytes);
    }

    private void refill(Window window) throws IOException {
        while (window.readsInFlight() < DEPTH
                && (long) window.startedBlocks() * blockBytes < DISTANCE_BYTES
                && !window.isThrottled()
                && Runs.gather(window, combineBlocks, merging.gapBlocks(), sample)) {
            int count = window.pendingUntilHeld();
            if (count == 0) {
                window.passHeld();
            } else {
                window.start(count, Issue.AHEAD);
            }
        }
    }
}
