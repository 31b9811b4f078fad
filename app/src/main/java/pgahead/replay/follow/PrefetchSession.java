package pgahead.replay.follow;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.pagecache.CacheLoader;
import pgahead.pagecache.CachedFile;
import pgahead.pagecache.Tally;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.stream.engine.Clock;
import pgahead.util.Units;
import pgahead.wal.WalReader;

/** Keeps ahead of one unbroken run of replay: decodes, chooses batches, loads them, and checks that they stay loaded. */
final class PrefetchSession implements AutoCloseable {
    /** Takes a fresh look at replay. */
    @FunctionalInterface
    interface PositionCheck {
        /** Returns false if loading should stop. */
        boolean look() throws IOException;
    }

    /** How much of replay's time the lead should cover. */
    private static final double LEAD_SECONDS = 4;

    /** While replay waits for the disk its speed says nothing, and merging needs many blocks to choose from. */
    private static final long LEAST_LEAD_BYTES = 32 * Units.MB;

    private static final long MOST_LEAD_BYTES = Units.GB;

    /** Decoding starts up to this far behind replay, to learn which blocks are in shared buffers and nowhere else. */
    static final long MOST_PRIMING_BYTES = 256 * Units.MB;

    /** Two ways of seeing replay may differ by a segment of the usual size. */
    private static final long SLACK_BYTES = 16 * Units.MB;

    /** Decoding gives way to loading after this much, and sooner while blocks are read at the last moment. */
    private static final long DECODE_STEP_BYTES = 32 * Units.MB;

    private static final long HURRIED_STEP_BYTES = Units.MB;

    /** Needs that replay has passed are kept for a while, since its position may have been overestimated. */
    private static final int KEPT_BEHIND = NeededBlocks.CAPACITY / 8;

    private static final long SPEED_INTERVAL_NANOS = Duration.ofMillis(100).toNanos();
    private static final long CHECK_INTERVAL_NANOS = Duration.ofMillis(15).toNanos();
    private static final long STANDSTILL_NANOS = Duration.ofSeconds(3).toNanos();
    private static final int SAMPLED_NEEDS = 32;

    /** Of a sample of served blocks, the share whose loss means that the lead is too long. */
    private static final double EVICTED_SHARE = 0.25;

    private static final int FEW_NEEDS = 512;
    private static final int HANDFUL_BLOCKS = 16;

    private final KeyedFiles files;
    private final Counts counts;
    private final Recheck recheck;
    private final Clock clock;
    private final CacheLoader loader;
    private final WalLookahead lookahead;
    private final ReplayPositionEstimator estimator;
    private final Window window;
    private final LogPrefetch logPrefetch;
    private ReplayPosition position;
    private long newestLsn;
    private double bytesPerSecond;
    private double needsPerSecond;
    private long speedIndex;
    private long speedLsn;
    private long speedNanos;
    private long checkedNanos;
    private long checkedIndex;
    private long failedAtCheck;
    private double roundTripNanos = Double.NaN;

    PrefetchSession(
            ClusterFiles cluster,
            CacheLoader loader,
            LogPrefetch logPrefetch,
            WalLookahead lookahead,
            Counts counts,
            ReplayPosition first,
            long callsAtStart,
            Clock clock) {
        this.clock = clock;
        this.loader = loader;
        this.logPrefetch = logPrefetch;
        this.lookahead = lookahead;
        this.counts = counts;
        speedNanos = clock.nanos();
        checkedNanos = speedNanos;
        position = first;
        speedLsn = first.lsn();
        files = new KeyedFiles(cluster, lookahead.relations);
        estimator = new ReplayPositionEstimator(lookahead, cluster.blocksPerFile(), first.lsn(), callsAtStart);
        window = new Window(lookahead.needs, counts);
        recheck = new Recheck(lookahead.needs, counts);
    }

    /** Whether this is still the same run of replay, and within reach. */
    boolean canFollow(ReplayPosition next) {
        // SQL may give a position just before the segment that the server's own look-ahead has open, and the reverse.
        boolean wentBack = next.untilLsn() + (next.state() == position.state() ? 0 : SLACK_BYTES) < position.lsn();
        boolean restarted = position.run() != 0 && next.run() != position.run();
        return !wentBack
                && !restarted
                && !lookahead.isSpoilt()
                && next.lsn() - lookahead.decodedLsn()
                        < SLACK_BYTES + (lookahead.isAtEnd() ? 0 : 2 * MOST_PRIMING_BYTES);
    }

    /** Whether the history that is being decoded has this timeline in the segment of this position. */
    boolean isOn(ReplayWatcher.OnTimeline place) {
        WalReader reader = lookahead.reader();
        long segmentLsn = place.lsn() & -reader.segmentBytes();
        return place.id() == reader.timelineAt(segmentLsn - 1)
                || place.id() == reader.timelineAt(place.lsn())
                || place.id() == reader.timelineAt(segmentLsn + reader.segmentBytes() - 1);
    }

    void observe(ReplayPosition next) {
        position = next;
        estimator.update(next);
        window.replayReached(estimator.index(), estimator.isPinpointed());
        lookahead.buffers.replayReached(estimator.lsn());
        long now = clock.nanos();
        if (now - speedNanos >= SPEED_INTERVAL_NANOS) {
            bytesPerSecond = (bytesPerSecond + Math.max(0, estimator.lsn() - speedLsn) * 1e9 / (now - speedNanos)) / 2;
            needsPerSecond = Math.max(needsPerSecond / 2, (estimator.index() - speedIndex) * 1e9 / (now - speedNanos));
            speedIndex = estimator.index();
            speedLsn = estimator.lsn();
            speedNanos = now;
        }
    }

    /** One turn's work. Returns whether there is more to do at once. */
    boolean advance(long budgetBytes, PositionCheck positionCheck) throws IOException {
        long leadBytes = Math.clamp((long) (LEAD_SECONDS * bytesPerSecond), LEAST_LEAD_BYTES, MOST_LEAD_BYTES);
        long stepLsn = lookahead.decodedLsn() + (isTight() ? HURRIED_STEP_BYTES : DECODE_STEP_BYTES);
        // The WAL that is read ahead takes page cache too.
        long horizonLsn = Math.max(estimator.lsn() + Math.min(leadBytes, budgetBytes), position.untilLsn());
        logPrefetch.load(lookahead.reader(), lookahead.decodedLsn(), Math.min(stepLsn, horizonLsn), newestLsn);
        lookahead.extend(Math.min(stepLsn, horizonLsn), Math.max(0, window.replayed() - KEPT_BEHIND));
        observe(position);
        checkLead();
        Optional<long[]> imminent = recheck.next(window.replayed(), needsPerSecond, lookahead.buffers.surelyWritten());
        if (imminent.isPresent()) {
            loader.allowGaps(false);
            loader.load(files.blocksOf(imminent.get()), (_, _) -> true);
        }
        Optional<Window.Batch> batch = window.next(budgetBytes / Units.BLOCK_BYTES);
        if (batch.isPresent()) {
            load(batch.get(), positionCheck);
        }
        return imminent.isPresent() || batch.isPresent() || lookahead.decodedLsn() >= stepLsn;
    }

    /** Whether replay has little more to do than what has just arrived. */
    boolean isCaughtUp() {
        return lookahead.isAtEnd() && lookahead.needs.end() - window.replayed() < FEW_NEEDS;
    }

    /** Whether blocks are read so shortly before replay needs them that it must be watched closely. */
    boolean isTight() {
        return window.isTight() || recheck.isActive();
    }

    /** How long it has taken lately to read a handful of blocks; NaN until some have been. */
    double roundTripNanos() {
        return roundTripNanos;
    }

    /** Looks for the end of the WAL, which lists directories unless decoding has got there. */
    void findNewest() throws IOException {
        newestLsn = lookahead.isAtEnd() ? 0 : lookahead.reader().newestPageLsn().orElse(0);
    }

    long newestLsn() {
        return Math.max(newestLsn, lookahead.decodedLsn());
    }

    long replayLsn() {
        return estimator.lsn();
    }

    /** Up to where everything has been served. */
    long servedLsn() {
        return window.served() < lookahead.needs.end() ? lookahead.needs.lsn(window.served()) : lookahead.decodedLsn();
    }

    long decodedLsn() {
        return lookahead.decodedLsn();
    }

    Window window() {
        return window;
    }

    @Override
    public void close() throws IOException {

        lookahead.close();
    }

    /** Samples the blocks that replay needs next. */
    private void checkLead() throws IOException {
        long now = clock.nanos();
        if (now - checkedNanos < CHECK_INTERVAL_NANOS || window.replayed() == checkedIndex) {
            return;
        }
        boolean standstill = now - checkedNanos > STANDSTILL_NANOS;
        checkedNanos = now;
        checkedIndex = window.replayed();
        long from = Math.max(lookahead.needs.oldest(), Math.max(window.replayed(), recheck.checked()));
        long to = Math.min(window.served(), from + SAMPLED_NEEDS);
        long[] served = lookahead.needs.unsuppliedKeys(from, to);
        long[] written = lookahead.needs.keys(from, to, 0, lookahead.buffers.surelyWritten());
        int lostOfServed = files.countLacking(served);
        // A block that cannot be read stays uncached too.
        if (loader.tally().failedBlocks() == failedAtCheck) {
            recheck.sampled(served.length + written.length, lostOfServed + files.countLacking(written));
            if (lostOfServed > Math.max(2, EVICTED_SHARE * served.length)) {
                if (standstill) {
                    window.serveAgain();
                } else {
                    window.evicted(0);
                }
            }
        }
        failedAtCheck = loader.tally().failedBlocks();
    }

    private void load(Window.Batch batch, PositionCheck positionCheck) throws IOException {
        Tally tally = loader.tally();
        long loadedBefore = tally.loadedBlocks();
        long cachedBefore = tally.cachedBlocks();
        long bytesBefore = tally.bytesRead();
        long startNanos = clock.nanos();
        Watch watch = new Watch(batch, positionCheck);
        // The blocks in a gap may be ones that an image is about to supply.
        loader.allowGaps(!lookahead.hasImagesFrom(estimator.lsn()));
        loader.load(files.blocksOf(batch.keys()), watch);
        counts.alreadyCached += tally.cachedBlocks() - cachedBefore;
        long loaded = tally.loadedBlocks() - loadedBefore;
        long read = (tally.bytesRead() - bytesBefore) / Units.BLOCK_BYTES;
        if (watch.sawEviction) {
            window.evicted(read);
        } else {
            window.finished(batch, read - loaded);
        }
        if (loaded > 0
                && loaded <= HANDFUL_BLOCKS) { // The least of the recent ones, since this thread is often kept from
            // running.
            double nanos = (double) (clock.nanos() - startNanos);
            roundTripNanos = nanos > 1.05 * roundTripNanos ? 1.05 * roundTripNanos : nanos;
        }
        checkedNanos = Math.max(checkedNanos, clock.nanos() - CHECK_INTERVAL_NANOS);
    }

    /** Gives up a long batch that replay has overtaken, or whose first blocks have already been evicted. */
    private final class Watch implements CacheLoader.Listener {
        private final Window.Batch batch;
        private final PositionCheck positionCheck;
        private final long failedBefore = loader.tally().failedBlocks();
        private long lookedNanos = clock.nanos();
        private @Nullable RelationFile firstFile;
        private int firstBlock;
        private boolean sawEviction;

        Watch(Window.Batch batch, PositionCheck positionCheck) {
            this.batch = batch;
            this.positionCheck = positionCheck;
        }

        @Override
        public boolean reached(RelationFile file, int block) throws IOException {
            if (firstFile == null && block >= 0) {
                firstFile = file;
                firstBlock = block;
            }
            if (clock.nanos() - lookedNanos < CHECK_INTERVAL_NANOS) {
                return true;
            }
            lookedNanos = clock.nanos();
            sawEviction = firstFile != null
                    && loader.tally().failedBlocks() == failedBefore
                    && CachedFile.lacks(files.cluster().pathOf(firstFile), firstBlock);
            return !sawEviction && positionCheck.look() && window.served() < batch.to();
        }
    }
}
