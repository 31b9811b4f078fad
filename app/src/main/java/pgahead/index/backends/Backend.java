package pgahead.index.backends;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import pgahead.pagecache.PageId;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.Io;

/** A backend that has been found reading. */
public interface Backend extends AutoCloseable {

    long pid();

    boolean isParallelWorker();

    boolean isAutovacuum();

    /** Empty while it computes, or waits for anything else. */
    Optional<PageId> awaitedRead() throws IOException;

    /** For how long after its last known read it is taken to go on, by what it was doing when its read was last asked for. */
    long goingOnNanos();

    /** How many reads it has made since some time, whether or not they had to wait. */
    long readCalls();

    /** How many blocks those had brought from a disk, when they were last asked for. */
    long diskBlocks();

    /** How often it has waited since some time, for the disk, its client or anything else; 0 if that cannot be seen. */
    long sleeps();

    /** Relations among which the table's indexes are. The answer may be fetched on another thread. */
    Io.Supplier<List<RelationFile>> possibleIndexesOf(RelationFile table) throws IOException;

    /** Those that it has used lately, as far as that can be seen at once. */
    List<RelationFile> openRelations() throws IOException;

    @Override
    void close();
}
