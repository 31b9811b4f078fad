package pgahead.pagecache;

import java.io.IOException;
import java.util.BitSet;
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

    /** Whether {@link #read} would not wait. Where the kernel will not tell, that is so of what {@link #noteCached} has lately heard of. */
    boolean isCached(PageId page) throws IOException;

    void noteCached(PageId page);

    /** Among the relation's first blocks; none where the kernel will not tell. A gigabyte takes a few milliseconds. */
    BitSet cachedBlocks(RelationFile relation, int endBlock) throws IOException;

    /** Closes the files that have been open for so long, which is how one that has grown or been dropped is noticed. */
    void closeFilesOlderThan(long nanos);

    /** Reads all of it in order, without pushing anything out of the page cache. Returns false if the visitor stopped it. */
    boolean scan(RelationFile relation, Visitor visitor) throws IOException;
}
