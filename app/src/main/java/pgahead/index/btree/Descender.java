package pgahead.index.btree;

import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgahead.index.catalog.Btree;
import pgahead.index.rows.Address;
import pgahead.index.rows.Column;
import pgahead.index.rows.TextOrder;
import pgahead.index.rows.Value;
import pgahead.pagecache.PageId;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;
import pgahead.stream.engine.Clock;
import pgahead.util.Units;

/** Looks keys up in B-trees without ever waiting for the disk. It keeps their inner pages, which every look-up passes. For one thread. */
public final class Descender {
    /** Where a descent ended: at the page that it was for, or at one above that has to be read first. */
    public record Stop(long block, boolean hasArrived) {
        /** The index is empty, damaged or gone. */
        public static final Stop NOWHERE = new Stop(-1, false);
    }

    /** The lines of a leaf that have some key, and whether the next leaf may have more. */
    public record Matches(int fromLine, int toLine, boolean goOn) {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Kept(byte[] bytes, Optional<BtreePage> page, long readNanos, long checkedNanos) {}

    private static final class Tree {
        final Map<Long, Kept> byBlock = new HashMap<>();
        final Set<Long> lacking = new HashSet<>();
        final Map<TextOrder, Integer> disorders = new EnumMap<>(TextOrder.class);
        TextOrder textOrder = TextOrder.BYTES;
        int pagesJudged;
    }

    /** 16 MB, which is all the inner pages of 200 million rows' keys, unless the heap is small. */
    private static final long MOST_KEPT_PAGES =
            Math.min(16 * Units.MB, Runtime.getRuntime().maxMemory() / 8) / Units.BLOCK_BYTES;

    /** Then a page is read again, if that needs no waiting. */
    private static final long FRESH_NANOS = 1_000_000_000;

    private static final long LONGEST_KEPT_NANOS = 300_000_000_000L;
    private static final int MOST_PAGES_ON_THE_WAY = 16;
    private static final int PAGES_TO_JUDGE_ORDER = 16;

    private final RelationPages pages;
    private final Clock clock;
    private final Map<RelationFile, Tree> trees = new HashMap<>();
    private final Set<Tree> treesThatLack = new HashSet<>();
    private int keptPages;

    public Descender(RelationPages pages, Clock clock) {
        this.pages = pages;
        this.clock = clock;
    }

    /** To the page of this level where the key stands, which may be of the index's first few columns. The address chooses among equal keys. */
    public Stop descend(Btree index, Value[] key, long address, int level) throws IOException {
        Tree tree = treeOf(index);
        Kept meta = kept(index, tree, 0);
        if (meta == null) {
            return new Stop(0, false);
        }
        long[] root = BtreePage.rootAndLevel(meta.bytes());
        long block = root[0];
        long atLevel = root[1];
        for (int passed = 0; block != 0 && passed < MOST_PAGES_ON_THE_WAY && atLevel >= level; passed++) {
            if (atLevel == level) {
                return new Stop(block, true);
            }
            Kept kept = kept(index, tree, block);
            if (kept == null) {
                return new Stop(block, false);
            }
            BtreePage page = kept.page().orElse(null);
            if (page == null || page.level() != atLevel || page.endLine() <= page.firstLine()) {
                break;
            }
            int line = lastLineBefore(index, tree, key, address, page);
            if (line == page.endLine() - 1 && page.firstLine() == 1 && isAfter(index, tree, key, address, page, 0)) {
                // It has been split since its parent was read.
                block = page.sibling(false);
            } else {
                block = page.child(line);
                atLevel--;
            }
        }
        return Stop.NOWHERE;
    }

    /** Pages may have come into the cache. Until this is called, one that was found lacking is not asked about again. */
    public void expectArrivals() {
        for (Tree tree : treesThatLack) {
            tree.lacking.clear();
        }
        treesThatLack.clear();
    }

    public Matches matches(Btree index, Value[] key, BtreePage leaf) {
        Tree tree = treeOf(index);
        judgeOrder(index, tree, leaf);
        int end = leaf.endLine();
        int from = leaf.firstLine();
        for (int above = end; from < above; ) {
            int middle = (from + above) >>> 1;
            if (compare(index, tree, key, leaf, middle) > 0) {
                from = middle + 1;
            } else {
                above = middle;
            }
        }
        int to = from;
        while (to < end && compare(index, tree, key, leaf, to) == 0) {
            to++;
        }
        return new Matches(
                from, to, to == end && leaf.firstLine() == 1 && isAfter(index, tree, key, Address.LAST, leaf, 0));
    }

    /** In the index's order, by the columns that both have. */
    public int compare(Btree index, Value[] key, Value[] other) {
        return compare(index, treeOf(index).textOrder, key, other);
    }

    /** The first line of an inner page has no key, and stands before all. */
    private static int lastLineBefore(Btree index, Tree tree, Value[] key, long address, BtreePage page) {
        int line = page.firstLine();
        for (int above = page.endLine(); above - line > 1; ) {
            int middle = (line + above) >>> 1;
            if (isAfter(index, tree, key, address, page, middle)) {
                line = middle;
            } else {
                above = middle;
            }
        }
        return line;
    }

    /** What has been cut from a parting key counts as less than any value. */
    private static boolean isAfter(Btree index, Tree tree, Value[] key, long address, BtreePage page, int line) {
        int byKeys = compare(index, tree, key, page, line);
        if (byKeys != 0) {
            return byKeys > 0;
        }
        int count = page.keyCount(line, index.keys().size());
        long parting = page.partingAddress(line);
        if (count < key.length || (count == key.length && parting == Address.FIRST)) {
            return true;
        }
        return (count == key.length && count == index.keys().size()) ? address > parting : address == Address.LAST;
    }

    private static int compare(Btree index, Tree tree, Value[] key, BtreePage page, int line) {
        Column first = index.columns().getFirst();
        if (first.kind() == Column.Kind.SIGNED && key[0].isNumber()) {
            long own = page.leadingNumber(line, first.lengthBytes());
            if (own != BtreePage.NO_NUMBER && (own != key[0].number() || key.length == 1)) {
                int order = Long.compare(key[0].number(), own);
                return index.keys().getFirst().isDescending() ? -order : order;
            }
        }
        return compare(index, tree.textOrder, key, page.values(line, index.columns(), key.length));
    }

    private static int compare(Btree index, TextOrder textOrder, Value[] key, Value[] other) {
        for (int column = 0; column < Math.min(key.length, other.length); column++) {
            Btree.Order order = index.keys().get(column);
            boolean hasNull = key[column].isNull() || other[column].isNull();
            int result = hasNull
                    ? Boolean.compare(key[column].isNull(), other[column].isNull())
                    : key[column].compareTo(
                            other[column], index.columns().get(column).isText() ? textOrder : TextOrder.BYTES);
            if (result != 0) {
                return (result > 0) == (hasNull ? order.hasNullsFirst() : order.isDescending()) ? -1 : 1;
            }
        }
        return 0;
    }

    /** Chooses the likeness of its collation under which the fewest of its keys stand out of order. */
    private static void judgeOrder(Btree index, Tree tree, BtreePage page) {
        if (tree.pagesJudged >= PAGES_TO_JUDGE_ORDER) {
            return;
        }
        int keys = index.keys().size();
        if (index.columns().stream().limit(keys).noneMatch(Column::isText)) {
            tree.pagesJudged = PAGES_TO_JUDGE_ORDER;
            return;
        }
        tree.pagesJudged++;
        Value[] before = {};
        for (int line = page.firstLine(); line < page.endLine(); line++) {
            Value[] key = page.values(line, index.columns(), keys);
            for (TextOrder order : TextOrder.values()) {
                tree.disorders.merge(order, compare(index, order, before, key) > 0 ? 1 : 0, Integer::sum);
            }
            before = key;
        }
        tree.textOrder = Collections.min(
                List.of(TextOrder.values()), Comparator.comparingInt(order -> tree.disorders.getOrDefault(order, 0)));
    }

    private Tree treeOf(Btree index) {
        if (keptPages > MOST_KEPT_PAGES) {
            trees.clear();
            keptPages = 0;
        }
        return trees.computeIfAbsent(index.file(), _ -> {
            keptPages++;
            return new Tree();
        });
    }

    private @Nullable Kept kept(Btree index, Tree tree, long block) throws IOException {
        Kept kept = tree.byBlock.get(block);
        long now = clock.nanos();
        if (kept != null && now - kept.checkedNanos() < FRESH_NANOS) {
            return kept;
        }
        if (kept == null && tree.lacking.contains(block)) {
            return null;
        }
        if (!pages.isCached(new PageId(index.file(), block))) {
            if (kept == null || now - kept.readNanos() > LONGEST_KEPT_NANOS) {
                tree.byBlock.remove(block);
                tree.lacking.add(block);
                treesThatLack.add(tree);
                return null;
            }
            // The server most likely has it in shared buffers, and so will not bring it back.
            tree.byBlock.put(block, new Kept(kept.bytes(), kept.page(), kept.readNanos(), now));
            return kept;
        }
        byte[] bytes = new byte[Units.BLOCK_BYTES];
        Optional<BtreePage> page = pages.read(index.file(), block, bytes) ? BtreePage.of(bytes) : Optional.empty();
        page.ifPresent(found -> judgeOrder(index, tree, found));
        keptPages += kept == null ? 1 : 0;
        kept = new Kept(bytes, page, now, now);
        tree.byBlock.put(block, kept);
        return kept;
    }
}
