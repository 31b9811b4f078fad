package pgahead.index.chase;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import pgahead.index.btree.BtreePage;
import pgahead.index.btree.Descender;
import pgahead.index.btree.IndexLevel;
import pgahead.index.catalog.Btree;
import pgahead.index.route.Route;
import pgahead.index.rows.Address;
import pgahead.index.rows.HeapPage;
import pgahead.index.rows.Row;
import pgahead.index.rows.Value;
import pgahead.pagecache.PageId;

/** Does what the backend will do for one step of its route: fetches the row, looks its values up, and so on from the rows that it finds. */
final class Walker {
    /** Hears of the rows on the way, and chooses which look-ups to make. */
    interface Observer {
        boolean follows(Link link, Row row, Span span);

        /** Whether it wants rows that lead nowhere, too. */
        boolean wantsEveryRow();

        void visited(Node node, Row row, Span span);
    }

    private static final int USUAL_ROWS_PER_PAGE = 30;

    /** Of an index-only look-up, whose entries may lead further. */
    private static final int MOST_ENTRIES_VISITED = 64;

    /** A descent may have to wait for each level above the leaves. */
    private static final int MOST_WAITS_IN_A_DESCENT = 6;

    /** Of one look-up. Each gets half of the span that is left. */
    private static final int MOST_FURTHER_LEAVES = 12;

    private final Descender descender;
    private final BtreePage.Habits habits;
    private final PageNeeds needs;
    private final Observer observer;

    Walker(Descender descender, BtreePage.Habits habits, PageNeeds needs, Observer observer) {
        this.descender = descender;
        this.habits = habits;
        this.needs = needs;
        this.observer = observer;
    }

    /** The walk goes on as each page becomes available. */
    void walk(Route route, long step, Node root) throws IOException {
        if (route.itemAt(step) != Route.EVERY_ITEM) {
            fetch(root, Address.of(route.blockAt(step), route.itemAt(step)), Span.ofStep(step), Purpose.SCAN);
            return;
        }
        long block = route.blockAt(step);
        Span span = Span.ofStep(step);
        needs.add(
                span,
                new PageId(route.relation(), block),
                Purpose.SCAN,
                USUAL_ROWS_PER_PAGE * root.pagesPerRow(),
                bytes -> {
                    List<Row> rows = new HeapPage(bytes, block, root.table.columns()).rows();
                    for (int index = 0; index < rows.size(); index++) {
                        visit(root, rows.get(index), span.part(index, rows.size()));
                    }
                });
    }

    private void fetch(Node node, long address, Span span, Purpose purpose) throws IOException {
        long block = Address.blockOf(address);
        PageNeeds.Reader reader = bytes -> {
            Row row = new HeapPage(bytes, block, node.table.columns()).newestVersion(Address.itemOf(address));
            if (row != null) {
                visit(node, row, span);
            }
        };
        needs.add(
                span,
                new PageId(node.table.file(), block),
                purpose,
                node.pagesPerRow(),
                wantsRowsOf(node) ? reader : null);
    }

    void visit(Node node, Row row, Span span) throws IOException {
        observer.visited(node, row, span);
        for (int index = 0; index < node.links.size(); index++) {
            Link link = node.links.get(index);
            Value[] key = link.keys.keyOf(row);
            Span part = span.part(index, node.links.size());
            if (key.length > 0 && observer.follows(link, row, part)) {
                lookUp(link, key, part, MOST_WAITS_IN_A_DESCENT);
            }
        }
    }

    private void lookUp(Link link, Value[] key, Span span, int waitsLeft) throws IOException {
        // A new version of a row mostly lies at the table's end, and so goes after its equals.
        long address = link.isUpkeep() ? Address.LAST : Address.FIRST;
        Descender.Stop stop = descender.descend(link.keys.index, key, address, IndexLevel.LEAVES);
        if (stop.hasArrived()) {
            search(link, key, stop.block(), span, 0, MOST_FURTHER_LEAVES);
        } else if (stop.block() >= 0 && waitsLeft > 0) {
            needs.add(
                    span,
                    new PageId(link.keys.index.file(), stop.block()),
                    link.purpose(),
                    link.pagesPerLookUp(),
                    _ -> lookUp(link, key, span, waitsLeft - 1));
        }
    }

    private void search(Link link, Value[] key, long block, Span span, int matchesBefore, int leavesLeft)
            throws IOException {
        PageNeeds.Reader reader = bytes -> {
            BtreePage leaf = BtreePage.of(bytes)
                    .filter(page -> page.level() == IndexLevel.LEAVES)
                    .orElse(null);
            if (leaf != null) {
                takeMatches(link, key, leaf, span, matchesBefore, leavesLeft);
            }
        };
        needs.add(
                span,
                new PageId(link.keys.index.file(), block),
                link.purpose(),
                link.pagesPerLookUp() - 1,
                link.mostMatches > 0 || (wantsRowsOf(link.to) && !link.isUpkeep()) ? reader : null);
    }

    /** The leaf's bytes may be reused once another page has been asked for, so all is taken from it first. */
    private void takeMatches(Link link, Value[] key, BtreePage leaf, Span span, int matchesBefore, int leavesLeft)
            throws IOException {
        Btree index = link.keys.index;
        Descender.Matches matches = descender.matches(index, key, leaf);
        BtreePage.Entries entries = leaf.entries(matches.fromLine(), matches.toLine(), false, habits);
        if (link.mostMatches == 0) {
            List<Row> rows = new ArrayList<>();
            for (int entry = 0; entry < Math.min(entries.count(), MOST_ENTRIES_VISITED); entry++) {
                rows.add(index.rowOf(
                        entries.addresses()[entry],
                        leaf.values(
                                entries.lines()[entry],
                                index.columns(),
                                index.columns().size())));
            }
            for (int entry = 0; entry < rows.size(); entry++) {
                visit(link.to, rows.get(entry), span.part(entry, rows.size()));
            }
            return;
        }
        int count = Math.min(entries.count(), link.mostMatches - matchesBefore);
        long nextLeaf =
                matches.goOn() && matchesBefore + count < link.mostMatches && leavesLeft > 0 ? leaf.sibling(false) : 0;
        Span own = nextLeaf == 0 ? span : span.part(0, 2);
        if (nextLeaf == 0) {
            link.countMatches(matchesBefore + count);
        }
        for (int entry = 0; entry < count; entry++) {
            fetch(link.to, entries.addresses()[entry], own.part(entry, count), link.purpose());
        }
        if (nextLeaf != 0) {
            search(link, key, nextLeaf, span.part(1, 2), matchesBefore + count, leavesLeft - 1);
        }
    }

    private boolean wantsRowsOf(Node node) {
        return observer.wantsEveryRow() || node.pagesPerRow() > 0;
    }
}
