package pgahead.pagecache;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Fills the page cache with blocks of files, which it opens only for reading. It does as it is told. For one thread. */
public interface Loader extends Closeable {
    /** Adjacent blocks, numbered from the file's start. */
    record Run(Path file, int firstBlock, int blocks) {}

    /** All that a forecast may ask of a loader. */
    interface CacheView {
        /** True if the block exists, is not on its way, and is not known to be cached. */
        boolean lacks(Path file, int block) throws IOException;
    }

    CacheView cache();

    /** Its first block must have just been found lacking. It starts with the next wait. Returns how many requests the device will get. */
    int add(Run run) throws IOException;

    /** Starts the reads that have been added, waits for the oldest, and returns the nanoseconds that it took. */
    long awaitOldest(Tally tally) throws IOException;

    /** Loads blocks of one directory as fast as the disk allows, through gaps where that pays. No read may be under way. */
    void loadAll(List<FileBlocks> files, Tally tally) throws IOException;

    /** That may be under way, and files that {@link #loadAll} can take. Each may need a descriptor or two. */
    int mostReads();

    /** To be called often, so that a dropped file is let go of. */
    void closeOldFiles();
}
