package pgahead.index.btree;

import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import pgahead.pagecache.RelationPages;
import pgahead.util.Units;

/**
 * A page of a B-tree, as a list of the blocks that it points to: the table's for a leaf, and the index's own above that.
 * Keys are never looked at, so their types do not matter. The bytes may be torn or damaged, and any give some answer.
 */
public final class BtreePage {
    /** How a server's scans go through a page. */
    public record Habits(boolean reversesPostingLists, boolean skipsDeadEntries) {
        public static final Habits EVERY_ENTRY = new Habits(false, false);
    }

    private static final int HEADER_BYTES = 24;
    private static final int LOWER_OFFSET = 12;
    private static final int SPECIAL_OFFSET = 16;
    private static final int SPECIAL_START = Units.BLOCK_BYTES - 16;
    private static final int LINE_POINTER_BYTES = 4;
    private static final int ITEM_HEADER_BYTES = 8;
    private static final int ROW_ADDRESS_BYTES = 6;

    /** More can only be listed by items that overlap. */
    static final int MAX_ENTRIES = Units.BLOCK_BYTES / ROW_ADDRESS_BYTES;

    private static final long META_MAGIC = 0x053162;
    private static final int LEAF = 1;
    private static final int DELETED = 4;
    private static final int META = 8;
    private static final int HALF_DEAD = 16;

    /** Other kinds of index mark their pages with the higher values, where a B-tree keeps VACUUM's cycle. */
    private static final int MAX_CYCLE = 0xFF7F;

    private static final int NORMAL_LINE = 1;
    private static final int DEAD_LINE = 3;
    private static final int POSTING_LIST = 0x2000;
    private static final int POSTING_COUNT_MASK = 0xFFF;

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
    static Optional<BtreePage> read(RelationPages pages, IndexLevel where, long block) throws IOException {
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
        if ((flags() & (DELETED | HALF_DEAD)) != 0) {
            return new long[0];
        }
        int lines = (Math.min(u16(LOWER_OFFSET), SPECIAL_START) - HEADER_BYTES) / LINE_POINTER_BYTES;
        // A page with a right sibling begins with its high key, which points to nothing.
        int firstLine = sibling(false) == 0 ? 0 : 1;
        long[] blocks = new long[MAX_ENTRIES];
        int count = 0;
        for (int turn = 0; turn < lines - firstLine && count < MAX_ENTRIES; turn++) {
            long line = u32(HEADER_BYTES + LINE_POINTER_BYTES * (backward ? lines - 1 - turn : firstLine + turn));
            int item = (int) line & 0x7FFF;
            int state = (int) (line >> 15) & 3;
            if (item + ITEM_HEADER_BYTES > SPECIAL_START
                    || (state != NORMAL_LINE && (state != DEAD_LINE || habits.skipsDeadEntries()))) {
                continue;
            }
            boolean posting = (u16(item + 6) & u16(item + 4) & POSTING_LIST) != 0;
            int rows = posting ? u16(item + 4) & POSTING_COUNT_MASK : 1;
            long list = item + (posting ? blockAt(item) : 0);
            if (list + (long) rows * ROW_ADDRESS_BYTES > SPECIAL_START) {
                continue;
            }
            for (int row = 0; row < rows && count < MAX_ENTRIES; row++) {
                long block = blockAt((int) list
                        + ROW_ADDRESS_BYTES * (backward && habits.reversesPostingLists() ? rows - 1 - row : row));
                if (count == 0 || blocks[count - 1] != block) {
                    blocks[count++] = block;
                }
            }
        }
        return Arrays.copyOf(blocks, count);
    }

    private boolean hasSpecialArea() {
        return u16(SPECIAL_OFFSET) == SPECIAL_START && u16(SPECIAL_START + 14) <= MAX_CYCLE;
    }

    private int flags() {
        return u16(SPECIAL_START + 12);
    }

    /** A row's address has the high half of its block first. */
    private long blockAt(int offset) {
        return (long) u16(offset) << 16 | u16(offset + 2);
    }

    private long u32(int offset) {
        return (long) u16(offset + 2) << 16 | u16(offset);
    }

    private int u16(int offset) {
        return (bytes[offset + 1] & 0xFF) << 8 | (bytes[offset] & 0xFF);
    }
}
