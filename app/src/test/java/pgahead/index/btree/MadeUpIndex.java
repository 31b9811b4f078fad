package pgahead.index.btree;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import pgahead.pagecache.PageId;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;
import pgahead.wal.Fork;

/** A B-tree's leaves over a table, in memory. Real servers' pages are tested in {@code IndexFollowIT}. */
public final class MadeUpIndex implements RelationPages {
    public static final RelationFile TABLE = new RelationFile(1663, 5, 20_000, Fork.MAIN, 0);
    public static final RelationFile INDEX = new RelationFile(1663, 5, 20_001, Fork.MAIN, 0);
    public static final IndexLevel LEAVES = new IndexLevel(INDEX, IndexLevel.LEAVES);

    public final List<byte[]> pages = new ArrayList<>();

    /** The table's blocks in the index's order. */
    public final long[] order;

    public int reads;
    public int scans;
    private final long tableBlocks;

    @SuppressWarnings("ByteBufferBackingArray") // Each page is allocated whole.
    public MadeUpIndex(long[] order, int entriesPerLeaf) {
        this.order = order;
        tableBlocks = LongStream.of(order).max().orElseThrow() + 1;
        pages.add(page(0, 0, 8).putInt(24, 0x053162).array());
        for (int from = 0; from < order.length; from += entriesPerLeaf) {
            boolean last = from + entriesPerLeaf >= order.length;
            ByteBuffer leaf = page(pages.size() - 1, last ? 0 : pages.size() + 1, 1);
            int lines = last ? 0 : 1;
            for (int entry = from; entry < Math.min(order.length, from + entriesPerLeaf); entry++, lines++) {
                int item = 8176 - 16 * (lines + 1);
                leaf.putInt(24 + 4 * lines, item | 1 << 15 | 16 << 17)
                        .putShort(item, (short) (order[entry] >> 16))
                        .putShort(item + 2, (short) order[entry])
                        .putShort(item + 4, (short) 1)
                        .putShort(item + 6, (short) 16);
            }
            pages.add(leaf.putShort(12, (short) (24 + 4 * lines)).array());
        }
    }

    public static MadeUpIndex scattered(long seed, int entries, long tableBlocks, int entriesPerLeaf) {
        return new MadeUpIndex(new Random(seed).longs(entries, 0, tableBlocks).toArray(), entriesPerLeaf);
    }

    public void linkRight(int page, int sibling) {
        ByteBuffer.wrap(pages.get(page)).order(ByteOrder.LITTLE_ENDIAN).putInt(8180, sibling);
    }

    private static ByteBuffer page(int left, int right, int flags) {
        return ByteBuffer.allocate(8192)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putShort(16, (short) 8176)
                .putInt(8176, left)
                .putInt(8180, right)
                .putShort(8188, (short) flags);
    }

    @Override
    public Extent extentOf(RelationFile relation) {
        return new Extent(relation.equals(INDEX) ? pages.size() : tableBlocks, 0);
    }

    @Override
    public boolean read(RelationFile relation, long block, byte[] page) {
        reads++;
        assertThat(block).isNotNegative();
        boolean exists = relation.equals(INDEX) && block < pages.size();
        if (exists) {
            System.arraycopy(pages.get((int) block), 0, page, 0, page.length);
        }
        return exists;
    }

    @Override
    public boolean isCached(PageId page) {
        return page.relation().equals(INDEX);
    }

    @Override
    public void noteCached(PageId page) {}

    @Override
    public BitSet cachedBlocks(RelationFile relation, int endBlock) {
        return new BitSet();
    }

    @Override
    public void closeFilesOlderThan(long nanos) {}

    @Override
    public boolean scan(RelationFile relation, Visitor visitor) {
        scans++;
        return IntStream.range(0, pages.size()).allMatch(block -> visitor.visit(block, pages.get(block)));
    }
}
