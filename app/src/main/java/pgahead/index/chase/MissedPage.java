package pgahead.index.chase;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.index.btree.BtreePage;
import pgahead.index.btree.IndexLevel;
import pgahead.index.catalog.Btree;
import pgahead.index.catalog.Schema;
import pgahead.index.catalog.Table;
import pgahead.index.rows.HeapPage;
import pgahead.index.rows.Row;
import pgahead.index.rows.Value;
import pgahead.pagecache.PageId;
import pgahead.pagecache.RelationPages;
import pgahead.util.Units;

/** What is in a page that a backend had to read: a table's rows, or what a leaf's entries tell of theirs. */
public final class MissedPage {
    /** A look-up has more keys than these only if the first are alike in many rows. */
    private static final int MOST_ANCHORS = 3;

    public final PageId id;
    public final Table table;
    public final Optional<Btree> leafOf;
    public final List<Row> rows;

    private final long relationBlocks;
    private final Map<Integer, Map<Value, List<Row>>> rowsByColumn = new HashMap<>();

    private MissedPage(PageId id, Table table, Optional<Btree> leafOf, List<Row> rows, long relationBlocks) {
        this.id = id;
        this.table = table;
        this.leafOf = leafOf;
        this.rows = rows;
        this.relationBlocks = relationBlocks;
    }

    /** Empty unless it is a known table's, or a leaf of one's B-tree. */
    public static Optional<MissedPage> read(PageId id, Schema schema, RelationPages pages, long relationBlocks)
            throws IOException {
        Table table = schema.tableOf(id.relation()).orElse(null);
        byte[] bytes = new byte[Units.BLOCK_BYTES];
        if (table == null || !pages.read(id.relation(), id.block(), bytes)) {
            return Optional.empty();
        }
        Optional<Btree> index = schema.btreeAt(id.relation());
        List<Row> rows = index.isEmpty()
                ? new HeapPage(bytes, id.block(), table.columns()).rows()
                : BtreePage.of(bytes)
                        .filter(page -> page.level() == IndexLevel.LEAVES)
                        .map(leaf -> rowsOf(index.get(), leaf))
                        .orElse(List.of());
        return rows.isEmpty() ? Optional.empty() : Optional.of(new MissedPage(id, table, index, rows, relationBlocks));
    }

    private static List<Row> rowsOf(Btree index, BtreePage leaf) {
        BtreePage.Entries entries = leaf.entries(leaf.firstLine(), leaf.endLine(), false, BtreePage.Habits.EVERY_ENTRY);
        List<Row> rows = new ArrayList<>();
        for (int entry = 0; entry < entries.count(); entry++) {
            rows.add(index.rowOf(
                    entries.addresses()[entry],
                    leaf.values(entries.lines()[entry], index.columns(), index.plainKeys())));
        }
        return rows;
    }

    /** Those through which the backend may have come here. */
    List<Btree> indexes() {
        return leafOf.map(List::of).orElse(table.indexes());
    }

    static int anchorsOf(Btree index) {
        return Math.min(MOST_ANCHORS, index.plainKeys());
    }

    Map<Value, List<Row>> rowsBy(int column) {
        return rowsByColumn.computeIfAbsent(column, _ -> {
            Map<Value, List<Row>> byValue = new HashMap<>();
            rows.forEach(row -> byValue.computeIfAbsent(row.value(column), _ -> new ArrayList<>(1))
                    .add(row));
            byValue.remove(Value.NULL);
            return byValue;
        });
    }

    /** Those that have the value in that column. */
    List<Row> rowsWith(int column, Value value) {
        return table.mayBeSearchedFor(value) ? rowsBy(column).getOrDefault(value, List.of()) : List.of();
    }

    /** How unlikely it is that one of so many values is in this page by chance. One that is not unique may be in many of a table's pages. */
    double bitsFor(double values, Btree index, int anchor) {
        boolean isInOnePage = leafOf.isPresent()
                ? anchor == 0
                : table.isToast() || (index.isUnique() && index.keys().size() == 1);
        // A value that fills a leaf may fill many.
        long places =
                leafOf.isPresent() && rowsBy(index.tableColumns().get(anchor)).size() == 1
                        ? 4
                        : isInOnePage ? Long.MAX_VALUE : 256;
        return Math.log((double) Math.min(relationBlocks, places) / Math.max(1, values)) / Math.log(2);
    }
}
