package pgahead.index.rehearsal;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.pagecache.PageId;

/** A database of orders and their customers, and the pages that queries on it read, repeats included. */
public final class MadeUpQueries {
    public static final int ID = 0;
    public static final int RANK = 1;
    public static final int CUSTOMER = 2;
    public static final int STATE = 3;
    public static final int STATES = 10;

    public final MadeUpTable orders;
    public final MadeUpTable customers;

    /** Both tables have so many rows, 20 to a page. */
    public MadeUpQueries(int rows) {
        orders = new MadeUpTable(
                20_000,
                rows,
                20,
                3,
                List.of(
                        row -> row,
                        row -> MadeUpTable.scattered(row, 1, 1L << 31),
                        row -> MadeUpTable.scattered(row, 2, rows),
                        row -> MadeUpTable.scattered(row, 3, STATES)));
        customers =
                new MadeUpTable(20_010, rows, 20, 1, List.of(row -> row, row -> MadeUpTable.scattered(row, 4, rows)));
    }

    public List<MadeUpTable> tables() {
        return List.of(orders, customers);
    }

    /** Orders in the order of one of their indexes, and what is done with each. */
    public List<PageId> indexScan(int column, int fromEntry, int count, IntFunction<List<PageId>> forEach) {
        List<PageId> pages = new ArrayList<>(orders.descentTo(column, fromEntry));
        for (int entry = fromEntry; entry < fromEntry + count; entry++) {
            pages.add(orders.leafOf(column, entry));
            pages.add(orders.pageOf(orders.rowAt(column, entry)));
            pages.addAll(forEach.apply(orders.rowAt(column, entry)));
        }
        return pages;
    }

    /** The orders of a range of ranks, in file order. */
    public List<PageId> bitmapScan(int fromEntry, int count, IntFunction<List<PageId>> forEach) {
        List<PageId> pages = new ArrayList<>(orders.descentTo(RANK, fromEntry));
        IntStream.range(fromEntry, fromEntry + count).forEach(entry -> pages.add(orders.leafOf(RANK, entry)));
        IntStream.range(fromEntry, fromEntry + count)
                .map(entry -> orders.rowAt(RANK, entry))
                .sorted()
                .forEach(row -> {
                    pages.add(orders.pageOf(row));
                    pages.addAll(forEach.apply(row));
                });
        return pages;
    }

    public List<PageId> customerOf(int order) {
        return customer((int) orders.value(order, CUSTOMER));
    }

    public List<PageId> customer(int id) {
        return Stream.concat(customers.descentTo(ID, id).stream(), Stream.of(customers.pageOf(id)))
                .toList();
    }

    /** The leaves to which a new version of the order is added. */
    public List<PageId> upkeepOf(int order) {
        return Stream.of(RANK, CUSTOMER)
                .flatMap(column ->
                        orders.descentTo(column, orders.entryOf(column, orders.value(order, column) + 1) - 1).stream())
                .toList();
    }
}
