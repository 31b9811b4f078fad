package pgahead.index.backends;

/** How the server's reads are seen, if they are. The names are a metric's labels. */
public enum Sight {
    /** No server runs in the data directory. */
    WAITING,
    WATCHING_PROCESSES,
    WATCHING_SQL,
    /** This user may not see the server's reads. */
    BLIND,
    DIRECT_IO
}
