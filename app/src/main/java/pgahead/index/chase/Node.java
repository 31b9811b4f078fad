package pgahead.index.chase;

import java.util.ArrayList;
import java.util.List;
import pgahead.index.catalog.Table;

/** One table in a query's plan, as far as that has been made out, and the look-ups that its rows lead to. */
final class Node {
    final Table table;
    final int depth;
    final List<Link> links = new ArrayList<>();

    Node(Table table, int depth) {
        this.table = table;
        this.depth = depth;
    }

    /** That are expected to be read for one of its rows, besides the row's own. */
    double pagesPerRow() {
        double pages = 0;
        for (Link link : links) {
            pages += link.filter.isWorthChasing() ? link.pagesPerLookUp() : 0;
        }
        return pages;
    }
}
