package pgahead.stream.engine;

/** When and how a read is made. */
public enum Issue {
    /** By a blocking call, when the consumer reaches it. */
    ON_ARRIVAL,
    /** Now, by the stream's method. */
    AHEAD,
    /** As {@link #AHEAD}, but io_uring hands it to a kernel thread even if it is cached. */
    AHEAD_OFFLOADED
}
