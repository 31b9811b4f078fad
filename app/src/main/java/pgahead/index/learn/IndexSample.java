package pgahead.index.learn;

import java.io.IOException;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.stream.LongStream;
import pgahead.index.btree.BtreePage;
import pgahead.index.btree.IndexLevel;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.Units;

/**
 * What a few leaves tell of an index, which decides whether reading all of it is worth while.
 *
 * @param entriesPerLeaf 0 if its leaves follow the table's order, or it is no B-tree
 * @param highestBlock of the table's blocks in those leaves
 * @param leavesAreScattered whether they lie out of order in the index's own file
 */
record IndexSample(
        RelationFile index,
        long blocks,
        int entriesPerLeaf,
        long lowestBlock,
        long highestBlock,
        boolean leavesAreScattered) {
    private static final int LEAVES = 8;

    static IndexSample of(RelationFile index, RelationPages pages) throws IOException {
        long blocks = pages.extentOf(index).blocks();
        byte[] bytes = new byte[Units.BLOCK_BYTES];
        LongSummaryStatistics listed = new LongSummaryStatistics();
        int leaves = 0;
        int scattered = 0;
        int displaced = 0;
        if (blocks > 1 && pages.read(index, 0, bytes) && BtreePage.isMeta(bytes)) {
            for (long block : LongStream.range(0, LEAVES)
                    .map(turn -> 1 + (blocks - 2) * turn / (LEAVES - 1))
                    .distinct()
                    .toArray()) {
                Optional<BtreePage> leaf = pages.read(index, block, bytes)
                        ? BtreePage.of(bytes).filter(page -> page.level() == IndexLevel.LEAVES)
                        : Optional.empty();
                if (leaf.isPresent()) {
                    long[] own = leaf.get().blocks(false, BtreePage.Habits.EVERY_ENTRY);
                    leaves++;
                    displaced += leaf.get().sibling(false) == block + 1 ? 0 : 1;
                    if (!BtreePage.areInFileOrder(own)) {
                        scattered++;
                        LongStream.of(own).forEach(listed);
                    }
                }
            }
        }
        return new IndexSample(
                index,
                blocks,
                scattered == 0 ? 0 : (int) (listed.getCount() / scattered),
                listed.getMin(),
                listed.getMax(),
                2 * displaced > leaves);
    }

    /** A few leaves may miss either end of the table, so some margin is allowed. */
    boolean mayList(long[] seenBlocks, long tableBlocks) {
        long span = highestBlock - lowestBlock;
        return entriesPerLeaf > 0
                && highestBlock < tableBlocks
                && LongStream.of(seenBlocks)
                        .allMatch(block -> block >= lowestBlock - span / 4 && block <= highestBlock + span / 4);
    }
}
