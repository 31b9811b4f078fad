package pgahead.pagecache;

import java.io.IOException;
import java.util.Optional;
import java.util.OptionalLong;
import pgahead.postgres.datadir.RelationFile;

/** Fills the page cache with blocks of relations' main forks that become known only a few at a time. For one thread. */
public interface Prefetcher {
    /** A read that has ended, well or not. */
    record Ended(RelationFile relation, long latencyNanos, Optional<String> failure) {}

    /** True if the block exists, is not on its way, and is not known to be cached. */
    boolean lacks(RelationFile relation, long block) throws IOException;

    /** The blocks must have just been found lacking. The read starts with the next {@link #awaitOldest}. */
    void add(RelationFile relation, long firstBlock, int blocks) throws IOException;

    /** Whether {@link #add} would have to wait for the rate limit. */
    boolean isThrottled();

    int readsUnderWay();

    int readsUnderWay(long tablespace);

    /** Of all processes, at the disk that holds the relation; empty if that cannot be seen. */
    OptionalLong requestsAtDisk(RelationFile relation);

    /** Starts the reads that have been added, and waits for the oldest. One must be under way. */
    Ended awaitOldest() throws IOException;

    /** To be called often, so that a dropped file is let go of. */
    void closeOldFiles();
}
