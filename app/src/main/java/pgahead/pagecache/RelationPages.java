package pgahead.pagecache;

import java.io.IOException;
import pgahead.postgres.datadir.RelationFile;

/** The pages of relations' main forks, which may change or go at any moment. Blocks count from the relation's start. */
public interface RelationPages {
    /** Is given each page in turn, in an array that is then reused. */
    @FunctionalInterface
    interface Visitor {
        /** Returns false to stop. */
        boolean visit(long block, byte[] page);
    }

    /** The block count is 0 once the relation has been dropped. */
    record Extent(long blocks, long modifiedEpochMillis) {}

    Extent extentOf(RelationFile relation) throws IOException;

    /** False if there is no such block. */
    boolean read(RelationFile relation, long block, byte[] page) throws IOException;

    /** Reads all of it in order, without pushing anything out of the page cache. Returns false if the visitor stopped it. */
    boolean scan(RelationFile relation, Visitor visitor) throws IOException;
}
