package pgahead.index.btree;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import pgahead.index.catalog.Btree;
import pgahead.index.catalog.Table;
import pgahead.index.rows.Row;
import pgahead.pagecache.PageId;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;

/**
 * Finds a scan's place from the rows of the last few pages that it read. Each row's key leads to a leaf, and the scan's leaf is the one to
 * which a row of every page leads. That takes only the index's inner pages, so its size does not matter.
 */
public final class KeyLocator {
    /** Some rows, of which a scan has fetched one. */
    public static final class Candidates {
        private final List<Row> rows;
        private final Map<RelationFile, Set<Descender.Stop>> leavesByIndex = new HashMap<>();

        public Candidates(List<Row> rows) {
            this.rows = rows;
        }
    }

    /** Enough to single out a leaf also where a page has hundreds of rows, and the index few leaves. */
    public static final int MOST_PAGES = 8;

    private static final int MOST_INDEXES = 16;
    private static final int MOST_CACHED_LEAVES_TRIED = 24;
    private static final int MOST_LEAVES_READ = 2;

    private final RelationPages pages;
    private final Descender descender;

    public KeyLocator(RelationPages pages, Descender descender) {
        this.pages = pages;
        this.descender = descender;
    }

    /** The locator judges each leaf. If none will do, {@code wanted} gets the pages that are worth reading before another try. */
    public Optional<Locator.Place> locate(
            Table table, List<Candidates> newestFirst, Locator locator, Set<PageId> wanted) throws IOException {
        Set<PageId> lacking = new HashSet<>();
        for (Btree index : Iterables.limit(table.indexes(), newestFirst.size() < 2 ? 0 : MOST_INDEXES)) {
            if (index.plainKeys() == 0) {
                continue;
            }
            Set<Descender.Stop> common = stopsOf(index, newestFirst.getFirst());
            int agreeing = 1;
            for (;
                    agreeing < newestFirst.size()
                            && (agreeing < Locator.LEAST_BLOCKS || common.size() > MOST_LEAVES_READ);
                    agreeing++) {
                Set<Descender.Stop> fewer = new HashSet<>(common);
                fewer.retainAll(stopsOf(index, newestFirst.get(agreeing)));
                if (fewer.isEmpty()) {
                    break;
                }
                common = fewer;
            }
            int tried = 0;
            for (Descender.Stop stop : agreeing < 2 ? Set.<Descender.Stop>of() : common) {
                PageId page = new PageId(index.file(), stop.block());
                if (stop.hasArrived() && pages.isCached(page)) {
                    Optional<Locator.Place> place = tried++ < MOST_CACHED_LEAVES_TRIED
                            ? locator.at(new IndexLevel(index.file(), IndexLevel.LEAVES), stop.block())
                            : Optional.empty();
                    if (place.isPresent()) {
                        return place;
                    }
                } else if (agreeing >= Locator.LEAST_BLOCKS
                        && (!stop.hasArrived() || common.size() <= MOST_LEAVES_READ)) {
                    lacking.add(page);
                }
            }
        }
        wanted.addAll(lacking);
        return Optional.empty();
    }

    /** For a scan that reads only leaves: the place in the parent of the one that has this entry. */
    public Optional<Locator.Place> locateAbove(Btree index, Row entry, Locator locator) throws IOException {
        Descender.Stop parent = index.plainKeys() == 0
                ? Descender.Stop.NOWHERE
                : descender.descend(index, index.keyOf(entry), entry.address(), IndexLevel.PARENTS);
        return parent.hasArrived() && pages.isCached(new PageId(index.file(), parent.block()))
                ? locator.at(new IndexLevel(index.file(), IndexLevel.PARENTS), parent.block())
                : Optional.empty();
    }

    private Set<Descender.Stop> stopsOf(Btree index, Candidates candidates) throws IOException {
        Set<Descender.Stop> stops = candidates.leavesByIndex.get(index.file());
        if (stops == null) {
            stops = new HashSet<>();
            boolean areAllLeaves = true;
            for (Row row : candidates.rows) {
                Descender.Stop stop = descender.descend(index, index.keyOf(row), row.address(), IndexLevel.LEAVES);
                if (stop.block() >= 0) {
                    stops.add(stop);
                    areAllLeaves &= stop.hasArrived();
                }
            }
            if (areAllLeaves) {
                candidates.leavesByIndex.put(index.file(), stops);
            }
        }
        return stops;
    }
}
