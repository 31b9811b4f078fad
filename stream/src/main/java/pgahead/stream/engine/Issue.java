package pgahead.stream.engine;

/** When and how a read is made. */
public enum Issue {
    /** By a blocking call, when the consumer reaches it. */
    ON_ARRIVAL,
    /** Now, by the stream's method. */
    AHEAD,
    /** Copied at once, by the stream's own thread, if it is in the page cache; otherwise as {@link #AHEAD}. */
    AHEAD_UNLESS_CACHED,
    /** As {@link #AHEAD_UNLESS_CACHED}, and with the kernel's read-ahead even if the file has that turned off. */
    AHEAD_WITH_KERNEL,
    /** As {@link #AHEAD}, but io_uring hands it to a kernel thread even if it is cached. */
    AHEAD_OFFLOADED,
    /** As {@link #AHEAD}, but a method that may choose has another thread fetch it into the page cache. */
    AHEAD_ON_SECOND_CORE
}
