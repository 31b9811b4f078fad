package pgahead.standby;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.cache.CacheLoader;
import pgahead.cache.ClusterFiles;
import pgahead.cache.FileBlocks;
import pgahead.cache.RelationFile;
import pgahead.cache.Tally;
import pgahead.common.Units;

/** Keeps ahead of one unbroken run of replay: decodes, chooses batches, loads them, and checks that they stay loaded. */
final class Pursuit implements AutoCloseable {
    /** Takes a fresh look at replay. */
    @FunctionalInterface
    interface Lookout {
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
    private final CacheLoader loader;
    private final Forecast forecast;
    private final Reckoning reckoning;
    private final Window window;
    private final LogPrefetch logPrefetch;
    private Sighting sighting;
    private long newestLsn;
    private double bytesPerSecond;
    private long speedLsn;
    private long speedNanos = System.nanoTime();
    private long checkedNanos = speedNanos;
    private long checkedIndex;

    Pursuit(
            ClusterFiles cluster,
            CacheLoader loader,
            Forecast forecast,
            Window window,
            Sighting first,
            long callsAtStart)
            throws IOException {
        logPrefetch = new LogPrefetch(cluster.dataDirectory().resolve("pg_wal"));
        this.cluster = cluster;
        this.loader = loader;
        this.forecast = forecast;
        sighting = first;
        speedLsn = first.lsn();
        reckoning = new Reckoning(forecast, cluster.blocksPerFile(), callsAtStart);
        this.window = window;
        findNewest();
    }

    /** Whether this is still the same run of replay, and within reach. */
    boolean canFollow(Sighting next) {
        // SQL may give a position just before the segment that the server's own look-ahead has open, and the reverse.
        boolean wentBack =
                next.untilLsn() + (next.state() == sighting.state() ? 0 : MOST_BEHIND_BYTES) < sighting.lsn();
        boolean restarted = sighting.run() != 0 && next.run() != sighting.run();
        return !wentBack
                && !restarted
                && !forecast.isSpoilt()
                && next.lsn() - forecast.decodedLsn() < MOST_BEHIND_BYTES;
    }

    void observe(Sighting next) {
        sighting = next;
        reckoning.update(next);
        window.replayReached(reckoning.index(), reckoning.isPinpointed());
        long now = System.nanoTime();
        if (now - speedNanos >= SPEED_INTERVAL_NANOS) {
            bytesPerSecond = (bytesPerSecond + Math.max(0, reckoning.lsn() - speedLsn) * 1e9 / (now - speedNanos)) / 2;
            speedLsn = reckoning.lsn();
            speedNanos = now;
        }
    }

    /** One turn's work. Returns whether there is more to do at once. */
    boolean advance(long budgetBytes, Lookout lookout) throws IOException {
        long leadBytes = Math.clamp((long) (LEAD_SECONDS * bytesPerSecond), LEAST_LEAD_BYTES, MOST_LEAD_BYTES);
        long stepLsn = forecast.decodedLsn() + DECODE_STEP_BYTES;
        // The WAL that is read ahead takes page cache too.
        long horizonLsn = Math.max(reckoning.lsn() + Math.min(leadBytes, budgetBytes), sighting.untilLsn());
        logPrefetch.load(forecast.reader(), forecast.decodedLsn(), Math.min(stepLsn, horizonLsn), newestLsn);
        forecast.extend(Math.min(stepLsn, horizonLsn), Math.max(0, window.replayed() - KEPT_BEHIND));
        observe(sighting);
        checkLead();
        Optional<Window.Batch> batch = window.next(budgetBytes / Units.BLOCK_BYTES);
        if (batch.isPresent()) {
            load(batch.get(), lookout);
        }
        return batch.isPresent() || forecast.decodedLsn() >= stepLsn;
    }

    /** Whether replay has little more to do than what has just arrived. */
    boolean isOnTheHeelsOfTheLog() {
        return forecast.isAtEnd() && forecast.needs.end() - window.replayed() < FEW_NEEDS;
    }

    /** Looks for the end of the WAL, which lists directories unless decoding has got there. */
    void findNewest() throws IOException {
        newestLsn = forecast.isAtEnd() ? 0 : forecast.reader().newestPageLsn().orElse(0);
    }

    long newestLsn() {
        return Math.max(newestLsn, forecast.decodedLsn());
    }

    long replayLsn() {
        return reckoning.lsn();
    }

    /** Up to where everything has been served. */
    long servedLsn() {
        return window.served() < forecast.needs.end() ? forecast.needs.lsn(window.served()) : forecast.decodedLsn();
    }

    long decodedLsn() {
        return forecast.decodedLsn();
    }

    Window window() {
        return window;
    }

    @Override
    public void close() throws IOException {
        logPrefetch.close();
        forecast.close();
    }

    /** Samples the blocks that replay needs next. */
    private void checkLead() throws IOException {
        long now = System.nanoTime();
        if (now - checkedNanos < CHECK_INTERVAL_NANOS || window.replayed() == checkedIndex) {
            return;
        }
        boolean standstill = now - checkedNanos > STANDSTILL_NANOS;
        checkedNanos = now;
        checkedIndex = window.replayed();
        long spacing = Math.min(window.lead(), 4096) / (SAMPLED_NEEDS + 1);
        int lacking = 0;
        for (int sample = 1; sample <= SAMPLED_NEEDS && spacing > 0; sample++) {
            long key = forecast.needs.key(window.replayed() + sample * spacing);
            lacking += cluster.lacks(forecast.relations.fileOf(key, cluster.blocksPerFile()), blockInFile(key)) ? 1 : 0;
        }
        if (2 * lacking > SAMPLED_NEEDS) {
            window.evicted(standstill);
        }
    }

    private void load(Window.Batch batch, Lookout lookout) throws IOException {
        Tally tally = loader.tally();
        long unwantedBefore = tally.bytesRead() / Units.BLOCK_BYTES - tally.loadedBlocks();
        Watch watch = new Watch(batch, lookout);
        loader.load(byFile(batch.keys()), watch);
        if (watch.sawEviction) {
            window.evicted(false);
        } else {
            window.finished(batch, tally.bytesRead() / Units.BLOCK_BYTES - tally.loadedBlocks() - unwantedBefore);
        }
        checkedNanos = Math.max(checkedNanos, System.nanoTime() - CHECK_INTERVAL_NANOS);
    }

    private List<FileBlocks> byFile(long[] keys) {
        List<FileBlocks> files = new ArrayList<>();
        long fileStartKey = -1;
        for (long key : keys) {
            int block = blockInFile(key);
            if (key - block != fileStartKey) {
                fileStartKey = key - block;
                files.add(new FileBlocks(forecast.relations.fileOf(key, cluster.blocksPerFile()), new BitSet()));
            }
            files.getLast().blocks().set(block);
        }
        return files;
    }

    private int blockInFile(long key) {
        return (int) (Relations.blockOf(key) % cluster.blocksPerFile());
    }

    /** Gives up a long batch that replay has overtaken, or whose first blocks have already been evicted. */
    private final class Watch implements CacheLoader.Listener {
        private final Window.Batch batch;
        private final Lookout lookout;
        private final long failedBefore = loader.tally().failedBlocks();
        private long lookedNanos = System.nanoTime();
        private @Nullable RelationFile firstFile;
        private int firstBlock;
        private boolean sawEviction;

        Watch(Window.Batch batch, Lookout lookout) {
            this.batch = batch;
            this.lookout = lookout;
        }

        @Override
        public boolean reached(RelationFile file, int block) throws IOException {
            if (firstFile == null && block >= 0) {
                firstFile = file;
                firstBlock = block;
            }
            if (System.nanoTime() - lookedNanos < CHECK_INTERVAL_NANOS) {
                return true;
            }
            lookedNanos = System.nanoTime();
            sawEviction = firstFile != null
                    && loader.tally().failedBlocks() == failedBefore
                    && cluster.lacks(firstFile, firstBlock);
            return !sawEviction && lookout.look() && window.served() < batch.to();
        }
    }
}
