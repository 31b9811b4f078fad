package pgahead.index.rehearsal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import pgahead.index.catalog.Btree;
import pgahead.index.catalog.Table;
import pgahead.index.rows.Column;
import pgahead.pagecache.PageId;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.Units;
import pgahead.wal.Fork;

/** A table of integers and its B-trees, as PostgreSQL would store them, and the pages that reading it takes. Rows count from 0. */
public final class MadeUpTable {
    private static final int HEADER_BYTES = 24;
    private static final int SPECIAL_START = Units.BLOCK_BYTES - 16;
    private static final int ITEMS_PER_PAGE = 300;
    private static final Column BIGINT = Column.of(20, Long.BYTES, 'd');

    public final Table table;

    private final int rowsPerPage;
    private final long[][] columns;
    private final List<RelationFile> files;

    /** For each index, the rows in its order. */
    private final List<int[]> orders = new ArrayList<>();

    /** Each of the first {@code indexed} columns gets an index, in the files that follow the table's. The first is unique. */
    public MadeUpTable(long fileNumber, int rows, int rowsPerPage, int indexed, List<IntToLongFunction> values) {
        this.rowsPerPage = rowsPerPage;
        columns = values.stream()
                .map(value -> IntStream.range(0, rows).mapToLong(value).toArray())
                .toArray(long[][]::new);
        List<Btree> indexes = new ArrayList<>();
        for (int column = 0; column < indexed; column++) {
            long[] keys = columns[column];
            long[] keyed = IntStream.range(0, rows)
                    .mapToLong(row -> keys[row] << 24 | row)
                    .sorted()
                    .toArray();
            orders.add(
                    LongStream.of(keyed).mapToInt(key -> (int) key & 0xFF_FFFF).toArray());
            indexes.add(new Btree(
                    fileOf(fileNumber + 1 + column),
                    List.of(BIGINT),
                    List.of(column),
                    List.of(new Btree.Order(false, false)),
                    column == 0,
                    false));
        }
        table = new Table(
                fileOf(fileNumber), fileNumber, 0, false, Collections.nCopies(columns.length, BIGINT), indexes);
        files = Stream.concat(Stream.of(table.file()), indexes.stream().map(Btree::file))
                .toList();
    }

    /** A number below the size that has nothing to do with those of other rows or salts. */
    public static long scattered(int row, int salt, long size) {
        return new SplittableRandom((long) salt << 32 | row).nextLong(size);
    }

    public List<RelationFile> files() {
        return files;
    }

    public long value(int row, int column) {
        return columns[column][row];
    }

    /** The row at that place in an index's order. */
    public int rowAt(int column, int entry) {
        return orders.get(column)[entry];
    }

    /** The first place in an index's order that has this key, or a higher one. */
    public int entryOf(int column, long key) {
        int from = 0;
        for (int above = rows(); from < above; ) {
            int middle = (from + above) >>> 1;
            if (value(rowAt(column, middle), column) < key) {
                from = middle + 1;
            } else {
                above = middle;
            }
        }
        return from;
    }

    public PageId pageOf(int row) {
        return new PageId(table.file(), row / rowsPerPage);
    }

    public PageId leafOf(int column, int entry) {
        return new PageId(table.indexes().get(column).file(), 1 + entry / ITEMS_PER_PAGE);
    }

    /** What a descent to that place reads: the first page, the inner pages from the root down, and the leaf. */
    public List<PageId> descentTo(int column, int entry) {
        RelationFile index = table.indexes().get(column).file();
        int leaf = entry / ITEMS_PER_PAGE;
        return LongStream.of(0, root(), 1 + leaves() + leaf / ITEMS_PER_PAGE, 1 + leaf)
                .mapToObj(block -> new PageId(index, block))
                .toList();
    }

    public long blocksOf(RelationFile file) {
        return file.equals(table.file()) ? Math.ceilDiv(rows(), rowsPerPage) : root() + 1;
    }

    /** An index has its first page, its leaves, their parents, and a root above those. */
    public void write(PageId id, byte[] bytes) {
        Arrays.fill(bytes, (byte) 0);
        ByteBuffer page = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        int block = (int) id.block();
        int column = files().indexOf(id.relation()) - 1;
        page.putShort(16, (short) (column < 0 ? Units.BLOCK_BYTES : SPECIAL_START));
        if (column < 0) {
            writeRows(page, block);
        } else if (block == 0) {
            page.putInt(HEADER_BYTES, 0x053162).putInt(40, root()).putInt(44, 2).putShort(SPECIAL_START + 12, (short)
                    8);
        } else {
            int level = block <= leaves() ? 0 : block < root() ? 1 : 2;
            writeKeys(page, column, level, block, level == 0 ? 1 : level == 1 ? 1 + leaves() : root());
        }
    }

    private void writeRows(ByteBuffer page, int block) {
        int rowBytes = HEADER_BYTES + Long.BYTES * columns.length;
        for (int line = 0, row = block * rowsPerPage; line < rowsPerPage && row < rows(); line++, row++) {
            int offset = addLine(page, line, Units.BLOCK_BYTES, rowBytes);
            page.putShort(offset + 18, (short) columns.length).put(offset + 22, (byte) HEADER_BYTES);
            for (int column = 0; column < columns.length; column++) {
                page.putLong(offset + HEADER_BYTES + Long.BYTES * column, value(row, column));
            }
        }
    }

    private void writeKeys(ByteBuffer page, int column, int level, int block, int firstBlockOfLevel) {
        long entriesPerItem = Math.powExact((long) ITEMS_PER_PAGE, level);
        long first = (block - firstBlockOfLevel) * entriesPerItem * ITEMS_PER_PAGE;
        long end = Math.min(rows(), first + entriesPerItem * ITEMS_PER_PAGE);
        page.putInt(SPECIAL_START, first == 0 ? 0 : block - 1)
                .putInt(SPECIAL_START + 4, end == rows() ? 0 : block + 1)
                .putInt(SPECIAL_START + 8, level)
                .putShort(SPECIAL_START + 12, (short) (level == 0 ? 1 : 0));
        int line = 0;
        if (end < rows()) {
            writePartingKey(page, line++, column, (int) end, 0);
        }
        for (long entry = first; entry < end; entry += entriesPerItem) {
            if (level > 0) {
                writePartingKey(
                        page, line++, column, (int) entry, (level == 1 ? 1 : 1 + leaves()) + entry / entriesPerItem);
            } else {
                int row = rowAt(column, (int) entry);
                int offset = addLine(page, line++, SPECIAL_START - 8, 16);
                putAddress(page, offset, row / rowsPerPage, 1 + row % rowsPerPage);
                page.putShort(offset + 6, (short) 16).putLong(offset + 8, value(row, column));
            }
        }
    }

    /** It ends in the address of the entry before, if that has the same key. */
    private void writePartingKey(ByteBuffer page, int line, int column, int entry, long child) {
        int before = rowAt(column, Math.max(0, entry - 1));
        long key = value(rowAt(column, entry), column);
        int offset = addLine(page, line, SPECIAL_START, 22);
        putAddress(page, offset, child, value(before, column) == key ? 0x1001 : 1);
        page.putShort(offset + 6, (short) (0x2000 | 22)).putLong(offset + 8, key);
        putAddress(page, offset + 16, before / rowsPerPage, 1 + before % rowsPerPage);
    }

    private static int addLine(ByteBuffer page, int line, int endOffset, int itemBytes) {
        int offset = endOffset - itemBytes * (line + 1);
        page.putInt(HEADER_BYTES + 4 * line, offset | 1 << 15 | itemBytes << 17)
                .putShort(12, (short) (HEADER_BYTES + 4 * (line + 1)));
        return offset;
    }

    private static void putAddress(ByteBuffer page, int offset, long block, int item) {
        page.putShort(offset, (short) (block >> 16))
                .putShort(offset + 2, (short) block)
                .putShort(offset + 4, (short) item);
    }

    private static RelationFile fileOf(long fileNumber) {
        return new RelationFile(RelationFile.DEFAULT_TABLESPACE, 5, fileNumber, Fork.MAIN, 0);
    }

    public int rows() {
        return columns[0].length;
    }

    private int leaves() {
        return Math.ceilDiv(rows(), ITEMS_PER_PAGE);
    }

    private int root() {
        return 1 + leaves() + Math.ceilDiv(leaves(), ITEMS_PER_PAGE);
    }
}
