package pgahead.wal;

/** The files of one relation, in the order of PostgreSQL's fork numbers. */
public enum Fork {
    /** The table or index itself. */
    MAIN,
    /** The free-space map. */
    FSM,
    /** The visibility map. */
    VM,
    /** What an unlogged relation is reset to after a crash. */
    INIT
}
