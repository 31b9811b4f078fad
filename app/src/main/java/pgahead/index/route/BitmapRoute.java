package pgahead.index.route;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import pgahead.index.btree.BtreePage;
import pgahead.index.btree.Descender;
import pgahead.index.btree.IndexLevel;
import pgahead.index.catalog.Btree;
import pgahead.index.catalog.Table;
import pgahead.index.rows.Address;
import pgahead.index.rows.Row;
import pgahead.index.rows.Value;
import pgahead.pagecache.PageId;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;

/**
 * A bitmap scan's route: the rows of a range of keys, in file order. The range's ends cannot be seen. So the route has the rows of a wider
 * one, includes those between the keys that are known to be in it, and widens that whenever the scan is seen outside.
 */
public final class BitmapRoute implements Route {
    /** An entry is one number, which sorts in file order: its block, its item, and its key's rank. */
    private static final int RANK_BITS = 19;

    private static final int ITEM_BITS = 11;

    /** So many cannot list more rows than there are ranks. */
    private static final int MOST_LEAVES = 256;

    /** Of an index's leaves. Rows that fall within this share by chance are too rare to matter. */
    private static final double WIDEST_SHARE = 0.15;

    private static final int ROWS_TO_SPARE_ONE = 5;

    private final RelationFile table;
    private final RelationFile index;
    private final long[] entries;
    private final long foundStep;
    private long lowestRank = Long.MAX_VALUE;
    private long highestRank = -1;

    private BitmapRoute(RelationFile table, RelationFile index, long[] all, List<Row> taken) {
        this.table = table;
        this.index = index;
        Arrays.sort(all);
        entries = Arrays.copyOfRange(
                all, firstAtOrAfter(all, entryOf(taken.getFirst().address(), 0)), all.length);
        long step = 0;
        for (Row row : taken) {
            int at = firstAtOrAfter(entries, entryOf(row.address(), 0));
            if (at < entries.length && blockAt(at) == row.block()) {
                step = at;
                widen(at);
            }
        }
        foundStep = step;
    }

    /**
     * Looks for an index in which these rows, which were taken in file order, stand close together. If it finds one, but some of its pages
     * have to be read first, it adds those to {@code wanted}.
     */
    public static Optional<Route> through(
            Table table,
            List<Row> taken,
            RelationPages pages,
            Descender descender,
            BtreePage.Habits habits,
            Set<PageId> wanted)
            throws IOException {
        for (Btree index : table.indexes()) {
            if (index.plainKeys() == 0) {
                continue;
            }
            List<Value[]> keys = taken.stream()
                    .map(index::keyOf)
                    .sorted((one, other) -> descender.compare(index, one, other))
                    .toList();
            // The range is of the first column in which they differ.
            int differing = Arrays.mismatch(keys.getFirst(), keys.getLast());
            int columns = differing < 0 ? index.plainKeys() : differing + 1;
            boolean followsFile = differing >= 0
                    && IntStream.range(1, taken.size())
                            .allMatch(row -> descender.compare(
                                            index, index.keyOf(taken.get(row - 1)), index.keyOf(taken.get(row)))
                                    <= 0);
            List<Long> leaves = List.of();
            // One of the rows may have matched by chance, and its key then stands far from the others.
            for (int trial = 0;
                    trial < (keys.size() < ROWS_TO_SPARE_ONE ? 1 : 3) && leaves.isEmpty() && !followsFile;
                    trial++) {
                Value[] lowest = Arrays.copyOf(keys.get(trial == 1 ? 1 : 0), columns);
                Value[] highest = Arrays.copyOf(keys.get(keys.size() - (trial == 2 ? 2 : 1)), columns);
                leaves = leavesAround(index, lowest, highest, pages, descender, wanted);
            }
            int wantedBefore = wanted.size();
            for (long leaf : leaves) {
                if (!pages.isCached(new PageId(index.file(), leaf))) {
                    wanted.add(new PageId(index.file(), leaf));
                }
            }
            if (!leaves.isEmpty() && wanted.size() == wantedBefore) {
                BitmapRoute route = new BitmapRoute(
                        table.file(), index.file(), entriesOf(index, columns, leaves, pages, habits), taken);
                if (route.highestRank >= 0) {
                    return Optional.of(route);
                }
            }
        }
        return Optional.empty();
    }

    /** Those from one key to the other, and as many again on each side. None if they are too many. */
    private static List<Long> leavesAround(
            Btree index, Value[] lowest, Value[] highest, RelationPages pages, Descender descender, Set<PageId> wanted)
            throws IOException {
        Descender.Stop first = descender.descend(index, lowest, Address.FIRST, IndexLevel.LEAVES);
        Descender.Stop last = descender.descend(index, highest, Address.LAST, IndexLevel.LEAVES);
        Descender.Stop parent = descender.descend(index, lowest, Address.FIRST, IndexLevel.PARENTS);
        Descender.Stop lastParent = descender.descend(index, highest, Address.LAST, IndexLevel.PARENTS);
        IndexLevel parents = new IndexLevel(index.file(), IndexLevel.PARENTS);
        if (!parent.hasArrived() || !lastParent.hasArrived()) {
            return List.of();
        }
        List<Long> leaves = new ArrayList<>();
        for (long block : new LinkedHashSet<>(List.of(parent.block(), lastParent.block()))) {
            if (!pages.isCached(new PageId(index.file(), block))) {
                wanted.add(new PageId(index.file(), block));
                return List.of();
            }
            Optional<BtreePage> page = BtreePage.read(pages, parents, block);
            if (page.isEmpty() || (block != lastParent.block() && page.get().sibling(false) != lastParent.block())) {
                return List.of();
            }
            LongStream.of(page.get().blocks(false, BtreePage.Habits.EVERY_ENTRY))
                    .forEach(leaves::add);
        }
        int from = leaves.indexOf(first.block());
        int count = leaves.indexOf(last.block()) + 1 - from;
        if (from < 0
                || count < 1
                || count
                        > Math.min(
                                MOST_LEAVES,
                                WIDEST_SHARE
                                        * (double) pages.extentOf(index.file()).blocks())) {
            return List.of();
        }
        int margin = Math.min(count, (MOST_LEAVES - count) / 2);
        return leaves.subList(Math.max(0, from - margin), Math.min(leaves.size(), from + count + margin));
    }

    private static long[] entriesOf(
            Btree index, int columns, List<Long> leaves, RelationPages pages, BtreePage.Habits habits)
            throws IOException {
        LongStream.Builder all = LongStream.builder();
        Value[] before = {};
        long rank = 0;
        for (long block : leaves) {
            BtreePage leaf = BtreePage.read(pages, new IndexLevel(index.file(), IndexLevel.LEAVES), block)
                    .orElse(null);
            if (leaf != null) {
                BtreePage.Entries listed = leaf.entries(leaf.firstLine(), leaf.endLine(), false, habits);
                for (int entry = 0; entry < listed.count(); entry++) {
                    Value[] key = leaf.values(listed.lines()[entry], index.columns(), columns);
                    rank += Arrays.equals(key, before) ? 0 : 1;
                    before = key;
                    all.add(entryOf(listed.addresses()[entry], rank));
                }
            }
        }
        return all.build().toArray();
    }

    @Override
    public RelationFile relation() {
        return table;
    }

    @Override
    public RelationFile guide() {
        return index;
    }

    @Override
    public long foundStep() {
        return foundStep;
    }

    @Override
    public long end() {
        return entries.length;
    }

    @Override
    public long blockAt(long step) {
        return entries[(int) step] >>> (RANK_BITS + ITEM_BITS);
    }

    @Override
    public int itemAt(long step) {
        return (int) (entries[(int) step] >>> RANK_BITS) & ((1 << ITEM_BITS) - 1);
    }

    @Override
    public long stepOf(long block) {
        int step = firstAtOrAfter(entries, entryOf(Address.of(block, 0), 0));
        return step < entries.length && blockAt(step) == block ? step : -1;
    }

    @Override
    public boolean isThoughtToSkip(long step) {
        return rankAt(step) < lowestRank || rankAt(step) > highestRank;
    }

    @Override
    public boolean include(long step) {
        boolean widens = isThoughtToSkip(step);
        widen(step);
        return widens;
    }

    private void widen(long step) {
        lowestRank = Math.min(lowestRank, rankAt(step));
        highestRank = Math.max(highestRank, rankAt(step));
    }

    private long rankAt(long step) {
        return entries[(int) step] & ((1 << RANK_BITS) - 1);
    }

    private static long entryOf(long address, long rank) {
        return (Address.blockOf(address) << ITEM_BITS | (Address.itemOf(address) & ((1 << ITEM_BITS) - 1))) << RANK_BITS
                | rank;
    }

    private static int firstAtOrAfter(long[] sorted, long entry) {
        int found = Arrays.binarySearch(sorted, entry);
        return found < 0 ? -found - 1 : found;
    }
}
