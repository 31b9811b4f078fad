package pgahead.wal;

import java.io.IOException;
import java.util.Objects;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Cuts pages into records and checks them. A record that crosses pages is summed as it passes, and only its first bytes
 * are kept, so no length in the log, true or damaged, decides how much is allocated.
 */
final class Records {
    private enum Gathered {
        WHOLE,
        BROKEN,
        OVERWRITTEN
    }

    private static final int ALIGNMENT_BYTES = 8;
    private static final int CHECKSUM_AT = 20;
    private static final int XLOG_MANAGER = 0;
    private static final int SWITCH_TYPE = 0x40;
    private static final int IMAGE_FOR_HINT_TYPE = 0xA0;

    final WalRecord record = new WalRecord();

    private final Pages pages;
    private final LogFormat format;
    private final int pageBytes;
    private final Descriptors descriptors;
    private final CRC32C checksum = new CRC32C();
    private final byte[] head = new byte[Descriptors.MAX_BYTES];
    private long nextLsn;

    /** 0 until a record has been read since the last seek. */
    private long previousLsn;

    private boolean seeking;
    private @Nullable WalEnd end;

    Records(Pages pages, LogFormat format) {
        this.pages = pages;
        this.format = format;
        pageBytes = format.pageBytes();
        descriptors = new Descriptors(format.version());
    }

    long nextLsn() {
        return nextLsn;
    }

    /** Why {@link #read} last failed. */
    WalEnd end() {
        return Objects.requireNonNull(end);
    }

    /** The next record will be the first that starts on this position's page or a later one. */
    void seek(long lsn) {
        nextLsn = format.pageOf(lsn);
        previousLsn = 0;
        seeking = true;
    }

    boolean read() throws IOException {
        if (seeking && !passContinuation()) {
            return false;
        }
        while (true) {
            long lsn = nextLsn;
            int offset = (int) lsn & (pageBytes - 1);
            if (!turnTo(lsn - offset)) {
                return false;
            }
            if (offset == 0) {
                if ((pages.flags() & PageHeader.CONTINUES) != 0) {
                    return stop(lsn, "the page continues a record that never began");
                }
                offset = pages.headerBytes();
                lsn += offset;
            }
            int at = pages.page() + offset;
            int totalBytes = Bytes.i32(pages.bytes, at);
            if (totalBytes < WalRecord.HEADER_BYTES) {
                return stop(lsn, totalBytes == 0 ? "nothing has been written" : "the record's length is impossible");
            }
            record.lsn = lsn;
            record.totalBytes = totalBytes;
            checksum.reset();
            if (totalBytes <= pageBytes - offset) {
                checksum.update(pages.bytes, at + WalRecord.HEADER_BYTES, totalBytes - WalRecord.HEADER_BYTES);
                record.endLsn = lsn + totalBytes;
                return accept(pages.bytes, at);
            }
            Gathered gathered = gather(lsn - offset, offset);
            if (gathered != Gathered.OVERWRITTEN) {
                return gathered == Gathered.WHOLE && accept(head, 0);
            }
        }
    }

    private boolean passContinuation() throws IOException {
        while (turnTo(nextLsn)) {
            long remainingBytes = (pages.flags() & PageHeader.CONTINUES) == 0
                    ? 0
                    : aligned(Integer.toUnsignedLong(PageHeader.remainingBytes(pages.bytes, pages.page())));
            if (remainingBytes < pageBytes - pages.headerBytes()) {
                nextLsn += pages.headerBytes() + remainingBytes;
                seeking = false;
                return true;
            }
            nextLsn += pageBytes;
        }
        return false;
    }

    private Gathered gather(long firstPageLsn, int firstOffset) throws IOException {
        long pageLsn = firstPageLsn;
        int offset = firstOffset;
        int gatheredBytes = 0;
        while (true) {
            int at = pages.page() + offset;
            int count = Math.min(record.totalBytes - gatheredBytes, pageBytes - offset);
            if (gatheredBytes < head.length) {
                System.arraycopy(pages.bytes, at, head, gatheredBytes, Math.min(count, head.length - gatheredBytes));
            }
            int ofHeader = Math.clamp((long) WalRecord.HEADER_BYTES - gatheredBytes, 0, count);
            checksum.update(pages.bytes, at + ofHeader, count - ofHeader);
            gatheredBytes += count;
            if (gatheredBytes == record.totalBytes) {
                record.endLsn = pageLsn + offset + count;
                return Gathered.WHOLE;
            }
            pageLsn += pageBytes;
            if (!turnTo(pageLsn)) {
                return Gathered.BROKEN;
            }
            if ((pages.flags() & format.overwritesFlag()) != 0) {
                nextLsn = pageLsn;
                return Gathered.OVERWRITTEN;
            }
            if ((pages.flags() & PageHeader.CONTINUES) == 0
                    || PageHeader.remainingBytes(pages.bytes, pages.page()) != record.totalBytes - gatheredBytes) {
                stop(record.lsn, "the next page does not continue the record");
                return Gathered.BROKEN;
            }
            offset = pages.headerBytes();
        }
    }

    /** The checksum already covers all but the header, which comes last. */
    private boolean accept(byte[] bytes, int at) {
        long link = Bytes.i64(bytes, at + 8);
        if (previousLsn == 0 ? !Lsn.isBefore(link, record.lsn) : link != previousLsn) {
            return stop(record.endLsn - 1, "the record does not link to the one before");
        }
        checksum.update(bytes, at, CHECKSUM_AT);
        if ((int) checksum.getValue() != Bytes.i32(bytes, at + CHECKSUM_AT)) {
            return stop(record.endLsn - 1, "the record's checksum is wrong");
        }
        if (!descriptors.parse(bytes, at, record)) {
            return stop(record.endLsn - 1, "the record's block references are malformed");
        }
        record.transactionId = Bytes.i32(bytes, at + 4);
        record.type = Bytes.u8(bytes, at + 16) & 0xF0;
        record.resourceManager = Bytes.u8(bytes, at + 17);
        previousLsn = record.lsn;
        nextLsn = aligned(record.endLsn);
        if (record.resourceManager == XLOG_MANAGER) {
            heedLogRecord();
        }
        return true;
    }

    private void heedLogRecord() {
        if (record.type == SWITCH_TYPE) {
            nextLsn = format.segmentOf(record.endLsn + format.segmentBytes() - 1);
        } else if (record.type == IMAGE_FOR_HINT_TYPE && record.blocks[0].replayNumber == BlockReference.READ) {
            record.blocks[0].replayNumber = BlockReference.NONE;
        }
    }

    private boolean turnTo(long pageLsn) throws IOException {
        return pages.turnTo(pageLsn) || stop(pageLsn, pages.fault(pageLsn));
    }

    private boolean stop(long faultLsn, String reason) {
        end = new WalEnd(nextLsn, format.pageOf(faultLsn), reason);
        return false;
    }

    private static long aligned(long position) {
        return (position + ALIGNMENT_BYTES - 1) & -ALIGNMENT_BYTES;
    }
}
