package pgahead.replay.follow;

import java.io.IOException;
import java.nio.file.Path;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockReader;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadStream;
import pgahead.util.Units;
import pgahead.wal.SegmentName;
import pgahead.wal.WalReader;

/**
 * Brings the WAL itself into the page cache. After a reboot it is cold too, and where images cover everything, reading it
 * is all that replay waits for.
 */
final class LogPrefetch implements AutoCloseable {
    /** Long enough to keep a disk busy. Less is left to the kernel's read-ahead. */
    private static final long STEP_BYTES = 4 * Units.MB;

    private final Path directory;
    private final BlockReader blocks;
    private long loadedLsn;

    LogPrefetch(Path directory) throws IOException {
        this.directory = directory;
        blocks = BlockReader.builder().build();
    }

    /** For a reader that may start anywhere. */
    void restart() {
        loadedLsn = 0;
    }

    /** Beyond {@code newestLsn} there are only recycled segments. */
    void load(WalReader log, long fromLsn, long untilLsn, long newestLsn) throws IOException {
        loadedLsn = Math.max(loadedLsn, fromLsn & -Units.BLOCK_BYTES);
        while (loadedLsn < untilLsn && newestLsn - loadedLsn >= Math.min(STEP_BYTES, log.segmentBytes())) {
            SegmentName name = SegmentName.holding(
                    log.timelineAt(loadedLsn | (log.segmentBytes() - 1)), loadedLsn, log.segmentBytes());
            long offset = loadedLsn - name.startLsn(log.segmentBytes());
            long bytes = Math.min(
                    log.segmentBytes() - offset,
                    Math.min(newestLsn - loadedLsn, Math.max(STEP_BYTES, untilLsn - loadedLsn)));
            long blockCount = Math.ceilDiv(bytes, Units.BLOCK_BYTES);
            loadedLsn += blockCount * Units.BLOCK_BYTES;
            long first = offset / Units.BLOCK_BYTES;
            try (BlockFile file = blocks.open(directory.resolve(name.toString()));
                    ReadStream stream = blocks.prefetch(file, BlockSource.range(first, first + blockCount))) {
                while (stream.next()) {
                    // Each block is in the page cache once it is delivered.
                }
            } catch (IOException elsewhereOrUnreadable) {
                // It is in the archive; and decoding reports any real error.
            }
        }
    }

    @Override
    public void close() {
        blocks.close();
    }
}
