package pgahead.warm;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import pgahead.cache.CachedFile;
import pgahead.cache.ClusterFiles;
import pgahead.cache.RelationFile;

/** Drops relations from the page cache. */
public final class Eviction {
    private static final int TRIES = 20;
    private static final Duration PAUSE = Duration.ofMillis(100);

    private Eviction() {}

    /**
     * A dirty page stays until it has been written, which asking to drop it sets off. Syncing would be quicker, but could
     * take for itself a write error that the server has to see.
     *
     * @return what is cached afterwards
     */
    public static CacheStatus evict(ClusterFiles cluster, List<Catalog.Relation> relations) throws IOException {
        for (int tries = 1; ; tries++) {
            for (Catalog.Relation relation : relations) {
                for (RelationFile file : cluster.filesOf(relation.file())) {
                    cluster.withOpen(file, CachedFile::evict);
                }
            }
            CacheStatus after = CacheStatus.take(cluster, Optional.empty(), relations);
            if (tries == TRIES || after.total().cachedBytes().orElse(0L) == 0) {
                return after;
            }
            LockSupport.parkNanos(PAUSE.toNanos());
        }
    }
}
