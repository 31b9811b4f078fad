package pgahead.pagecache;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What became of the blocks that a {@link CacheLoader} was given. For the loading thread. */
public final class Tally {
    long loadedBlocks;
    long cachedBlocks;
    long missingBlocks;
    long missingFiles;
    long shortenedFiles;
    long failedBlocks;
    long requests;
    long bytesRead;

    @Nullable
    String firstFailure;

    public long loadedBlocks() {
        return loadedBlocks;
    }

    /** Found in the page cache, and so not read. */
    public long cachedBlocks() {
        return cachedBlocks;
    }

    /** In a file that is not there, or past the end of one. */
    public long missingBlocks() {
        return missingBlocks;
    }

    public long missingFiles() {
        return missingFiles;
    }

    public long shortenedFiles() {
        return shortenedFiles;
    }

    public long failedBlocks() {
        return failedBlocks;
    }

    public long requests() {
        return requests;
    }

    /** With the gaps that were read through. */
    public long bytesRead() {
        return bytesRead;
    }

    public Optional<String> firstFailure() {
        return Optional.ofNullable(firstFailure);
    }

    public long blocks() {
        return loadedBlocks + cachedBlocks + missingBlocks + failedBlocks;
    }

    void fail(long blocks, String why) {
        failedBlocks += blocks;
        firstFailure = firstFailure == null ? why : firstFailure;
    }
}
