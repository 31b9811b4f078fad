package pgahead.index.backends;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.Io;

/** A backend that has been found waiting for one read after another. */
public interface Backend extends AutoCloseable {
    /** A block of a relation's main fork, counted from the relation's start. */
    record Read(RelationFile relation, long block) {}

    long pid();

    boolean isParallelWorker();

    /** From one of its waits to the next when it was found, which is what a read costs it without help. */
    long nanosPerRead();

    /** Empty while it computes, or waits for anything else. */
    Optional<Read> awaitedRead() throws IOException;

    /** How many reads it has made since some time, whether or not they had to wait. */
    long readCalls();

    /** Relations among which the table's indexes are. The answer may be fetched on another thread. */
    Io.Supplier<List<RelationFile>> possibleIndexesOf(RelationFile table) throws IOException;

    @Override
    void close();
}
