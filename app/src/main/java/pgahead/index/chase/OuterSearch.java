package pgahead.index.chase;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import pgahead.index.catalog.Btree;
import pgahead.index.catalog.Table;
import pgahead.index.rows.HeapPage;
import pgahead.index.rows.Row;
import pgahead.index.rows.Value;
import pgahead.pagecache.PageId;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.Units;

/**
 * Finds the outer side of a nested loop whose own reads are not seen, because the kernel or an I/O worker makes them ahead, or they are
 * cached. It looks through cached pages for rows whose values are in the missed pages, one after another.
 */
public final class OuterSearch {
    /**
     * The rows of one table that explain the misses.
     *
     * @param rowsByMiss for each missed page in turn, the rows that it may have been read for; none if they are too many to tell anything
     * @param rowsInFileOrder one for each of several misses, if those came in the rows' order; else none
     */
    public record Outer(Table table, List<List<Row>> rowsByMiss, List<Row> rowsInFileOrder) {}

    /** One of the missed pages has this value in a column that leads to it. */
    private record Target(int miss, Btree index, int anchor) {}

    private record Pairing(int column, int innerColumn) {}

    private static final class Hit {
        final Row row;
        final int ordinal;
        final Target target;
        double bits;

        @Nullable
        Hit before;

        Hit(Row row, int ordinal, Target target) {
            this.row = row;
            this.ordinal = ordinal;
            this.target = target;
        }
    }

    /** Thousands of rows are tried, so it takes more than a link does. */
    private static final double CONVINCING_BITS = 28;

    private static final double LEAST_BITS_OUT_OF_ORDER = 2;
    private static final int LEAST_ROWS = 4;
    private static final int MOST_HITS = 96;

    /** A row takes about a microsecond. */
    private static final int ROWS_PER_MISS = 1000;

    private static final int MOST_TABLES = 12;

    /** For each miss. A scan that has only just begun is near its table's start. */
    private static final int PAGES_FROM_START = 12;

    private static final int BLOCKS_FROM_START = 256;
    private static final int BLOCKS_AFTER_SEEN = 32;

    /** A table that is no larger is likely in shared buffers and nowhere else, and is worth reading. */
    private static final int SMALL_TABLE_BLOCKS = 256;

    private static final int MOST_OWNER_BLOCKS_READ = 1024;
    private static final int MISSES_TO_COMPARE_CACHES = 12;

    /** 4 GB of tables, which takes about as long as the rest of a search. */
    private static final int MOST_BLOCKS_COMPARED = 1 << 19;

    private static final int MOST_BLOCKS_COMPARED_AT_ONCE = 1 << 14;

    /** More than a server reads ahead. */
    private static final int PAGES_BEFORE_FRONTIER = 320;

    private final RelationPages pages;
    private final Map<RelationFile, BitSet> cachedBefore;
    private long comparedBlocks;
    private int rowsLeft;
    private final List<MissedPage> misses;
    private final Map<Value, List<Target>> targets = new HashMap<>();
    private final byte[] buffer = new byte[Units.BLOCK_BYTES];

    /** The misses are of one relation, the oldest first. {@code cachedBefore} is kept from one search to the next. */
    public OuterSearch(RelationPages pages, List<MissedPage> misses, Map<RelationFile, BitSet> cachedBefore) {
        this.cachedBefore = cachedBefore;
        this.pages = pages;
        this.misses = misses;
        rowsLeft = ROWS_PER_MISS * misses.size();
        for (int miss = 0; miss < misses.size(); miss++) {
            Set<Integer> columns = new HashSet<>();
            for (Btree index : misses.get(miss).indexes()) {
                for (int anchor = 0; anchor < MissedPage.anchorsOf(index); anchor++) {
                    Target target = new Target(miss, index, anchor);
                    if (columns.add(index.tableColumns().get(anchor))) {
                        misses.get(miss)
                                .rowsBy(index.tableColumns().get(anchor))
                                .keySet()
                                .forEach(value -> targets.computeIfAbsent(value, _ -> new ArrayList<>(1))
                                        .add(target));
                    }
                }
            }
        }
    }

    /**
     * Tries the likeliest tables first.
     *
     * @param seen pages that the backend has read lately, near which its scan may be
     * @param open tables that it may be using
     * @param wanted gets the pages that are worth reading before another try
     */
    public Optional<Outer> among(List<PageId> seen, List<Table> open, KnownLinks known, Set<PageId> wanted)
            throws IOException {
        Table inner = misses.getFirst().table;
        Set<RelationFile> likely = new HashSet<>(known.outerTablesOf(inner));
        seen.forEach(page -> likely.add(page.relation()));
        likely.remove(misses.getFirst().id.relation());
        List<Table> tables = open.stream()
                .filter(table -> inner.isToast() ? table.toastOid() == inner.oid() : !table.isToast())
                .sorted(Comparator.comparing(table -> !likely.contains(table.file())))
                .limit(MOST_TABLES)
                .toList();
        Optional<Outer> found = in(inner, blocksInSeveralLeaves(wanted));
        for (Iterator<Table> each = tables.iterator(); found.isEmpty() && each.hasNext() && rowsLeft > 0; ) {
            Table table = each.next();
            found = in(table, blocksWorthTrying(table, seen, wanted));
        }
        return found;
    }

    /** The leaves that an UPDATE reads list the rows that it changes, which are often neighbours. */
    private SortedSet<Long> blocksInSeveralLeaves(Set<PageId> wanted) throws IOException {
        Map<Long, Integer> counts = new HashMap<>();
        for (MissedPage miss : misses) {
            if (miss.leafOf.isPresent()) {
                miss.rows.stream().map(Row::block).distinct().forEach(block -> counts.merge(block, 1, Integer::sum));
            }
        }
        SortedSet<Long> blocks = new TreeSet<>();
        for (Map.Entry<Long, Integer> count : counts.entrySet().stream()
                .filter(count -> count.getValue() >= LEAST_ROWS - 1)
                .sorted(Map.Entry.<Long, Integer>comparingByValue().reversed())
                .limit(LEAST_ROWS)
                .toList()) {
            for (long block = Math.max(0, count.getKey() - 2); block <= count.getKey() + 2; block++) {
                PageId page = new PageId(misses.getFirst().table.file(), block);
                if (pages.isCached(page)) {
                    blocks.add(block);
                } else if (block == count.getKey() && count.getValue() > LEAST_ROWS) {
                    wanted.add(page);
                }
            }
        }
        return blocks;
    }

    private SortedSet<Long> blocksWorthTrying(Table table, List<PageId> seen, Set<PageId> wanted) throws IOException {
        SortedSet<Long> blocks = new TreeSet<>();
        long tableBlocks = pages.extentOf(table.file()).blocks();
        boolean isSmall = tableBlocks <= SMALL_TABLE_BLOCKS;
        if (misses.getFirst().table.isToast() && !isSmall) {
            for (MissedPage miss : misses) {
                addBlocksNearOwner(miss.rows.getFirst().value(0).number(), table, tableBlocks, blocks, wanted);
            }
            if (misses.size() < MISSES_TO_COMPARE_CACHES) {
                return blocks;
            }
        }
        BitSet cached =
                pages.cachedBlocks(table.file(), (int) Math.min(tableBlocks, (long) BLOCKS_FROM_START * misses.size()));
        cached.stream()
                .limit(isSmall ? tableBlocks : (long) PAGES_FROM_START * misses.size())
                .forEach(block -> blocks.add((long) block));
        for (int block = cached.nextClearBit(0);
                isSmall && block < tableBlocks;
                block = cached.nextClearBit(block + 1)) {
            wanted.add(new PageId(table.file(), block));
        }
        blocks.addAll(aroundNewlyCached(table, tableBlocks));
        for (PageId page : table.file().equals(misses.getFirst().id.relation()) ? List.<PageId>of() : seen) {
            for (long block = page.block();
                    page.relation().equals(table.file())
                            && block <= page.block() + BLOCKS_AFTER_SEEN
                            && pages.isCached(new PageId(table.file(), block));
                    block++) {
                blocks.add(block);
            }
        }
        if (table.file().equals(misses.getFirst().id.relation())) {
            misses.forEach(miss -> blocks.remove(miss.id.block()));
        }
        return blocks;
    }

    /** TOAST's ids are given out in order, so in most tables they rise with the blocks, and a row can be found by halving. */
    private void addBlocksNearOwner(long id, Table table, long tableBlocks, Set<Long> blocks, Set<PageId> wanted)
            throws IOException {
        long block = 0;
        for (long above = tableBlocks; above - block > 1; ) {
            PageId middle = new PageId(table.file(), (block + above) >>> 1);
            if (!pages.isCached(middle)) {
                for (long lacking = block; above - block <= MOST_OWNER_BLOCKS_READ && lacking < above; lacking++) {
                    wanted.add(new PageId(table.file(), lacking));
                }
                return;
            }
            if (firstToastId(table, middle.block()) <= id) {
                block = middle.block();
            } else {
                above = middle.block();
            }
        }
        for (long near = block; near <= block + 1 && pages.isCached(new PageId(table.file(), near)); near++) {
            blocks.add(near);
        }
    }

    private long firstToastId(Table table, long block) throws IOException {
        HeapPage page = new HeapPage(buffer, block, table.columns());
        for (int item = pages.read(table.file(), block, buffer) ? 1 : HeapPage.MAX_ITEMS;
                item < HeapPage.MAX_ITEMS;
                item++) {
            Row row = page.newestVersion(item);
            for (int column = 0; row != null && column < row.width(); column++) {
                if (row.value(column).toastOid() == table.toastOid()) {
                    return row.value(column).number();
                }
            }
        }
        return 0;
    }

    private List<Row> rowsAt(Table table, long block) throws IOException {
        return pages.read(table.file(), block, buffer)
                ? new HeapPage(buffer, block, table.columns()).rows()
                : List.of();
    }

    /** A scan that is far along shows by the pages that come into the cache ahead of it, between two searches. */
    private List<Long> aroundNewlyCached(Table table, long tableBlocks) throws IOException {
        if ((misses.size() < MISSES_TO_COMPARE_CACHES && tableBlocks > MOST_BLOCKS_COMPARED_AT_ONCE)
                || tableBlocks <= SMALL_TABLE_BLOCKS
                || comparedBlocks + tableBlocks > MOST_BLOCKS_COMPARED
                || table.file().equals(misses.getFirst().id.relation())) {
            return List.of();
        }
        comparedBlocks += tableBlocks;
        BitSet cached = pages.cachedBlocks(table.file(), (int) tableBlocks);
        BitSet before = cachedBefore.put(table.file(), (BitSet) cached.clone());
        BitSet added = (BitSet) cached.clone();
        added.andNot(before == null ? cached : before);
        // Where nothing was cached before the scan, it has come to the last page that is.
        int frontier = added.isEmpty()
                ? cached.length()
                : added.stream().skip(added.cardinality() / 2).findFirst().orElseThrow();
        return IntStream.iterate(
                        cached.previousSetBit(frontier), block -> block >= 0, block -> cached.previousSetBit(block - 1))
                .limit(PAGES_BEFORE_FRONTIER)
                .mapToObj(block -> (long) block)
                .toList();
    }

    private Optional<Outer> in(Table table, SortedSet<Long> blocks) throws IOException {
        Map<Pairing, List<Hit>> hits = new HashMap<>();
        boolean hasBytes = targets.keySet().stream().anyMatch(value -> !value.isNumber());
        int ordinal = 0;
        // One table must leave something for the next.
        int mostRows = rowsLeft * 2 / 3;
        for (long block : blocks) {
            if (ordinal > mostRows) {
                break;
            }
            for (Row row : rowsAt(table, block)) {
                ordinal++;
                for (int column = 0; column < row.width(); column++) {
                    List<Target> found =
                            row.value(column).isNumber() || hasBytes ? targets.get(row.value(column)) : null;
                    // A value that is in many of the pages tells nothing.
                    if (found != null
                            && found.size() <= 2
                            && misses.getFirst().table.mayBeSearchedFor(row.value(column))) {
                        for (Target target : found) {
                            List<Hit> own = hits.computeIfAbsent(
                                    new Pairing(
                                            column,
                                            target.index().tableColumns().get(target.anchor())),
                                    _ -> new ArrayList<>());
                            if (own.size() < MOST_HITS) {
                                own.add(new Hit(row, ordinal, target));
                            }
                        }
                    }
                }
            }
        }
        rowsLeft -= ordinal;
        Optional<Hit> last = hits.values().stream()
                .map(this::endOfBestChain)
                .filter(hit -> hit.bits >= CONVINCING_BITS)
                .max(Comparator.comparingDouble(hit -> hit.bits));
        if (last.isPresent()) {
            List<Row> rows = new ArrayList<>();
            for (Hit hit = last.get(); hit != null; hit = hit.before) {
                rows.add(hit.row);
            }
            List<Hit> own = hits.values().stream()
                    .filter(each -> each.contains(last.get()))
                    .findFirst()
                    .orElseThrow();
            return Optional.of(new Outer(table, rowsOfEachMiss(own), rows.reversed()));
        }
        int rowsTried = ordinal;
        return hits.values().stream()
                .filter(own -> misses.getFirst().table.isToast()
                        || misses.getFirst()
                                        .bitsFor(
                                                rowsTried,
                                                own.getFirst().target.index(),
                                                own.getFirst().target.anchor())
                                > LEAST_BITS_OUT_OF_ORDER)
                .map(this::rowsOfEachMiss)
                .filter(rows -> rows.size() >= Math.max(LEAST_ROWS, 3 * misses.size() / 4))
                .max(Comparator.comparingInt(List::size))
                .map(rows -> new Outer(table, rows, List.of()));
    }

    /** A chain's rows are in file order, and so are their misses in time. The closer they stand, the less that can be chance. */
    private Hit endOfBestChain(List<Hit> hits) {
        for (int index = 0; index < hits.size(); index++) {
            Hit hit = hits.get(index);
            for (Hit earlier : hits.subList(0, index)) {
                int missesApart = hit.target.miss() - earlier.target.miss();
                if (missesApart > 0 && hit.ordinal > earlier.ordinal) {
                    double bits = earlier.bits
                            + misses.get(hit.target.miss())
                                    .bitsFor(
                                            (double) (hit.ordinal - earlier.ordinal) * missesApart * 2,
                                            hit.target.index(),
                                            hit.target.anchor());
                    if (bits > hit.bits) {
                        hit.bits = bits;
                        hit.before = earlier;
                    }
                }
            }
        }
        return Collections.max(hits, Comparator.comparingDouble(hit -> hit.bits));
    }

    /** In the order of the misses, as an index scan may have taken them. None if they are many for each. */
    private List<List<Row>> rowsOfEachMiss(List<Hit> hits) {
        Map<Integer, List<Hit>> byMiss = hits.stream()
                .collect(Collectors.groupingBy(hit -> hit.target.miss(), TreeMap::new, Collectors.toList()));
        return hits.size() > 5 * byMiss.size()
                ? List.of()
                : byMiss.values().stream()
                        .map(own -> own.stream().map(hit -> hit.row).toList())
                        .distinct()
                        .toList();
    }
}
