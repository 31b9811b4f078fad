package pgahead.watch;

import pgahead.measure.Named;

/** What bears on whether another plan could help a query that reads one page at a time. */
public enum QueryForm {
    /** Each run reads so few that there is nothing to read ahead. */
    FEW_PAGES,
    /** ORDER BY with LIMIT, whose order an index may have to give. */
    ORDERED_LIMIT,
    JOIN,
    /** It searches a pgvector HNSW index, as an insert into one does too. */
    VECTOR_SEARCH,
    PLAIN,
    /** It writes, or names no table, and {@code prove} would not run it. */
    OTHER;

    boolean mayHaveBetterPlan() {
        return this == ORDERED_LIMIT || this == JOIN || this == PLAIN;
    }

    @Override
    public String toString() {
        return Named.withHyphens(this);
    }
}
