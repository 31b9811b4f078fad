package pgahead.index.follow;

/** What backends still wait for. The names are a metric's labels. */
public enum Wait {
    /** Pages that were foreseen, and that the disk had not yet delivered. */
    DISK,
    /** The reads that it took to recognise a scan, a look-up, or the next step of a search. */
    RECOGNITION,
    /** Rows that nothing foresaw, as those of single look-ups. */
    TABLE,
    INDEX,
    TOAST,
    /** Reads that were made while nobody was looking. */
    UNSEEN
}
