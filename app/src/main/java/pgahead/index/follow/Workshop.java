package pgahead.index.follow;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongConsumer;
import pgahead.index.btree.BtreePage;
import pgahead.index.btree.Descender;
import pgahead.index.btree.KeyLocator;
import pgahead.index.catalog.Schema;
import pgahead.index.chase.Chase;
import pgahead.index.chase.KnownLinks;
import pgahead.pagecache.Loader;
import pgahead.pagecache.PageId;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.settings.Feature;
import pgahead.prefetch.budget.DiskBudget;
import pgahead.stream.engine.Clock;
import pgahead.util.Allowance;

/** What all watched backends and their scans share. For the following thread. */
final class Workshop {
    /** Pages may be read on a mere suspicion at this rate, and further in proportion to those that scans go on to use. */
    private static final double ERRAND_PAGES_PER_SECOND = 10;

    private static final double SAVED_ERRAND_PAGES = 1536;
    private static final double ERRAND_PAGES_PER_USED_BLOCK = 0.1;
    private static final int MAX_PATHS = 4096;

    final ScanPredictor.Parts parts;
    final RelationPages pages;
    final Clock clock;
    final Totals totals;
    final Chase.Tools tools;
    final KeyLocator keys;
    final ScanHistory history = new ScanHistory();
    final Allowance errandPages;

    private final Map<RelationFile, Path> paths = new HashMap<>();
    private final Map<DiskBudget, ReadCost> readCosts = new HashMap<>();
    private final LongConsumer onSaving;

    /** {@code onSaving} hears of the nanoseconds that each scan was spared. */
    Workshop(ScanPredictor.Parts parts, Totals totals, LongConsumer onSaving, Clock clock) {
        this.parts = parts;
        this.totals = totals;
        this.onSaving = onSaving;
        this.clock = clock;
        pages = parts.pages();
        tools = new Chase.Tools(pages, new Descender(pages, clock), new KnownLinks());
        keys = new KeyLocator(pages, tools.descender());
        errandPages = new Allowance(ERRAND_PAGES_PER_SECOND, SAVED_ERRAND_PAGES, clock);
    }

    Schema schemaOf(RelationFile relation) {
        return parts.schemas().apply(relation);
    }

    /** A standby cannot trust its primary's word that an entry is dead. */
    BtreePage.Habits habits() {
        return new BtreePage.Habits(
                Feature.POSTING_LISTS_BACKWARDS.isIn(parts.cluster().version()),
                !parts.backends().isStandby());
    }

    Path fileOf(PageId page) {
        if (paths.size() > MAX_PATHS) {
            paths.clear();
        }
        return paths.computeIfAbsent(parts.cluster().fileOf(page.relation(), page.block()), parts.cluster()::pathOf);
    }

    int blockInFile(PageId page) {
        return (int) (page.block() % parts.cluster().blocksPerFile());
    }

    boolean lacks(Loader.CacheView cache, PageId page) throws IOException {
        return cache.lacks(fileOf(page), blockInFile(page));
    }

    /** Of the disk that holds the page. */
    ReadCost readCostAt(PageId page) {
        return readCosts.computeIfAbsent(parts.budgets().of(fileOf(page)), ReadCost::new);
    }

    void countWait(Wait reason, PageId page) {
        totals.countRead(reason, readCostAt(page).nanos());
    }

    void account(Totals.Served served) {
        onSaving.accept(
                totals.count(served, readCostAt(new PageId(served.guide(), 0)).nanos()));
        errandPages.spend(-ERRAND_PAGES_PER_USED_BLOCK * (double) served.usedBlocks());
    }
}
