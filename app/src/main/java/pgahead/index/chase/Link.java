package pgahead.index.chase;

/** A look-up that a query makes for the rows of one node, and that is made ahead of it. */
final class Link {
    /** With more matches than these, the inner side is a scan of its own, and is found as one. */
    static final int MAX_MATCHES = 4096;

    final KeyGuess keys;
    final Node to;
    final Filter filter;

    /** How many of a look-up's rows are fetched. It starts at none, as for an index-only scan, and grows when the backend waits for more. */
    int mostMatches;

    /** Look-ups before this position have been given to the filter. */
    double judgedPosition;

    /** Rows that the backend has waited for while none were being fetched. */
    int rowsAwaited;

    /** Whether it has once fetched more than was used. */
    boolean isDoubted;

    private double meanMatches = 1;

    Link(KeyGuess keys, Filter filter) {
        this.keys = keys;
        this.filter = filter;
        to = new Node(keys.table, keys.from.depth + 1);
    }

    Purpose purpose() {
        return keys.table.isToast() ? Purpose.TOAST : isUpkeep() ? Purpose.INDEX_UPKEEP : Purpose.JOIN;
    }

    boolean isUpkeep() {
        return mostMatches == 0 && keys.leadsBackToItsRow();
    }

    void countMatches(int count) {
        meanMatches += (count - meanMatches) / 4;
    }

    double pagesPerLookUp() {
        return 1 + (mostMatches == 0 ? to.pagesPerRow() : Math.min(meanMatches, mostMatches) * (1 + to.pagesPerRow()));
    }
}
