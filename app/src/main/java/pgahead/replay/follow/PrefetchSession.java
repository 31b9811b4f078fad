package pgahead.replay.follow;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.pagecache.CacheLoader;
import pgahead.pagecache.CachedFile;
import pgahead.pagecache.FileBlocks;
import pgahead.pagecache.Tally;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.datadir.RelationKeys;
import pgahead.stream.engine.Clock;
import pgahead.util.Units;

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

    /** Further behind than this, it is quicker to start again from replay's position. */
    private static final long MOST_BEHIND_BYTES = 16 * Units.MB;

    /** Decoding gives way to loading after this much. */
    private static final long DECODE_STEP_BYTES = 32 * Units.MB;

    /** Needs that replay has passed are kept for a while, since its position may have been overestimated. */
    private static final int KEPT_BEHIND = NeededBlocks.CAPACITY / 8;

    private static final long SPEED_INTERVAL_NANOS = Duration.ofMillis(250).toNanos();
    private static final long CHECK_INTERVAL_NANOS = Duration.ofMillis(15).toNanos();
    private static final long STANDSTILL_NANOS = Duration.ofSeconds(3).toNanos();
    private static final int SAMPLED_NEEDS = 3;
    private static final int FEW_NEEDS = 512;

    private final ClusterFiles cluster;
    private final Clock clock;
    private final CacheLoader loader;
    private final WalLookahead lookahead;
    private final ReplayPositionEstimator estimator;
    private final Window window;
    private final LogPrefetch logPrefetch;
    private ReplayPosition position;
    private long newestLsn;
    private double bytesPerSecond;
    private long speedLsn;
    private long speedNanos;
    private long checkedNanos;
    private long checkedIndex;

    PrefetchSession(
            ClusterFiles cluster,
            CacheLoader loader,
            WalLookahead lookahead,
            Window window,
            ReplayPosition first,
            long callsAtStart,
            Clock clock)
            throws IOException {
        this.clock = clock;
        speedNanos = clock.nanos();
        checkedNanos = speedNanos;
        logPrefetch = new LogPrefetch(cluster.dataDirectory().resolve("pg_wal"));
        this.cluster = cluster;
        this.loader = loader;
        this.lookahead = lookahead;
        position = first;
        speedLsn = first.lsn();
        estimator = new ReplayPositionEstimator(lookahead, cluster.blocksPerFile(), callsAtStart);
        this.window = window;
        findNewest();
    }

    /** Whether this is still the same run of replay, and within reach. */
    boolean canFollow(ReplayPosition next) {
        // SQL may give a position just before the segment that the server's own look-ahead has open, and the reverse.
        boolean wentBack =
                next.untilLsn() + (next.state() == position.state() ? 0 : MOST_BEHIND_BYTES) < position.lsn();
        boolean restarted = position.run() != 0 && next.run() != position.run();
        return !wentBack
                && !restarted
                && !lookahead.isSpoilt()
                && next.lsn() - lookahead.decodedLsn() < MOST_BEHIND_BYTES;
    }

    void observe(ReplayPosition next) {
        position = next;
        estimator.update(next);
        window.replayReached(estimator.index(), estimator.isPinpointed());
        long now = clock.nanos();
        if (now - speedNanos >= SPEED_INTERVAL_NANOS) {
            bytesPerSecond = (bytesPerSecond + Math.max(0, estimator.lsn() - speedLsn) * 1e9 / (now - speedNanos)) / 2;
            speedLsn = estimator.lsn();
            speedNanos = now;
        }
    }

    /** One turn's work. Returns whether there is more to do at once. */
    boolean advance(long budgetBytes, PositionCheck positionCheck) throws IOException {
        long leadBytes = Math.clamp((long) (LEAD_SECONDS * bytesPerSecond), LEAST_LEAD_BYTES, MOST_LEAD_BYTES);
        long stepLsn = lookahead.decodedLsn() + DECODE_STEP_BYTES;
        // The WAL that is read ahead takes page cache too.
        long horizonLsn = Math.max(estimator.lsn() + Math.min(leadBytes, budgetBytes), position.untilLsn());
        logPrefetch.load(lookahead.reader(), lookahead.decodedLsn(), Math.min(stepLsn, horizonLsn), newestLsn);
        lookahead.extend(Math.min(stepLsn, horizonLsn), Math.max(0, window.replayed() - KEPT_BEHIND));
        observe(position);
        checkLead();
        Optional<Window.Batch> batch = window.next(budgetBytes / Units.BLOCK_BYTES);
        if (batch.isPresent()) {
            load(batch.get(), positionCheck);
        }
        return batch.isPresent() || lookahead.decodedLsn() >= stepLsn;
    }

    /** Whether replay has little more to do than what has just arrived. */
    boolean isCaughtUp() {
        return lookahead.isAtEnd() && lookahead.needs.end() - window.replayed() < FEW_NEEDS;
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
        logPrefetch.close();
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
        long spacing = Math.min(window.lead(), 4096) / (SAMPLED_NEEDS + 1);
        int lacking = 0;
        for (int sample = 1; sample <= SAMPLED_NEEDS && spacing > 0; sample++) {
            long key = lookahead.needs.key(window.replayed() + sample * spacing);
            lacking += CachedFile.lacks(
                            cluster.pathOf(lookahead.relations.fileOf(key, cluster.blocksPerFile())), blockInFile(key))
                    ? 1
                    : 0;
        }
        if (2 * lacking > SAMPLED_NEEDS) {
            window.evicted(standstill);
        }
    }

    private void load(Window.Batch batch, PositionCheck positionCheck) throws IOException {
        Tally tally = loader.tally();
        long unwantedBefore = tally.bytesRead() / Units.BLOCK_BYTES - tally.loadedBlocks();
        Watch watch = new Watch(batch, positionCheck);
        loader.load(byFile(batch.keys()), watch);
        if (watch.sawEviction) {
            window.evicted(false);
        } else {
            window.finished(batch, tally.bytesRead() / Units.BLOCK_BYTES - tally.loadedBlocks() - unwantedBefore);
        }
        checkedNanos = Math.max(checkedNanos, clock.nanos() - CHECK_INTERVAL_NANOS);
    }

    private List<FileBlocks> byFile(long[] keys) {
        List<FileBlocks> files = new ArrayList<>();
        long fileStartKey = -1;
        for (long key : keys) {
            int block = blockInFile(key);
            if (key - block != fileStartKey) {
                fileStartKey = key - block;
                files.add(new FileBlocks(lookahead.relations.fileOf(key, cluster.blocksPerFile()), new BitSet()));
            }
            files.getLast().blocks().set(block);
        }
        return files;
    }

    private int blockInFile(long key) {
        return (int) (RelationKeys.blockOf(key) % cluster.blocksPerFile());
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
                    && CachedFile.lacks(cluster.pathOf(firstFile), firstBlock);
            return !sawEviction && positionCheck.look() && window.served() < batch.to();
        }
    }
}
