package pgahead.index.chase;

/** What a page is read ahead for. The names are a metric's labels. */
public enum Purpose {
    /** The rows and leaves of the scan itself. */
    SCAN,
    /** The inner side of a nested loop, a subquery, or the check of a foreign key. */
    JOIN,
    TOAST,
    /** The leaves that an UPDATE adds entries to. */
    INDEX_UPKEEP,
    /** An HNSW index's pages, for a search, an insert or a vacuum. */
    VECTOR_SEARCH
}
