package pgahead.index.follow;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgahead.index.backends.Backend;
import pgahead.index.btree.IndexLevel;
import pgahead.index.btree.KeyLocator;
import pgahead.index.btree.Locator;
import pgahead.index.btree.PageFinder;
import pgahead.index.catalog.Btree;
import pgahead.index.catalog.Schema;
import pgahead.index.catalog.Table;
import pgahead.index.chase.MissedPage;
import pgahead.index.chase.OuterSearch;
import pgahead.index.learn.Learner;
import pgahead.index.route.BitmapRoute;
import pgahead.index.route.FileRoute;
import pgahead.index.route.IndexRoute;
import pgahead.index.route.Route;
import pgahead.index.rows.Row;
import pgahead.pagecache.PageId;
import pgahead.postgres.datadir.RelationFile;

/** Finds the route of the scan that a backend's unexplained reads belong to, or that they are look-ups of. */
final class RouteFinder {
    /** A leaf that the backend read is tried only for the first few blocks that follow. */
    private static final int BLOCKS_AFTER_LEAF = 6;

    /** With this many blocks that nothing explains, the indexes are worth reading, and the learner can tell which is the one. */
    private static final int BLOCKS_TO_ASK = 24;

    private static final int MOST_BLOCKS_LOCATED = 32;

    /** An outer side is searched for at this many misses of one relation, and again each time that they have doubled. */
    static final int MISSES_TO_SEARCH = 6;

    private static final int MOST_MISSES_SEARCHED = 24;
    private static final double MOST_SLEEPS_PER_BLOCK = 1.1;
    private static final int MOST_BLOCKS_PER_SLEEP = 3;
    private static final int MOST_BLOCKS_READ_AHEAD = 32;

    /** Of the last scan. The checks of foreign keys go through its rows again when the statement ends. */
    private static final int FIRST_STEPS_KEPT = 48;

    /** If matching rows lie no more pages apart than this, every page is taken to be scanned. */
    private static final int DENSE_BLOCKS_PER_ROW = 2;

    private final Workshop workshop;
    private final Backend backend;
    private final Trail trail;
    private final Errands errands;
    private final Map<RelationFile, Integer> missesWhenSearched = new HashMap<>();
    private final Map<RelationFile, BitSet> cachedAtLastSearch = new HashMap<>();
    private List<PageId> lastScansFirstPages = List.of();
    private OuterSearch.@Nullable Outer unplacedOuter;
    private boolean searchAwaitsErrands;
    private long sleepsAtMark;
    private long blocksAtMark;

    RouteFinder(Workshop workshop, Backend backend, Trail trail, Errands errands) {
        this.workshop = workshop;
        this.backend = backend;
        this.trail = trail;
        this.errands = errands;
    }

    /** Takes the relation's reads for those of an index scan. */
    Optional<Route> ofScan(RelationFile relation) throws IOException {
        List<Sighting> seen = trail.newestFirstOf(relation);
        if (seen.size() < Locator.LEAST_BLOCKS) {
            return Optional.empty();
        }
        long[] blocks = new long[Math.min(seen.size(), MOST_BLOCKS_LOCATED)];
        Arrays.setAll(blocks, age -> seen.get(age).page.block());
        Locator locator = new Locator(workshop.pages, workshop.habits(), blocks, trail.blocksOf(relation));
        Optional<Locator.Place> place = byKeys(seen, locator);
        if (place.isEmpty()) {
            place = byLeafJustRead(relation, locator);
        }
        for (Iterator<PageFinder> finders =
                        workshop.parts.learned().findersFor(relation).iterator();
                place.isEmpty() && finders.hasNext(); ) {
            place = locator.with(finders.next());
        }
        if (place.isEmpty() && seen.size() == BLOCKS_TO_ASK) {
            askLearner(relation, blocks);
        }
        return place.map(found -> routeFrom(relation, found));
    }

    /** Takes the relation's reads for look-ups. {@code errandsHaveEnded} takes up a search that lacked pages. */
    Optional<Route> ofOuterSide(RelationFile relation, boolean errandsHaveEnded) throws IOException {
        List<Sighting> seen = trail.newestFirstOf(relation);
        int searched = Math.min(missesWhenSearched.getOrDefault(relation, 0), seen.size());
        boolean isDue = seen.size() > Math.max(MISSES_TO_SEARCH, 2 * searched);
        if (isDue && !waitsForEachRead()) {
            missesWhenSearched.put(relation, Math.max(searched, seen.size() / 2 + 2));
            return Optional.empty();
        }
        if (!isDue && !(errandsHaveEnded && searchAwaitsErrands)) {
            return Optional.empty();
        }
        Set<PageId> wanted = new HashSet<>();
        OuterSearch.Outer outer = isDue ? null : unplacedOuter;
        if (outer == null) {
            missesWhenSearched.put(relation, isDue ? seen.size() : searched);
            outer = search(seen, wanted).orElse(null);
        }
        if (outer != null) {
            wanted.clear();
        }
        Optional<Route> route = outer == null ? Optional.empty() : routeOf(outer, wanted);
        if (route.isEmpty()) {
            errands.run(wanted);
        }
        searchAwaitsErrands = route.isEmpty() && errands.areRunning();
        unplacedOuter = searchAwaitsErrands ? outer : null;
        return route;
    }

    /** The backend has begun a run of unexplained reads. */
    void markStart() {
        sleepsAtMark = backend.sleeps();
        blocksAtMark = backend.diskBlocks();
    }

    /** Since the mark, that is. Short statements wait for their client too, and reads in file order are made ahead by the kernel. */
    private boolean waitsForEachRead() {
        long sleeps = backend.sleeps() - sleepsAtMark;
        long blocks = backend.diskBlocks() - blocksAtMark;
        if (blocks > 2 * MISSES_TO_SEARCH) {
            markStart();
        }
        return (double) sleeps <= 1 + MOST_SLEEPS_PER_BLOCK * (double) blocks
                && (sleeps == 0 || blocks <= MOST_BLOCKS_READ_AHEAD + MOST_BLOCKS_PER_SLEEP * sleeps);
    }

    /** A scan has been found. */
    void startOver(Route route) {
        missesWhenSearched.clear();
        searchAwaitsErrands = false;
        List<PageId> pages = new ArrayList<>();
        for (long step = 0; step < Math.min(route.end(), FIRST_STEPS_KEPT); step++) {
            pages.add(new PageId(route.relation(), route.blockAt(step)));
        }
        lastScansFirstPages = pages;
    }

    private Optional<Locator.Place> byKeys(List<Sighting> newestFirst, Locator locator) throws IOException {
        Schema schema = workshop.schemaOf(newestFirst.getFirst().relation());
        Table table = schema.tableOf(newestFirst.getFirst().relation()).orElse(null);
        if (table == null || table.isToast()) {
            return Optional.empty();
        }
        if (!table.file().equals(newestFirst.getFirst().relation())) {
            // A look-up reads a leaf too, but a row after it.
            MissedPage leaf = trail.oldestFirst().reversed().indexOf(newestFirst.get(Locator.LEAST_BLOCKS - 1))
                            > Locator.LEAST_BLOCKS
                    ? null
                    : trail.contentOf(newestFirst.get(1)).orElse(null);
            return leaf == null || leaf.leafOf.isEmpty()
                    ? Optional.empty()
                    : workshop.keys.locateAbove(leaf.leafOf.get(), leaf.rows.getLast(), locator);
        }
        List<KeyLocator.Candidates> pages = new ArrayList<>();
        for (Sighting sighting : Iterables.limit(newestFirst, KeyLocator.MOST_PAGES)) {
            if (sighting.candidates == null) {
                sighting.candidates = trail.contentOf(sighting)
                        .map(page -> new KeyLocator.Candidates(page.rows))
                        .orElse(null);
            }
            if (sighting.candidates != null) {
                pages.add(sighting.candidates);
            }
        }
        Set<PageId> wanted = new HashSet<>();
        Optional<Locator.Place> place = workshop.keys.locate(table, pages, locator, wanted);
        errands.run(wanted);
        return place;
    }

    private Optional<Locator.Place> byLeafJustRead(RelationFile relation, Locator locator) throws IOException {
        int blocksSince = 0;
        for (Sighting sighting : trail.oldestFirst().reversed()) {
            if (!sighting.relation().equals(relation)) {
                return blocksSince >= Locator.LEAST_BLOCKS
                                && blocksSince <= BLOCKS_AFTER_LEAF
                                && workshop.pages.isCached(sighting.page)
                        ? locator.at(new IndexLevel(sighting.relation(), IndexLevel.LEAVES), sighting.page.block())
                        : Optional.empty();
            }
            blocksSince++;
        }
        return Optional.empty();
    }

    /** Only the indexes in which keys cannot be relied on are worth learning. */
    private void askLearner(RelationFile relation, long[] newestFirst) throws IOException {
        Schema schema = workshop.schemaOf(relation);
        Optional<Table> table = schema.tableOf(relation);
        List<RelationFile> unsure = table.stream()
                .flatMap(known -> known.indexes().stream())
                .filter(index -> !index.hasKnownOrder()
                        && (table.get().file().equals(relation) || index.file().equals(relation)))
                .map(Btree::file)
                .toList();
        // Look-ups go back and forth between relations, and a scan reads many blocks of one in a row.
        List<Sighting> all = trail.oldestFirst();
        boolean isMostOfTheTrail = table.isEmpty()
                || all.subList(all.size() - BLOCKS_TO_ASK, all.size()).stream()
                                .filter(each -> !each.relation().equals(relation))
                                .count()
                        <= BLOCKS_TO_ASK / 6;
        if (isMostOfTheTrail && (table.isEmpty() || !unsure.isEmpty())) {
            workshop.parts
                    .learner()
                    .accept(new Learner.Question(
                            backend.pid(),
                            relation,
                            newestFirst,
                            table.isEmpty() ? backend.possibleIndexesOf(relation) : () -> unsure));
        }
    }

    private Optional<OuterSearch.Outer> search(List<Sighting> newestFirst, Set<PageId> wanted) throws IOException {
        List<MissedPage> misses = new ArrayList<>();
        for (Sighting sighting : Iterables.limit(newestFirst, MOST_MISSES_SEARCHED)) {
            trail.contentOf(sighting).ifPresent(misses::addFirst);
        }
        if (misses.isEmpty() || misses.getFirst().table.indexes().isEmpty()) {
            return Optional.empty();
        }
        Schema schema = workshop.schemaOf(misses.getFirst().id.relation());
        List<PageId> seen = new ArrayList<>(lastScansFirstPages);
        trail.oldestFirst().forEach(sighting -> seen.add(sighting.page));
        List<Table> open = Stream.concat(seen.stream().map(PageId::relation), backend.openRelations().stream())
                .flatMap(relation -> schema.tableOf(relation).map(Table::file).stream())
                .distinct()
                .flatMap(table -> schema.tableOf(table).stream())
                .toList();
        return new OuterSearch(workshop.pages, misses, cachedAtLastSearch)
                .among(seen, open, workshop.tools.known(), wanted);
    }

    private Optional<Route> routeOf(OuterSearch.Outer outer, Set<PageId> wanted) throws IOException {
        Table table = outer.table();
        List<Row> rows = outer.rowsInFileOrder();
        long tableBlocks = trail.blocksOf(table.file());
        List<List<Row>> newestFirst = outer.rowsByMiss().reversed();
        long[] blocks = newestFirst.stream()
                .mapToLong(each -> each.getFirst().block())
                .distinct()
                .toArray();
        Optional<Locator.Place> place = blocks.length < Locator.LEAST_BLOCKS
                ? Optional.empty()
                : workshop.keys.locate(
                        table,
                        newestFirst.stream().map(KeyLocator.Candidates::new).toList(),
                        new Locator(workshop.pages, workshop.habits(), blocks, tableBlocks),
                        wanted);
        if (place.isPresent() || rows.isEmpty() || !wanted.isEmpty()) {
            return place.map(found -> routeFrom(table.file(), found));
        }
        long first = rows.getFirst().block();
        long last = rows.getLast().block();
        boolean isDense = last - first < (long) DENSE_BLOCKS_PER_ROW * (rows.size() - 1);
        Optional<Route> bitmap = isDense
                ? Optional.empty()
                : BitmapRoute.through(
                        table, rows, workshop.pages, workshop.tools.descender(), workshop.habits(), wanted);
        return bitmap.isPresent() || !wanted.isEmpty()
                ? bitmap
                : Optional.of(new FileRoute(
                        table.file(),
                        first,
                        last,
                        tableBlocks,
                        isDense ? Optional.empty() : Optional.of(workshop.pages)));
    }

    private Route routeFrom(RelationFile relation, Locator.Place place) {
        RelationFile index = place.level().index();
        workshop.parts.learned().noteUse(index);
        return new IndexRoute(
                workshop.pages, relation, place, workshop.schemaOf(index).btreeAt(index), workshop.habits());
    }
}
