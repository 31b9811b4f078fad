package pgahead.index.btree;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import pgahead.index.rows.Address;
import pgahead.index.rows.Bytes;
import pgahead.index.rows.Column;
import pgahead.index.rows.Tuple;
import pgahead.index.rows.Value;
import pgahead.pagecache.RelationPages;
import pgahead.util.Units;

/**
 * A page of a B-tree: a list of keys, and of what they point to, which is the table's rows for a leaf and the index's own blocks above that.
 * The bytes may be torn or damaged, and any give some answer.
 */
public final class BtreePage {
    /** How a server's scans go through a page. */
    public record Habits(boolean reversesPostingLists, boolean skipsDeadEntries) {
        public static final Habits EVERY_ENTRY = new Habits(false, false);
    }

    /** What some of a page's lines point to, each with its line. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record Entries(long[] addresses, int[] lines) {
        public int count() {
            return addresses.length;
        }
    }

    /** What {@link #leadingNumber} gives for an item without one. */
    static final long NO_NUMBER = Long.MIN_VALUE;

    private static final int HEADER_BYTES = 24;
    private static final int LOWER_OFFSET = 12;
    private static final int SPECIAL_OFFSET = 16;
    private static final int SPECIAL_START = Units.BLOCK_BYTES - 16;
    private static final int LINE_POINTER_BYTES = 4;
    private static final int ITEM_HEADER_BYTES = 8;
    private static final int ROW_ADDRESS_BYTES = 6;

    /** More can only be listed by items that overlap. */
    public static final int MAX_ENTRIES = Units.BLOCK_BYTES / ROW_ADDRESS_BYTES;

    private static final long META_MAGIC = 0x053162;
    private static final int FAST_ROOT_OFFSET = HEADER_BYTES + 16;
    private static final int LEAF = 1;
    private static final int DELETED = 4;
    private static final int META = 8;
    private static final int HALF_DEAD = 16;

    /** Other kinds of index mark their pages with the higher values, where a B-tree keeps VACUUM's cycle. */
    private static final int MAX_CYCLE = 0xFF7F;

    private static final int NORMAL_LINE = 1;
    private static final int DEAD_LINE = 3;
    private static final int ITEM_NUMBER_OFFSET = 4;
    private static final int INFO_OFFSET = 6;
    private static final int SIZE_MASK = 0x1FFF;
    private static final int HAS_NULLS = 0x8000;

    /** With this bit in its info, an item's number is put to other uses: these flags, and a count of rows or keys. */
    private static final int OTHER_USE = 0x2000;

    private static final int POSTING_LIST = 0x2000;
    private static final int ENDS_IN_ADDRESS = 0x1000;
    private static final int COUNT_MASK = 0xFFF;

    private static final double SHARE_OF_ORDERED_STEPS = 0.8;

    /** A row that an update has moved makes two, and a leaf in table order lists so few blocks that those would count for much. */
    private static final int STRAY_STEPS = 4;

    private final byte[] bytes;

    private BtreePage(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Empty for a page of any other kind. The array is not copied. */
    public static Optional<BtreePage> of(byte[] bytes) {
        BtreePage page = new BtreePage(bytes);
        return page.hasSpecialArea()
                        && (page.flags() & META) == 0
                        && ((page.flags() & LEAF) != 0) == (page.level() == 0)
                ? Optional.of(page)
                : Optional.empty();
    }

    /** Empty too if the block is not there, or is on another level. */
    public static Optional<BtreePage> read(RelationPages pages, IndexLevel where, long block) throws IOException {
        byte[] bytes = new byte[Units.BLOCK_BYTES];
        return block > 0 && pages.read(where.index(), block, bytes)
                ? of(bytes).filter(page -> page.level() == where.level())
                : Optional.empty();
    }

    /** Whether this is the first page of a B-tree. */
    public static boolean isMeta(byte[] bytes) {
        BtreePage page = new BtreePage(bytes);
        return page.hasSpecialArea() && (page.flags() & META) != 0 && page.u32(HEADER_BYTES) == META_MAGIC;
    }

    /** From the first page: where descents begin, and its level. The block is 0 while the index is empty. */
    static long[] rootAndLevel(byte[] meta) {
        return isMeta(meta)
                ? new long[] {Bytes.u32(meta, FAST_ROOT_OFFSET), Bytes.u32(meta, FAST_ROOT_OFFSET + Integer.BYTES)}
                : new long[2];
    }

    /** Whether a forward scan of these blocks is one that the kernel reads ahead of by itself. */
    public static boolean areInFileOrder(long[] blocks) {
        int ordered = 0;
        for (int index = 1; index < blocks.length; index++) {
            ordered += blocks[index] == blocks[index - 1] + 1 ? 1 : 0;
        }
        return ordered >= Math.min(SHARE_OF_ORDERED_STEPS * (blocks.length - 1), blocks.length - 1 - STRAY_STEPS);
    }

    /** 0 for a leaf. */
    public long level() {
        return u32(SPECIAL_START + 8);
    }

    /** The next page on this level; 0 at the end. */
    public long sibling(boolean backward) {
        return u32(SPECIAL_START + (backward ? 0 : 4));
    }

    /** In the order in which a scan reads them, without immediate repeats. */
    public long[] blocks(boolean backward, Habits habits) {
        long[] blocks = entries(firstLine(), endLine(), backward, habits).addresses();
        int count = 0;
        for (long address : blocks) {
            if (count == 0 || blocks[count - 1] != Address.blockOf(address)) {
                blocks[count++] = Address.blockOf(address);
            }
        }
        return Arrays.copyOf(blocks, count);
    }

    /** In the order in which a scan reads them. */
    public Entries entries(int fromLine, int toLine, boolean backward, Habits habits) {
        long[] addresses = new long[Math.max(0, toLine - fromLine)];
        int[] lines = new int[addresses.length];
        int count = 0;
        for (int turn = 0; turn < toLine - fromLine; turn++) {
            int line = backward ? toLine - 1 - turn : fromLine + turn;
            int item = itemAt(line);
            if (item < 0 || (stateOf(line) == DEAD_LINE && habits.skipsDeadEntries())) {
                continue;
            }
            boolean posting = isPostingList(item);
            int rows = posting ? u16(item + ITEM_NUMBER_OFFSET) & COUNT_MASK : 1;
            long list = item + (posting ? blockAt(item) : 0);
            if (list + (long) rows * ROW_ADDRESS_BYTES > SPECIAL_START || count + rows > MAX_ENTRIES) {
                continue;
            }
            if (count + rows > addresses.length) {
                addresses = Arrays.copyOf(addresses, 2 * (count + rows));
                lines = Arrays.copyOf(lines, addresses.length);
            }
            for (int row = 0; row < rows; row++) {
                int place = backward && habits.reversesPostingLists() ? rows - 1 - row : row;
                addresses[count] = Bytes.address(bytes, (int) list + ROW_ADDRESS_BYTES * place);
                lines[count++] = line;
            }
        }
        return new Entries(Arrays.copyOf(addresses, count), Arrays.copyOf(lines, count));
    }

    /** Lines count from 0. A page with a right sibling begins with its high key, which points to nothing. */
    public int firstLine() {
        return sibling(false) == 0 ? 0 : 1;
    }

    public int endLine() {
        return (flags() & (DELETED | HALF_DEAD)) != 0
                ? 0
                : Math.max(0, Math.min(u16(LOWER_OFFSET), SPECIAL_START) - HEADER_BYTES) / LINE_POINTER_BYTES;
    }

    /** The first values of a line's item, as far as it has them. */
    public Value[] values(int line, List<Column> columns, int count) {
        int item = itemAt(line);
        if (item < 0) {
            return new Value[0];
        }
        boolean hasNulls = (u16(item + INFO_OFFSET) & HAS_NULLS) != 0;
        return new Tuple(
                        hasNulls ? item + ITEM_HEADER_BYTES : -1,
                        item + (hasNulls ? 2 : 1) * ITEM_HEADER_BYTES,
                        item + (u16(item + INFO_OFFSET) & SIZE_MASK))
                .values(bytes, columns, keyCount(line, count));
    }

    /** A shortcut to the first of {@link #values}, for a signed column. */
    long leadingNumber(int line, int lengthBytes) {
        int item = itemAt(line);
        return item < 0 || (u16(item + INFO_OFFSET) & HAS_NULLS) != 0 || keyCount(line, 1) == 0
                ? NO_NUMBER
                : Bytes.signed(bytes, item + ITEM_HEADER_BYTES, lengthBytes);
    }

    /** A key that only parts two pages is cut to the columns that it takes to do so. */
    int keyCount(int line, int most) {
        int item = itemAt(line);
        return item >= 0 && isCut(item) ? Math.min(most, u16(item + ITEM_NUMBER_OFFSET) & COUNT_MASK) : most;
    }

    /** Where equal keys fill more than a page, the one that parts them ends in a row's address. Else {@link Address#FIRST}. */
    long partingAddress(int line) {
        int item = itemAt(line);
        int end = item < 0 ? 0 : item + (u16(item + INFO_OFFSET) & SIZE_MASK);
        return end >= ROW_ADDRESS_BYTES
                        && end <= SPECIAL_START
                        && isCut(item)
                        && (u16(item + ITEM_NUMBER_OFFSET) & ENDS_IN_ADDRESS) != 0
                ? Bytes.address(bytes, end - ROW_ADDRESS_BYTES)
                : Address.FIRST;
    }

    /** Of an inner page's line; 0 if it is damaged. */
    long child(int line) {
        return itemAt(line) < 0 ? 0 : blockAt(itemAt(line));
    }

    private boolean isPostingList(int item) {
        return (u16(item + INFO_OFFSET) & OTHER_USE) != 0 && (u16(item + ITEM_NUMBER_OFFSET) & POSTING_LIST) != 0;
    }

    private boolean isCut(int item) {
        return (u16(item + INFO_OFFSET) & OTHER_USE) != 0 && !isPostingList(item);
    }

    /** -1 unless the line leads to an item. */
    private int itemAt(int line) {
        int item = u16(HEADER_BYTES + LINE_POINTER_BYTES * line) & 0x7FFF;
        return item + ITEM_HEADER_BYTES <= SPECIAL_START && (stateOf(line) == NORMAL_LINE || stateOf(line) == DEAD_LINE)
                ? item
                : -1;
    }

    private int stateOf(int line) {
        return (int) (u32(HEADER_BYTES + LINE_POINTER_BYTES * line) >> 15) & 3;
    }

    private boolean hasSpecialArea() {
        return u16(SPECIAL_OFFSET) == SPECIAL_START && u16(SPECIAL_START + 14) <= MAX_CYCLE;
    }

    private int flags() {
        return u16(SPECIAL_START + 12);
    }

    private long blockAt(int offset) {
        return Address.blockOf(Bytes.address(bytes, offset));
    }

    private long u32(int offset) {
        return Bytes.u32(bytes, offset);
    }

    private int u16(int offset) {
        return Bytes.u16(bytes, offset);
    }
}
