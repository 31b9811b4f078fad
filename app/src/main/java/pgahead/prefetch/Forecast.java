package pgahead.prefetch;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import pgahead.pagecache.Loader;
import pgahead.pagecache.Tally;
import pgahead.prefetch.budget.Priority;

/** One waiter's coming reads, in the order in which it needs them. */
public interface Forecast {
    /** Reads are issued only in the first. */
    enum State {
        /** The waiter is going on, and more of its blocks are worth having. */
        NEEDED,
        /** All that is known, or worth having yet, has been asked for. */
        COVERED,
        /** The waiter has not been seen to go on, or has been seen elsewhere. It may have ended. */
        DOUBTFUL,
        /** Nothing more will be needed. */
        OVER
    }

    State state();

    Priority priority();

    /** How many blocks the waiter can get through before it needs the next read. The least goes first. */
    long leadBlocks();

    /** A file on the disk that the next read is for. */
    Path nextFile();

    /** The next read, which is then issued. It may be empty only if the forecast has moved on, or left {@link State#NEEDED}. */
    Optional<Loader.Run> next(Loader.CacheView cache, int mostBlocks) throws IOException;

    /** Where its reads are counted. */
    Tally tally();

    /** That read has ended, so its pages can be looked into without waiting. */
    default void arrived(Loader.Run run) throws IOException {}
}
