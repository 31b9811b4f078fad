package pgahead.wal;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/** Turns to any page of the log, reading ahead in its file, and accepts it only if its header says that it belongs there. */
final class Pages implements AutoCloseable {
    private static final long NOWHERE = -1;

    /** Small enough to stay in the processor's cache between being read and being decoded. */
    private static final int MAX_READ_BYTES = 256 << 10;

    /** Has room after the last page, so that a damaged record's descriptors cannot lead out of the array. */
    final byte[] bytes = new byte[MAX_READ_BYTES + Descriptors.MAX_BYTES];

    private final LogFiles files;
    private final LogFormat format;
    private List<LogFiles.Copy> copies = List.of();
    private int copyInUse;
    private long segmentLsn = NOWHERE;
    private long bufferLsn;
    private int bufferedBytes;
    private int readBytes;
    private long pageLsn = NOWHERE;
    private int page;

    /** The segment, if any, whose first copies have let the reader down, and how many did. */
    private long doubtedLsn = NOWHERE;

    private int doubtedCopies;

    Pages(LogFiles files) {
        this.files = files;
        format = files.format();
        readBytes = format.pageBytes();
    }

    /** Where the current page starts in {@link #bytes}. */
    int page() {
        return page;
    }

    int flags() {
        return PageHeader.flags(bytes, page);
    }

    int headerBytes() {
        return pageLsn == segmentLsn ? PageHeader.LONG_BYTES : PageHeader.SHORT_BYTES;
    }

    boolean turnTo(long wantedLsn) throws IOException {
        return wantedLsn == pageLsn || load(wantedLsn);
    }

    /** Why the last turn failed. */
    String fault(long wantedLsn) {
        return copies.isEmpty()
                ? "segment " + SegmentName.holding(files.timeline(), wantedLsn, format.segmentBytes())
                        + " is missing or not yet written"
                : "the page there is unwritten or damaged";
    }

    /** Has the current segment read from its next copy, such as an archive's whole one. Returns false if there is none. */
    boolean doubtCopy() throws IOException {
        if (copyInUse + 1 >= copies.size()) {
            return false;
        }
        doubtedLsn = segmentLsn;
        doubtedCopies = copyInUse + 1;
        drop();
        return true;
    }

    /** Forgets all that was read, since the files may have grown. Little is read at first, as little will be new. */
    void refresh() throws IOException {
        doubtedLsn = NOWHERE;
        readBytes = format.pageBytes();
        drop();
    }

    @Override
    public void close() throws IOException {
        drop();
    }

    private void drop() throws IOException {
        for (LogFiles.Copy copy : copies) {
            copy.file().close();
        }
        copies = List.of();
        segmentLsn = NOWHERE;
        pageLsn = NOWHERE;
        bufferedBytes = 0;
    }

    private boolean load(long wantedLsn) throws IOException {
        pageLsn = NOWHERE;
        if (Long.compareUnsigned(wantedLsn - bufferLsn, bufferedBytes) >= 0 && !fill(wantedLsn)) {
            return false;
        }
        page = (int) (wantedLsn - bufferLsn);
        pageLsn = format.isPage(wantedLsn, bytes, page) ? wantedLsn : NOWHERE;
        return pageLsn == wantedLsn;
    }

    private boolean fill(long wantedLsn) throws IOException {
        if (format.segmentOf(wantedLsn) != segmentLsn) {
            drop();
            segmentLsn = format.segmentOf(wantedLsn);
            copies = files.copiesOf(segmentLsn);
            copyInUse = segmentLsn == doubtedLsn ? doubtedCopies : 0;
        }
        if (copyInUse >= copies.size()) {
            return false;
        }
        LogFiles.Copy copy = copies.get(copyInUse);
        int offset = (int) (wantedLsn - segmentLsn);
        int count = copy.file().read(offset, bytes, Math.min(readBytes, format.segmentBytes() - offset));
        readBytes = Math.min(2 * readBytes, MAX_READ_BYTES);
        if (Lsn.isBefore(copy.endLsn(), wantedLsn + count)) {
            count = (int) Math.max(0, copy.endLsn() - wantedLsn);
        }
        // What is missing from a last page reads as unwritten.
        bufferLsn = wantedLsn;
        bufferedBytes = (count + format.pageBytes() - 1) & -format.pageBytes();
        Arrays.fill(bytes, count, bufferedBytes, (byte) 0);
        return count > 0;
    }
}
