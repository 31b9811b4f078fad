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
 * device is busy with: it weighs the gaps in a {@link BlockSample} against a {@link DeviceModel}, which outlives the stream.
 * The order matters. A device that is not kept busy makes every request look dear, so only rounds that had enough depth
 * teach costs.
 *
 * <p>Depth, distance and the length of reads all start small and grow with what has been consumed, so what an early stop
 * wastes stays in proportion to what it used. The kernel's own read-ahead is off for scattered reads, since it cannot know
 * where a run ends. A long run goes through it, because it fills the page cache in larger, cheaper pieces; the stream
 * still keeps its own depth, as the kernel's window is often too small to keep a device busy.
 */
public final class AdaptivePolicy implements Policy, Runs.Gaps {
    private static final int FIRST_DEPTH = 2;
    /** A bitmap is usually read to its end. */
    private static final int FIRST_DEPTH_OF_KNOWN_SET = 8;

    /** Nobody waits for any one block of a stream that only fills the page cache, and it is not stopped early. */
    private static final int FIRST_DEPTH_OF_FILLING = 32;

    /** What a trial finds is taken to serve for as long again as the stream has run, and this much more. */
    private static final double LEAST_HORIZON_NANOS = 5e7;

    /** Chance alone seldom makes several reads in a row this much longer or shorter. */
    private static final double PATTERN_CHANGE = 4;

    private static final int MAX_DISTANCE_BYTES = 32 << 20;
    private static final int MAX_DISTANCE_BLOCKS = 4096;
    private static final int FIRST_READ_BYTES = 128 << 10;

    /** Asking whether a block is cached costs a tenth of copying it, so after many hits a few reads go unasked. */
    private static final int HITS_PER_UNCHECKED_READ = 32;

    private static final int MAX_UNCHECKED_READS = 15;
    private static final int BATCHES_PER_DEPTH = 8;

    private final DeviceModel device;
    private final int blockBytes;
    private final boolean onlyFillsCache;
    private final @Nullable BitmapSource knownSet;
    private final BlockSample sample;
    private final Round round = new Round();

    private final DepthControl depthControl;
    private final int maxDistanceBlocks;
    private final int firstReadBlocks;
    private final Issuing issuing;
    private final MergePlanner planner;
    private MergePlanner.Plan plan;
    private double mostGapBlocks = Double.MAX_VALUE;
    private double gapCredit;
    private long plannedAtBlocks;
    private int readsSincePlan;
    private long blocksSincePlan;
    private double measuredNanos;

    private boolean lookingAhead;

    private long blocksDelivered;
    private long blocksSinceMiss;
    private long uncheckedLeft;
    /** Among hits, filling the depth takes more distance than its reads alone would; stalls show how much. */
    private int stallDistanceBlocks = 16;

    private int missesAhead;

    private long deliveredNanos;

    public AdaptivePolicy(DeviceModel device, int blockBytes, BlockSource source, boolean onlyFillsCache) {
        this.device = device;
        this.blockBytes = blockBytes;
        this.onlyFillsCache = onlyFillsCache;
        knownSet = source instanceof BitmapSource bitmap ? bitmap : null;
        depthControl = new DepthControl(
                device,
                onlyFillsCache ? FIRST_DEPTH_OF_FILLING : knownSet == null ? FIRST_DEPTH : FIRST_DEPTH_OF_KNOWN_SET);
        maxDistanceBlocks = Math.min(MAX_DISTANCE_BLOCKS, MAX_DISTANCE_BYTES / blockBytes);
        firstReadBlocks = Math.max(1, FIRST_READ_BYTES / blockBytes);
        issuing = new Issuing(blockBytes);
        sample = new BlockSample(MergePlanner.USUAL_READ_BYTES / blockBytes);
        planner = new MergePlanner(device, sample, blockBytes);
        plan = MergePlanner.Plan.cautious(blockBytes);
    }

    /** How blocks are being merged now. */
    public Merging merging() {
        return new Merging(plan.combineBlocks(), (int) Math.ceil(plan.gapBlocks()));
    }

    @Override
    public boolean readsThrough(long gapBlocks) {
        double share = plan.gapBlocks() - (gapBlocks - 1);
        if (share <= 0 || share >= 1) {
            return share > 0;
        }
        gapCredit += share;
        boolean due = gapCredit >= 1;
        gapCredit -= due ? 1 : 0;
        return due;
    }

    @Override
    public boolean canStartOver() {
        return true;
    }

    @Override
    public void startedOver() {
        missesAhead = 0;
        stopLookingAhead();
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
            startRun(window, firstReadBlocks);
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
        long earnedBlocks =
                (onlyFillsCache || knownSet != null ? maxDistanceBlocks : firstReadBlocks) + blocksDelivered;
        long wantedBlocks = Math.max(stallDistanceBlocks, (long) depth * plan.combineBlocks());
        long distanceBlocks = Math.min(
                Math.min(wantedBlocks, maxDistanceBlocks), 4L * earnedBlocks + (long) depth * firstReadBlocks / 2);

        boolean started = true;
        while (started
                && window.readsInFlight() < depth
                && missesAhead < 2 * depth
                && window.startedBlocks() < distanceBlocks
                && !window.isThrottled()) {
            followPattern();
            started = startRun(window, (int) Math.min(plan.combineBlocks(), earnedBlocks));
        }
        if (blocksSinceMiss > maxDistanceBlocks) {
            stopLookingAhead();
        }
    }

    private void stopLookingAhead() {
        lookingAhead = false;
        plan = MergePlanner.Plan.cautious(blockBytes);
    }

    private boolean startRun(Window window, int combineBlocks) throws IOException {
        if (!Runs.gather(window, combineBlocks, this, sample)) {
            return false;
        }
        int blocks = window.pendingUntilHeld();
        if (blocks == 0) {
            window.passHeld();
            blocksSinceMiss++;
        } else if (window.reach() == IoMethod.Reach.NONE) {
            window.start(blocks, Issue.ON_ARRIVAL);
        } else {
            readsSincePlan++;
            blocksSincePlan += blocks;
            Issue issue = window.isDirect() || onlyFillsCache
                    ? Issue.AHEAD
                    : issuing.choose(window.firstPendingBlock(), blocks, plan.length() * DeviceShape.UNIT_BYTES);
            if (window.start(blocks, issue).wasCached()) {
                issuing.hit();
                blocksSinceMiss += blocks;
                uncheckedLeft = Math.min(MAX_UNCHECKED_READS, blocksSinceMiss / HITS_PER_UNCHECKED_READ);
            } else {
                missed(window);
            }
        }
        return true;
    }

    private void missed(Window window) {
        issuing.missed();
        blocksSinceMiss = 0;
        missesAhead++;
        if (!lookingAhead) {
            lookingAhead = true;
            deliveredNanos = window.nanos();
            round.restart(1);
            replan();
        }
    }

    private void learn(Window window) {
        MergePlanner.Plan before = plan;
        boolean settled = false;
        double length = round.meanBlocks() * blockBytes / DeviceShape.UNIT_BYTES;
        measuredNanos += (double) round.elapsedNanos();
        issuing.measured(round.bytesPerSecond());
        if (round.wasPacedByConsumer()) {
            // The device has time to spare, so unwanted bytes buy nothing.
            mostGapBlocks = Math.floor(plan.gapBlocks() / 2);
            replan();
        } else if (depthControl.hadEnough(round)) {
            mostGapBlocks = Double.MAX_VALUE;
            double passed = device.beliefs().isEmpty()
                    ? sample.blocksPassed() / sample.blocks() * length
                    : before.passed() / before.length() * length;
            settled = device.record(length, passed, round.nanosPerRead()) && !planner.isExploring();
            replan();
        }
        double nextLength = device.beliefs().isEmpty() ? length : plan.length();
        depthControl.setCeiling(round, nextLength / length, device.expectedNanos(nextLength, plan.passed()));

        round.setSettled(settled && !planner.isExploring());
        skipTransition(window.readsInFlight(), nextLength / length);
    }

    /** Begins the next round after the reads that show the pace of neither the old settings nor the new. */
    private void skipTransition(int inFlight, double growth) {
        boolean shorter = growth < 1 / DeviceModel.NEAR_LENGTH;
        // Nothing starts while the queue drains to a lower depth, and that pause ends with the first new read.
        boolean steady = !shorter && growth < DeviceModel.NEAR_LENGTH && 4 * inFlight <= 5 * depthControl.depth();
        round.restart(steady ? 0 : inFlight + 1, shorter);
    }

    /** Plans anew as the sample moves on, and at once if the latest reads are nothing like those that were planned. */
    private void followPattern() {
        long sinceBlocks = sample.accepted() - plannedAtBlocks;
        double growth = blocksSincePlan * blockBytes / DeviceShape.UNIT_BYTES / readsSincePlan / plan.length();
        boolean changed = readsSincePlan >= Round.MIN_READS && Math.max(growth, 1 / growth) > PATTERN_CHANGE;
        if (changed) {
            sample.forgetAllBut(Math.max(Round.MIN_READS, sinceBlocks / 2));
        }
        if (changed || sinceBlocks >= BlockSample.SIZE / 4) {
            replan();
        }
    }

    private void replan() {
        readsSincePlan = 0;
        blocksSincePlan = 0;
        if (knownSet != null) {
            knownSet.preview(sample);
        }
        plannedAtBlocks = sample.accepted();
        plan = planner.choose(mostGapBlocks, LEAST_HORIZON_NANOS + Math.min(measuredNanos, 10 * LEAST_HORIZON_NANOS));
    }
}
