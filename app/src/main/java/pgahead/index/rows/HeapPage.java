package pgahead.index.rows;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgahead.util.Units;

/** A page of a table. The bytes may be torn or damaged, and any give some answer. Only its hint bits say which rows are dead. */
public final class HeapPage {
    public static final int MAX_ITEMS = 291;

    private static final int HEADER_BYTES = 24;
    private static final int LOWER_OFFSET = 12;
    private static final int SPECIAL_OFFSET = 16;

    private static final int NORMAL_LINE = 1;
    private static final int REDIRECT_LINE = 2;

    private static final int XMAX_OFFSET = 4;
    private static final int NEXT_VERSION_OFFSET = 12;
    private static final int COUNT_OFFSET = 18;
    private static final int FLAGS_OFFSET = 20;
    private static final int DATA_START_OFFSET = 22;
    private static final int NULLS_OFFSET = 23;
    private static final int COUNT_MASK = 0x7FF;
    private static final int HOT_UPDATED = 0x4000;
    private static final int HAS_NULLS = 0x1;
    private static final int XMAX_ONLY_LOCKS = 0x80;
    private static final int XMIN_COMMITTED = 0x100;
    private static final int XMIN_ABORTED = 0x200;
    private static final int XMAX_COMMITTED = 0x400;
    private static final int XMAX_INVALID = 0x800;

    private final byte[] bytes;
    private final long block;
    private final List<Column> columns;

    /** The array is not copied, but the rows that are taken from it are. */
    public HeapPage(byte[] bytes, long block, List<Column> columns) {
        this.bytes = bytes;
        this.block = block;
        this.columns = columns;
    }

    /** Those that are not known to be dead, in the order of a sequential scan. */
    public List<Row> rows() {
        List<Row> rows = new ArrayList<>();
        for (int item = 1, items = items(); item <= items; item++) {
            Row row = row(item, item);
            if (row != null) {
                rows.add(row);
            }
        }
        return rows;
    }

    /** The newest version in this page of the row that an index points to. It keeps the index's address. */
    public @Nullable Row newestVersion(int firstItem) {
        int item = (int) (line(firstItem) >> 15 & 3) == REDIRECT_LINE ? (int) line(firstItem) & 0x7FFF : firstItem;
        for (int versions = 0; versions < MAX_ITEMS; versions++) {
            int offset = offsetOf(item);
            if (offset < 0 || (Bytes.u16(bytes, offset + COUNT_OFFSET) & HOT_UPDATED) == 0 || !mayBeDeleted(offset)) {
                break;
            }
            item = Address.itemOf(Bytes.address(bytes, offset + NEXT_VERSION_OFFSET));
        }
        return row(item, firstItem);
    }

    /** Of several versions among {@link #rows}, the current one most likely has the highest. */
    public long freshness(Row row) {
        int offset = offsetOf(Address.itemOf(row.address()));
        return (mayBeDeleted(offset) ? 0 : 1L << 32) + Bytes.u32(bytes, offset);
    }

    private @Nullable Row row(int item, int addressedItem) {
        int offset = offsetOf(item);
        if (offset < 0) {
            return null;
        }
        int flags = Bytes.u16(bytes, offset + FLAGS_OFFSET);
        int count = Bytes.u16(bytes, offset + COUNT_OFFSET) & COUNT_MASK;
        int dataStart = bytes[offset + DATA_START_OFFSET] & 0xFF;
        int length = (int) (line(item) >> 17);
        boolean hasNulls = (flags & HAS_NULLS) != 0;
        if ((flags & (XMIN_COMMITTED | XMIN_ABORTED)) == XMIN_ABORTED
                || ((flags & XMAX_COMMITTED) != 0 && mayBeDeleted(offset))
                || dataStart > length
                || dataStart < NULLS_OFFSET + (hasNulls ? Math.ceilDiv(count, Byte.SIZE) : 0)) {
            return null;
        }
        return new Row(
                Address.of(block, addressedItem),
                new Tuple(hasNulls ? offset + NULLS_OFFSET : -1, offset + dataStart, offset + length)
                        .values(bytes, columns, count));
    }

    private boolean mayBeDeleted(int offset) {
        return (Bytes.u16(bytes, offset + FLAGS_OFFSET) & (XMAX_INVALID | XMAX_ONLY_LOCKS)) == 0
                && Bytes.u32(bytes, offset + XMAX_OFFSET) != 0;
    }

    /** -1 unless a row lies there, wholly within the page. */
    private int offsetOf(int item) {
        long line = line(item);
        int offset = (int) line & 0x7FFF;
        long length = line >> 17;
        return (line >> 15 & 3) == NORMAL_LINE && length >= NULLS_OFFSET && offset + length <= Units.BLOCK_BYTES
                ? offset
                : -1;
    }

    private long line(int item) {
        return item < 1 || item > items() ? 0 : Bytes.u32(bytes, HEADER_BYTES + Integer.BYTES * (item - 1));
    }

    /** An index's page has a special area, and a table's none. */
    private int items() {
        return Bytes.u16(bytes, SPECIAL_OFFSET) != Units.BLOCK_BYTES
                ? 0
                : Math.min(MAX_ITEMS, (Bytes.u16(bytes, LOWER_OFFSET) - HEADER_BYTES) / Integer.BYTES);
    }
}
