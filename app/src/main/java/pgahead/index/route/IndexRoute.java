package pgahead.index.route;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.index.btree.BtreePage;
import pgahead.index.btree.IndexLevel;
import pgahead.index.btree.Locator;
import pgahead.index.catalog.Btree;
import pgahead.index.rows.Address;
import pgahead.index.rows.Column;
import pgahead.index.rows.Value;
import pgahead.pagecache.PageId;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;

/** An index scan's route, found by following the index's pages from its place. */
public final class IndexRoute implements Route {
    /** How far ahead of the scan, and behind it, steps are known. */
    private static final int AHEAD_STEPS = 8192;

    private static final int BEHIND_STEPS = 2048;

    /** Pages in a row may add no block if they are empty or repeat some. In a damaged index they may go round for ever. */
    private static final int MAX_FRUITLESS_PAGES = 16;

    private final RelationPages pages;
    private final RelationFile relation;
    private final IndexLevel level;
    private final boolean backward;
    private final BtreePage.Habits habits;
    private final List<Column> columns;
    private final Map<Long, Long> stepsByBlock = new HashMap<>();
    private final long foundStep;
    private long[] addresses = {};
    private long begin;
    private long end;
    private long nextPage;
    private int fruitlessPages;

    /** The leading keys that all rows so far have shared, while they do. */
    private Value[] equalKeys = {};

    private final List<Long> endsOfEqualKeys = new ArrayList<>();

    /** Without the index's definition, nothing is known of its keys. */
    public IndexRoute(
            RelationPages pages,
            RelationFile relation,
            Locator.Place place,
            Optional<Btree> index,
            BtreePage.Habits habits) {
        this.pages = pages;
        this.relation = relation;
        this.habits = habits;
        level = place.level();
        backward = place.backward();
        columns = index.filter(_ -> level.level() == IndexLevel.LEAVES)
                .map(known -> known.columns().subList(0, known.keys().size()))
                .orElse(List.of());
        BtreePage page = place.page();
        BtreePage.Entries entries = page.entries(page.firstLine(), page.endLine(), backward, habits);
        int first = entryAt(entries, place.firstPosition());
        int found = entryAt(entries, place.position());
        foundStep = (long) found - first;
        if (found < entries.count()) {
            Value[] earliest = page.values(entries.lines()[first], columns, columns.size());
            int differing = Arrays.mismatch(earliest, page.values(entries.lines()[found], columns, columns.size()));
            equalKeys = differing < 0 ? earliest : Arrays.copyOf(earliest, differing);
        }
        append(page, entries, first);
    }

    @Override
    public RelationFile relation() {
        return relation;
    }

    @Override
    public RelationFile guide() {
        return level.index();
    }

    @Override
    public long foundStep() {
        return foundStep;
    }

    @Override
    public long begin() {
        return begin;
    }

    @Override
    public long end() {
        return end;
    }

    @Override
    public long blockAt(long step) {
        return Address.blockOf(addresses[(int) (step - begin)]);
    }

    @Override
    public int itemAt(long step) {
        return Address.itemOf(addresses[(int) (step - begin)]);
    }

    @Override
    public long stepOf(long block) {
        return stepsByBlock.getOrDefault(block, -1L);
    }

    @Override
    public Optional<PageId> nextPage() {
        return nextPage == 0 ? Optional.empty() : Optional.of(new PageId(level.index(), nextPage));
    }

    @Override
    public boolean extend(long reachedStep) throws IOException {
        if (nextPage == 0 || end - reachedStep > AHEAD_STEPS) {
            return false;
        }
        if (reachedStep - begin > 2 * BEHIND_STEPS) {
            forgetBefore(Math.min(end, reachedStep - BEHIND_STEPS));
        }
        Optional<BtreePage> page = BtreePage.read(pages, level, nextPage);
        nextPage = 0;
        page.ifPresent(found -> append(found, found.entries(found.firstLine(), found.endLine(), backward, habits), 0));
        return page.isPresent();
    }

    @Override
    public long endOfEqualKeys(double position) {
        for (long step : endsOfEqualKeys) {
            if ((double) step > position) {
                return step;
            }
        }
        return Long.MAX_VALUE;
    }

    @Override
    public boolean isReadPageByPage() {
        return true;
    }

    /** A place counts blocks without their immediate repeats. */
    private static int entryAt(BtreePage.Entries entries, int position) {
        int entry = 0;
        for (int left = position; left > 0 && entry + 1 < entries.count(); ) {
            entry++;
            left -= Address.blockOf(entries.addresses()[entry]) == Address.blockOf(entries.addresses()[entry - 1])
                    ? 0
                    : 1;
        }
        return entry;
    }

    private void append(BtreePage page, BtreePage.Entries entries, int from) {
        int blocksBefore = stepsByBlock.size();
        int needed = (int) (end - begin) + entries.count();
        addresses = needed > addresses.length ? Arrays.copyOf(addresses, 2 * needed) : addresses;
        for (int entry = from; entry < entries.count(); entry++, end++) {
            addresses[(int) (end - begin)] = entries.addresses()[entry];
            stepsByBlock.putIfAbsent(blockAt(end), end);
            int differing = equalKeys.length == 0
                            || (entry > from && entries.lines()[entry] == entries.lines()[entry - 1])
                    ? -1
                    : Arrays.mismatch(equalKeys, page.values(entries.lines()[entry], columns, equalKeys.length));
            if (differing >= 0) {
                equalKeys = Arrays.copyOf(equalKeys, differing);
                endsOfEqualKeys.add(end);
            }
        }
        fruitlessPages = stepsByBlock.size() == blocksBefore ? fruitlessPages + 1 : 0;
        nextPage = fruitlessPages < MAX_FRUITLESS_PAGES ? page.sibling(backward) : 0;
    }

    private void forgetBefore(long step) {
        System.arraycopy(addresses, (int) (step - begin), addresses, 0, (int) (end - step));
        begin = step;
        stepsByBlock.clear();
        for (long kept = begin; kept < end; kept++) {
            stepsByBlock.putIfAbsent(blockAt(kept), kept);
        }
    }
}
