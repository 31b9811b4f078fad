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
 * times long stretches, and leaves it to {@link DevicePeaks} what each gap would cost.
 */
public final class BulkPolicy implements Policy {
    private static final int DEPTH = 48;
    private static final int READ_BYTES = 512 << 10;

    /** Enough to keep a fast device busy while this thread is away, and no more, for the sake of a slow one's other users. */
    private static final int DISTANCE_BYTES = 24 << 20;

    private static final long STRETCH_NANOS = 15_000_000;
    private static final int LEAST_READS_IN_STRETCH = 24;

    /** Unwanted blocks take memory, so a wider gap has to pay clearly. */
    private static final double CLEARLY_FASTER = 0.97;

    private final DevicePeaks peaks;
    private final int blockBytes;
    private final BlockSample sample = new BlockSample();
    private Merging merging;
    private int readsToSkip = 1;
    private long stretchStartNanos;
    private long firstStartedNanos;
    private int reads;
    private long blocks;

    public BulkPolicy(DevicePeaks peaks, int blockBytes, BlockSource source) {
        this.peaks = peaks;
        this.blockBytes = blockBytes;
        if (source instanceof BitmapSource known) {
            known.preview(sample);
        }
        merging = bestMerging();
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
        long nanos = read.finishedNanos() - stretchStartNanos;
        if (nanos >= STRETCH_NANOS && reads >= LEAST_READS_IN_STRETCH) {
            // After a pause, finished reads are collected faster than the device works, but were not started so.
            peaks.record(reads, blocks, Math.max(nanos, read.startedNanos() - firstStartedNanos));
            Merging next = bestMerging();
            readsToSkip = next.equals(merging) ? 1 : DEPTH;
            merging = next;
            reads = 0;
            blocks = 0;
        }
    }

    private Merging bestMerging() {
        Merging best = new Merging(Math.max(1, READ_BYTES / blockBytes), 0);
        double bestNanos = Double.MAX_VALUE;
        for (int gap : MergePlanner.GAPS_IN_8_KB) {
            Merging candidate = new Merging(best.combineBlocks(), gap * 8192 / blockBytes);
            sample.merge(candidate);
            double nanos = peaks.hopedNanos(sample.reads(), sample.blocksRead());
            if (nanos < CLEARLY_FASTER * bestNanos) {
                best = candidate;
                bestNanos = nanos;
            }
        }
        return best;
    }

    private void refill(Window window) throws IOException {
        while (window.readsInFlight() < DEPTH
                && (long) window.startedBlocks() * blockBytes < DISTANCE_BYTES
                && !window.isThrottled()
                && Runs.gather(window, merging.combineBlocks(), merging.gapBlocks(), sample)) {
            int count = window.pendingUntilHeld();
            if (count == 0) {
                window.passHeld();
            } else {
                window.start(count, Issue.AHEAD);
            }
        }
    }
}
