package pgahead.replay.follow;

import java.nio.file.Path;
import java.util.BitSet;
import pgahead.pagecache.FileBlocks;
import pgahead.pagecache.Tally;
import pgahead.prefetch.Batch;
import pgahead.prefetch.Forecast;
import pgahead.prefetch.budget.Priority;
import pgahead.util.Units;
import pgahead.wal.SegmentName;
import pgahead.wal.WalReader;

/**
 * Foresees the reads of the WAL itself. After a reboot it is cold too, and where images cover everything, reading it is all that
 * replay waits for. Decoding waits for them, so that its own reads never get round the disk's budget.
 */
final class LogPrefetch {
    /** Long enough to keep a disk busy. Less is left to the kernel's read-ahead. */
    private static final long STEP_BYTES = 4 * Units.MB;

    /** The decoder may read this far beyond where it is told to stop. */
    private static final long DECODER_BUFFER_BYTES = Units.MB;

    /** A segment that is not there is in the archive, and decoding reports any real error. */
    private final Tally tally = new Tally(_ -> {});

    private final Path directory;
    private final long leastBytes;
    private final long marginBytes;
    private boolean isCold;
    private Batch batch = new Batch(Priority.AWAITED, 0, true, tally);
    private long loadedLsn;
    private long askedLsn;

    /** Under a cap, nothing is left to the kernel's read-ahead, whose bursts would break it. */
    LogPrefetch(Path directory, boolean isCapped) {
        leastBytes = isCapped ? 1 : STEP_BYTES;
        marginBytes = isCapped ? DECODER_BUFFER_BYTES : 0;
        this.directory = directory;
    }

    Batch batch() {
        return batch;
    }

    /** Whether it has loaded WAL that decoding has not been told of. */
    boolean hasJustEnded() {
        return loadedLsn < askedLsn && batch.state() == Forecast.State.OVER;
    }

    /** Returns how far decoding may go now. Beyond {@code newestLsn} there are only recycled segments. */
    long advance(WalReader log, long fromLsn, long untilLsn, long newestLsn, long leadBlocks) {
        if (batch.state() == Forecast.State.OVER) {
            loadedLsn = askedLsn = Math.max(askedLsn, fromLsn & -Units.BLOCK_BYTES);
            batch = new Batch(Priority.AWAITED, leadBlocks, true, tally);
            long endLsn = newestLsn + (isCold ? marginBytes : 0);
            while (askedLsn < untilLsn + marginBytes && endLsn - askedLsn >= Math.min(leastBytes, log.segmentBytes())) {
                SegmentName name = SegmentName.holding(
                        log.timelineAt(askedLsn | (log.segmentBytes() - 1)), askedLsn, log.segmentBytes());
                long offset = askedLsn - name.startLsn(log.segmentBytes());
                long bytes = Math.min(
                        log.segmentBytes() - offset,
                        Math.min(endLsn - askedLsn, Math.max(STEP_BYTES, untilLsn - askedLsn)));
                BitSet blocks = new BitSet();
                blocks.set((int) (offset / Units.BLOCK_BYTES), (int) Math.ceilDiv(offset + bytes, Units.BLOCK_BYTES));
                askedLsn += (long) blocks.cardinality() * Units.BLOCK_BYTES;
                batch.add(tally.sift(new FileBlocks(directory.resolve(name.toString()), blocks)));
                isCold = batch.blocksLeft() > 0;
            }
        }
        loadedLsn = batch.state() == Forecast.State.OVER ? askedLsn : loadedLsn;
        return loadedLsn == askedLsn ? untilLsn : Math.min(untilLsn, loadedLsn - marginBytes);
    }
}
