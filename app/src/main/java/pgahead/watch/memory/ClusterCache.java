package pgahead.watch.memory;

import java.io.IOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntFunction;
import pgahead.pagecache.CachedFile;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.Units;
import pgahead.wal.Fork;

/** A cluster's tables and indexes in the kernel's cache. No file stays open, so a dropped one frees its space at once. */
public record ClusterCache(ClusterFiles cluster) implements CacheSample.DataFiles {
    /** Listing more would take more than its share of a core. */
    private static final int MAX_FILES = 100_000;

    @Override
    public Map<RelationFile, Integer> blockCounts() throws IOException {
        Map<RelationFile, Integer> blocks = new HashMap<>();
        cluster.forEach(file -> {
            if (blocks.size() >= MAX_FILES) {
                throw new IOException("there are too many files");
            }
            if (file.fork() == Fork.MAIN) {
                blocks.put(file, (int) (cluster.pathOf(file).toFile().length() / Units.BLOCK_BYTES));
            }
        });
        return blocks;
    }

    @Override
    public Cached cached(RelationFile file, IntFunction<BitSet> wanted) throws IOException {
        try (CachedFile open = CachedFile.open(cluster.pathOf(file)).orElse(null)) {
            return open == null
                    ? new Cached(new BitSet(), 0)
                    : new Cached(
                            open.cachedAmong(wanted.apply(open.blockCount()))
                                    .orElseThrow(() -> new IOException("the kernel does not tell what is cached")),
                            open.blockCount());
        }
    }
}
