package pgahead.index.follow;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.index.catalog.Schema;
import pgahead.index.catalog.Table;
import pgahead.index.route.ResultRoute;
import pgahead.index.route.Route;
import pgahead.pagecache.PageId;
import pgahead.postgres.datadir.RelationFile;

/** One backend's {@link PursuedIndex}es: several where a table has partitions. */
final class Pursuits {
    private static final int MOST_INDEXES = 16;

    /** A backend that has left an index alone for this long has begun another statement. */
    private static final long IDLE_NANOS = 500_000_000;

    private final Workshop workshop;
    private final List<PursuedIndex> all = new ArrayList<>();

    Pursuits(Workshop workshop) {
        this.workshop = workshop;
    }

    List<PursuedIndex> all() {
        return all;
    }

    boolean areHelping() {
        for (PursuedIndex pursued : all) {
            if (pursued.isHelping()) {
                return true;
            }
        }
        return false;
    }

    /** Null unless the page is of a kind of index that can be pursued. */
    @Nullable
    PursuedIndex of(Sighting sighting) throws IOException {
        RelationFile relation = sighting.relation();
        for (PursuedIndex pursued : all) {
            if (pursued.index.equals(relation)) {
                return pursued;
            }
        }
        if (relation.looksLikeCatalog()
                || workshop.schemaOf(relation).tableOf(relation).isPresent()) {
            return null;
        }
        for (Pursuit.Kind kind : workshop.parts.kinds()) {
            Optional<Pursuit> pursuit = kind.pursue(relation, workshop.pages);
            if (pursuit.isPresent()) {
                if (all.size() >= MOST_INDEXES) {
                    all.removeFirst().account();
                }
                all.add(new PursuedIndex(relation, pursuit.get(), workshop, sighting));
                return all.getLast();
            }
        }
        return null;
    }

    /** If the page is of a table that has just been searched, or of its TOAST: the rows among which the result is. */
    Optional<Route> resultAround(PageId page) {
        for (PursuedIndex pursued : all.reversed()) {
            Schema schema = workshop.schemaOf(pursued.index);
            RelationFile table = schema.tablesOfOtherIndexes().get(pursued.index);
            Table missed = schema.tableOf(page.relation()).orElse(null);
            if (table != null
                    && missed != null
                    && (page.relation().equals(table)
                            || schema.tableOf(table)
                                    .filter(owner -> owner.toastOid() == missed.oid())
                                    .isPresent())) {
                long[] rows = pursued.takeLikelyRows();
                return rows.length == 0 ? Optional.empty() : Optional.of(new ResultRoute(table, pursued.index, rows));
            }
        }
        return Optional.empty();
    }

    void endIdle(long nowNanos) {
        for (int index = all.size() - 1; index >= 0; index--) {
            if (nowNanos - all.get(index).sawNanos > IDLE_NANOS) {
                all.remove(index).account();
            }
        }
    }

    void endAll() {
        all.forEach(PursuedIndex::account);
        all.clear();
    }
}
