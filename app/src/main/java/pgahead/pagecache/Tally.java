package pgahead.pagecache;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.function.Consumer;

/** What became of blocks that were wanted in the page cache. For the loading thread. */
public final class Tally {
    private final Consumer<String> failures;
    long loadedBlocks;
    long missingBlocks;
    long requests;
    long bytesRead;
    long failedRequests;
    private long cachedBlocks;
    private long failedBlocks;

    public Tally(Consumer<String> failures) {
        this.failures = failures;
    }

    /** Clears the blocks that are cached or do not exist, and counts them. */
    public FileBlocks sift(FileBlocks wanted) {
        BitSet blocks = wanted.blocks();
        int asked = blocks.cardinality();
        if (asked == 0) {
            return wanted;
        }
        try (CachedFile file = CachedFile.open(wanted.file()).orElse(null)) {
            int endBlock = file == null ? 0 : file.blockCount();
            if (blocks.length() > endBlock) {
                blocks.clear(endBlock, blocks.length());
                missingBlocks += asked - blocks.cardinality();
            }
            BitSet cached =
                    file == null ? new BitSet() : file.cachedAmong(blocks).orElseGet(BitSet::new);
            cachedBlocks += cached.cardinality();
            blocks.andNot(cached);
        } catch (IOException failure) {
            fail(blocks.cardinality(), String.valueOf(failure.getMessage()));
            blocks.clear();
        }
        return wanted;
    }

    /** Counts a block that has been cached, or lost its file, since it was sifted. */
    public void passOver(Path file) {
        boolean exists = Files.exists(file);
        cachedBlocks += exists ? 1 : 0;
        missingBlocks += exists ? 0 : 1;
    }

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

    public long failedBlocks() {
        return failedBlocks;
    }

    public long requests() {
        return requests;
    }

    public long failedRequests() {
        return failedRequests;
    }

    /** With the gaps that were read through. */
    public long bytesRead() {
        return bytesRead;
    }

    public long blocks() {
        return loadedBlocks + cachedBlocks + missingBlocks + failedBlocks;
    }

    void fail(long blocks, String why) {
        failedBlocks += blocks;
        failures.accept(why);
    }
}
