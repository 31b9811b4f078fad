package pgahead.replay.follow;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import pgahead.pagecache.CachedFile;
import pgahead.pagecache.FileBlocks;
import pgahead.pagecache.Tally;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationKeys;
import pgahead.prefetch.Batch;
import pgahead.prefetch.Forecast;
import pgahead.prefetch.budget.DiskBudget;
import pgahead.prefetch.budget.Priority;
import pgahead.stream.engine.Clock;
import pgahead.util.Units;
import pgahead.wal.WalReader;

/** Keeps ahead of one unbroken run of replay: decodes, chooses the next blocks, and checks that those that were loaded stay so. */
final class PrefetchSession implements AutoCloseable {
    /** A stretch of the window that is being loaded, with the tally as it was before, and its first block that was not cached. */
    private record Loading(
            Window.Stretch stretch,
            Batch batch,
            Optional<FileBlocks> first,
            long loadedBlocks,
            long bytesRead,
            long failedBlocks,
            long nanos) {}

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

    private final ClusterFiles cluster;
    private final Counts counts;
    private final Recheck recheck;
    private final Clock clock;
    private final Tally tally;
    private final WalLookahead lookahead;
    private final ReplayPositionEstimator estimator;
    private final Window window;
    private final LogPrefetch logPrefetch;
    private final DiskBudget logDisk;
    private Optional<Batch> imminent = Optional.empty();
    private Optional<Loading> loading = Optional.empty();
    private ReplayPosition position;
    private long newestLsn;
    private boolean hasAdvanced;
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
            Tally tally,
            DiskBudget logDisk,
            WalLookahead lookahead,
            Counts counts,
            ReplayPosition first,
            long callsAtStart,
            Clock clock) {
        this.clock = clock;
        this.cluster = cluster;
        this.tally = tally;
        this.logDisk = logDisk;
        logPrefetch = new LogPrefetch(cluster.dataDirectory().resolve("pg_wal"), logDisk.isCapped());
        this.lookahead = lookahead;
        this.counts = counts;
        speedNanos = clock.nanos();
        checkedNanos = speedNanos;
        position = first;
        speedLsn = first.lsn();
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
    boolean advance(long budgetBytes) throws IOException {
        long leadBytes = Math.clamp((long) (LEAD_SECONDS * bytesPerSecond), LEAST_LEAD_BYTES, MOST_LEAD_BYTES);
        long stepLsn = lookahead.decodedLsn()
                + Math.min(logDisk.mostDirectBytes(), isTight() ? HURRIED_STEP_BYTES : DECODE_STEP_BYTES);
        if (!hasAdvanced) {
            hasAdvanced = true;
            findNewest();
        }
        // The WAL that is read ahead takes page cache too.
        long horizonLsn = Math.max(estimator.lsn() + Math.min(leadBytes, budgetBytes), position.untilLsn());
        long untilLsn = logPrefetch.advance(
                lookahead.reader(),
                lookahead.decodedLsn(),
                Math.min(stepLsn, horizonLsn),
                newestLsn,
                lookahead.needs.end() - window.replayed());
        logDisk.readDirectly(() -> lookahead.extend(untilLsn, Math.max(0, window.replayed() - KEPT_BEHIND)));
        observe(position);
        checkLead();
        if (imminent.filter(batch -> batch.state() == Forecast.State.NEEDED && recheck.checked() > window.replayed())
                .isEmpty()) {
            imminent = recheck.next(window.replayed(), needsPerSecond, lookahead.buffers.surelyWritten())
                    .map(keys -> batchOf(sift(keys), 0, false));
        }
        if (loading.isPresent() && hasEnded(loading.get())) {
            loading = Optional.empty();
        }
        if (loading.isEmpty()) {
            loading = window.next(budgetBytes / Units.BLOCK_BYTES).map(this::begin);
        }
        return lookahead.decodedLsn() >= stepLsn || hasEndedBatch();
    }

    List<Batch> batches() {
        List<Batch> batches = new ArrayList<>();
        imminent.ifPresent(batches::add);
        loading.ifPresent(current -> batches.add(current.batch()));
        batches.add(logPrefetch.batch());
        return batches;
    }

    /** Whether the next can be chosen. */
    boolean hasEndedBatch() {
        return (loading.isPresent() && loading.get().batch().state() == Forecast.State.OVER)
                || logPrefetch.hasJustEnded();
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
        int lostOfServed = countLacking(served);
        // A block that cannot be read stays uncached too.
        if (tally.failedBlocks() == failedAtCheck) {
            recheck.sampled(served.length + written.length, lostOfServed + countLacking(written));
            if (lostOfServed > Math.max(2, EVICTED_SHARE * served.length)) {
                if (standstill) {
                    window.serveAgain();
                } else {
                    window.evicted(0);
                }
                loading = Optional.empty();
            }
        }
        failedAtCheck = tally.failedBlocks();
    }

    private Loading begin(Window.Stretch stretch) {
        long cachedBefore = tally.cachedBlocks();
        List<FileBlocks> lacking = sift(stretch.keys());
        counts.alreadyCached += tally.cachedBlocks() - cachedBefore;
        Optional<FileBlocks> first = lacking.stream()
                .filter(file -> !file.blocks().isEmpty())
                .findFirst()
                .map(file -> file.first(1));
        // The blocks in a gap may be ones that an image is about to supply.
        Batch batch = batchOf(lacking, window.lead() + 1, !lookahead.hasImagesFrom(estimator.lsn()));
        return new Loading(
                stretch, batch, first, tally.loadedBlocks(), tally.bytesRead(), tally.failedBlocks(), clock.nanos());
    }

    /** A long batch is given up once replay has overtaken it, or its first block has already been evicted. */
    private boolean hasEnded(Loading current) throws IOException {
        long loaded = tally.loadedBlocks() - current.loadedBlocks();
        long read = (tally.bytesRead() - current.bytesRead()) / Units.BLOCK_BYTES;
        if (loaded > FEW_NEEDS
                && tally.failedBlocks() == current.failedBlocks()
                && countLacking(current.first().stream().toList()) > 0) {
            window.evicted(read);
            return true;
        }
        if (current.batch().state() != Forecast.State.OVER
                && window.served() < current.stretch().to()) {
            return false;
        }
        window.finished(current.stretch(), read - loaded);
        if (loaded > 0 && loaded <= HANDFUL_BLOCKS) {
            // The least of the recent ones, since this thread is often kept from running.
            double nanos = (double) (clock.nanos() - current.nanos());
            roundTripNanos = nanos > 1.05 * roundTripNanos ? 1.05 * roundTripNanos : nanos;
        }
        checkedNanos = Math.max(checkedNanos, clock.nanos() - CHECK_INTERVAL_NANOS);
        return true;
    }

    private Batch batchOf(List<FileBlocks> lacking, long leadBlocks, boolean mayReadGaps) {
        Batch batch = new Batch(Priority.AWAITED, leadBlocks, mayReadGaps, tally);
        lacking.forEach(batch::add);
        return batch;
    }

    private List<FileBlocks> sift(long[] keys) {
        return blocksOf(keys).stream().map(tally::sift).toList();
    }

    private int countLacking(long[] keys) throws IOException {
        return countLacking(blocksOf(keys));
    }

    /** How many exist and are known not to be cached. */
    private static int countLacking(List<FileBlocks> files) throws IOException {
        int[] lacking = {0};
        for (FileBlocks wanted : files) {
            CachedFile.with(wanted.file(), file -> {
                BitSet blocks = wanted.blocks().get(0, file.blockCount());
                lacking[0] += blocks.cardinality()
                        - file.cachedAmong(blocks).orElse(blocks).cardinality();
            });
        }
        return lacking[0];
    }

    private List<FileBlocks> blocksOf(long[] sortedKeys) {
        List<FileBlocks> files = new ArrayList<>();
        long fileStartKey = -1;
        for (long key : sortedKeys) {
            int block = (int) (RelationKeys.blockOf(key) % cluster.blocksPerFile());
            if (key - block != fileStartKey) {
                fileStartKey = key - block;
                files.add(new FileBlocks(
                        cluster.pathOf(lookahead.relations.fileOf(key, cluster.blocksPerFile())), new BitSet()));
            }
            files.getLast().blocks().set(block);
        }
        return files;
    }
}
