package pgahead.stream.policy;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import pgahead.stream.BlockSource;
import pgahead.stream.engine.IoMethod;
import pgahead.stream.engine.Issue;
import pgahead.stream.engine.Policy;
import pgahead.stream.engine.Read;
import pgahead.stream.engine.Window;

/**
 * Reads ahead without being tuned. A stream is in one of two regimes:
 *
 * <pre>
 *            a read misses the page cache
 *   cached ──────────────────────────────→ looking ahead
 *          ←──────────────────────────────
 *            a full distance of blocks without a miss
 * </pre>
 *
 * <p><b>Cached.</b> Each run is copied when the consumer asks for it, into a buffer that is still in the processor's
 * cache. Looking ahead could only add cost. Going back to this regime takes long on purpose: where hits and misses
 * alternate, the misses can overlap only if the stream keeps looking past the hits.
 *
 * <p><b>Looking ahead.</b> The stream measures itself in {@link Round}s, and two controllers act on each. {@link
 * DepthControl} keeps the device busy with no more queueing than that takes. {@link MergePlanner} then changes what the
 * device is busy with: it weighs the gaps in a {@link BlockSample} against {@link DeviceCosts}, which outlive the stream.
 * The order matters. A device that is not kept busy makes every request look dear, so only rounds that had enough depth
 * teach costs.
 *
 * <p>Depth, distance and the length of reads all start small and grow with what has been consumed, so what an early stop
 * wastes stays in proportion to what it used. The kernel's own read-ahead is off for scattered reads, since it cannot know
 * where a run ends. A long run goes through it, because it fills the page cache in larger, cheaper pieces; the stream
 * still keeps its own depth, as the kernel's window is often too small to keep a device busy.
 */
public final class AdaptivePolicy implements Policy {
    private static final int FIRST_DEPTH = 2;
    /** A bitmap is usually read to its end. */
    private static final int FIRST_DEPTH_OF_KNOWN_SET = 8;

    private static final int MAX_DISTANCE_BYTES = 32 << 20;
    private static final int MAX_DISTANCE_BLOCKS = 4096;
    private static final int FIRST_READ_BYTES = 128 << 10;
    private static final int LONG_RUN_BYTES = 2 << 20;
    /** While most miss, only every so many reads are tried in the page cache, to notice when that changes. */
    private static final int READS_PER_CACHE_TRY = 16;

    /** A try that misses breaks up a batch, so every read is tried only while a third or more of the tries hit. */
    private static final int TRIES_PER_HIT = 2;

    private static final int MAX_TRIES = 64;
    /** Asking whether a block is cached costs a tenth of copying it, so after many hits a few reads go unasked. */
    private static final int HITS_PER_UNCHECKED_READ = 32;

    private static final int MAX_UNCHECKED_READS = 15;
    private static final int BATCHES_PER_DEPTH = 8;

    private final DeviceCosts costs;
    private final @Nullable BitmapSource knownSet;
    private final BlockSample sample = new BlockSample();
    private final Round round = new Round();
    private final GapTrial gapTrial = new GapTrial();
    private final DepthControl depthControl;
    private final int maxDistanceBlocks;
    private final int firstReadBlocks;
    private final int longRunBlocks;
    private @Nullable MergePlanner planner;
    private Merging merging;

    private boolean lookingAhead;

    private long blocksDelivered;
    private long blocksSinceMiss;
    private long uncheckedLeft;
    /** Among hits, filling the depth takes more distance than its reads alone would; stalls show how much. */
    private int stallDistanceBlocks = 16;

    private int missesAhead;
    private int triesLeft = 1;
    private long readsStarted;
    private long runEndBlock;
    private long runBlocks;
    private long deliveredNanos;

    public AdaptivePolicy(DeviceCosts costs, BlockSource source) {
        this.costs = costs;
        knownSet = source instanceof BitmapSource bitmap ? bitmap : null;
        depthControl = new DepthControl(costs, knownSet == null ? FIRST_DEPTH : FIRST_DEPTH_OF_KNOWN_SET);
        maxDistanceBlocks = Math.min(MAX_DISTANCE_BLOCKS, MAX_DISTANCE_BYTES / costs.blockBytes());
        firstReadBlocks = Math.max(1, FIRST_READ_BYTES / costs.blockBytes());
        longRunBlocks = LONG_RUN_BYTES / costs.blockBytes();
        merging = new Merging(firstReadBlocks, 0);
    }

    /** How blocks are being merged now. */
    public Merging merging() {
        return merging;
    }

    @Override
    public int maxDepth() {
        return DepthControl.MAX_DEPTH;
    }

    @Override
    public boolean isIdle() {
        return !lookingAhead;
    }

    @Override
    public boolean expectsCached() {
        if (uncheckedLeft == 0) {
            return false;
        }
        uncheckedLeft--;
        return true;
    }

    @Override
    public void blockWanted(Window window) {
        if (lookingAhead) {
            round.countConsumer(window.nanos() - deliveredNanos);
        }
    }

    @Override
    public void begin(Window window) throws IOException {
        if (!lookingAhead) {
            startRun(window, firstReadBlocks, 0);
        }
        if (lookingAhead) {
            refill(window);
        }
    }

    @Override
    public void blockDelivered(Window window) throws IOException {
        blocksDelivered++;
        if (lookingAhead) {
            refill(window);
            window.submit();
            deliveredNanos = window.nanos();
        }
    }

    @Override
    public void depthFreed(Window window) throws IOException {
        refill(window);
    }

    @Override
    public void readEnded(Read read) {
        round.countRead(read);
    }

    @Override
    public void readReached(Read read, boolean stalled) {
        if (!read.wasCached()) {
            missesAhead--;
            depthControl.readReached(read, stalled);
            if (stalled) {
                round.countStall();
                stallDistanceBlocks = Math.min(2 * stallDistanceBlocks, maxDistanceBlocks);
            }
        }
    }

    private void refill(Window window) throws IOException {
        if (round.isComplete(depthControl.depth())) {
            learn(window);
        }
        int depth = depthControl.depth();
        // Waiting for room for a batch saves system calls and interrupts. The ceiling leaves slack for it.
        int batch = window.reach() == IoMethod.Reach.BUFFERS ? Math.max(1, depth / BATCHES_PER_DEPTH) : 1;
        if (window.startedBlocks() > 0 && (window.readsInFlight() > depth - batch || missesAhead > 2 * depth - batch)) {
            return;
        }
        long earnedBlocks = firstReadBlocks + blocksDelivered;
        long wantedBlocks = Math.max(stallDistanceBlocks, (long) depth * merging.combineBlocks());
        long distanceBlocks = Math.min(
                Math.min(wantedBlocks, maxDistanceBlocks), 4L * earnedBlocks + (long) depth * firstReadBlocks / 2);
        int combineBlocks = (int) Math.min(merging.combineBlocks(), earnedBlocks);
        boolean started = true;
        while (started
                && window.readsInFlight() < depth
                && missesAhead < 2 * depth
                && window.startedBlocks() < distanceBlocks
                && !window.isThrottled()) {
            started = startRun(window, combineBlocks, merging.gapBlocks());
        }
        if (blocksSinceMiss > maxDistanceBlocks) {
            lookingAhead = false;
        }
    }

    private boolean startRun(Window window, int combineBlocks, int gapBlocks) throws IOException {
        if (!Runs.gather(window, combineBlocks, gapBlocks, sample)) {
            return false;
        }
        int blocks = window.pendingUntilHeld();
        if (blocks == 0) {
            window.passHeld();
            blocksSinceMiss++;
        } else if (window.reach() == IoMethod.Reach.NONE) {
            window.start(blocks, Issue.ON_ARRIVAL);
        } else {
            if (window.start(blocks, issueFor(window, blocks)).wasCached()) {
                triesLeft = Math.min(MAX_TRIES, triesLeft + TRIES_PER_HIT);
                blocksSinceMiss += blocks;
                uncheckedLeft = Math.min(MAX_UNCHECKED_READS, blocksSinceMiss / HITS_PER_UNCHECKED_READ);
            } else {
                missed(window);
            }
        }
        return true;
    }

    private Issue issueFor(Window window, int blocks) {
        long firstBlock = window.firstPendingBlock();
        runBlocks = (firstBlock == runEndBlock ? runBlocks : 0) + blocks;
        runEndBlock = firstBlock + blocks;
        if (window.isDirect()) {
            return Issue.AHEAD;
        }
        if (runBlocks > longRunBlocks) {
            return Issue.AHEAD_WITH_KERNEL;
        }
        return triesLeft > 0 || ++readsStarted % READS_PER_CACHE_TRY == 0 ? Issue.AHEAD_UNLESS_CACHED : Issue.AHEAD;
    }

    private void missed(Window window) {
        triesLeft = Math.max(0, triesLeft - 1);
        blocksSinceMiss = 0;
        missesAhead++;
        if (!lookingAhead) {
            lookingAhead = true;
            deliveredNanos = window.nanos();
            round.restart(1);
            merging = planner().cautious();
            plan();
        }
    }

    private void learn(Window window) {
        Merging before = merging;
        boolean hadEnoughDepth = depthControl.hadEnough(round);
        if (round.wasPacedByConsumer()) {
            // The device has time to spare, so unwanted bytes buy nothing.
            merging = new Merging(merging.combineBlocks(), merging.gapBlocks() / 2);
        } else if (hadEnoughDepth) {
            costs.record(round.meanBlocks(), round.nanosPerRead(), round.reads());
            if (depthControl.seeks()) {
                gapTrial.observe(round, sample, merging, planner().gapless());
            }
            plan();
        }
        depthControl.setCeiling(round, costs.model(), sample.meanBlocksPerRead(merging));
        round.restart(readsInTransition(window.readsInFlight(), before));
    }

    /** How many of the next reads to end will show the pace of neither the old settings nor the new. */
    private int readsInTransition(int inFlight, Merging before) {
        int depth = depthControl.depth();
        if (merging.gapBlocks() < before.gapBlocks() || merging.combineBlocks() < before.combineBlocks()) {
            // The first queue of shorter reads is still started at the pace of the longer ones.
            return inFlight + depth;
        }
        // Nothing starts while the queue drains to a lower depth, and that pause ends with the first new read.
        return merging.equals(before) && 4 * inFlight <= 5 * depth ? 0 : inFlight + 1;
    }

    private void plan() {
        if (knownSet != null) {
            knownSet.preview(sample);
        }
        if (depthControl.seeks() && gapTrial.isRunning()) {
            merging = planner().gapless();
        } else if (depthControl.seeks() && gapTrial.isConfirming()) {
            merging = planner().cautious();
        } else if (depthControl.seeks() && gapTrial.skippingIsFutile()) {
            merging = planner().widest();
        } else {
            costs.model().ifPresent(model -> merging = planner().choose(sample, merging, model));
        }
    }

    /** Made on the first miss, so that a stream that meets none does not pay for it. */
    private MergePlanner planner() {
        if (planner == null) {
            planner = new MergePlanner(costs.blockBytes());
        }
        return planner;
    }
}
