package pgahead.warm;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import pgahead.pagecache.CachedFile;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.live.Catalog;
import pgahead.util.UntrustedException;
import pgahead.wal.Fork;

/** How much of a snapshot is in the page cache. Looking reads nothing. */
final class SnapshotCoverage {
    private long listedBlocks;
    private long existingBlocks;
    private long cachedBlocks;

    private SnapshotCoverage() {}

    /** Of the chosen relations' blocks, or of all if there are none. */
    static SnapshotCoverage of(SnapshotSource snapshot, DataDirectory data, List<Catalog.Relation> chosen)
            throws IOException {
        ClusterFiles cluster = ClusterFiles.of(data);
        SnapshotCoverage coverage = new SnapshotCoverage();
        Set<RelationFile> relations =
                chosen.stream().map(Catalog.Relation::file).collect(Collectors.toSet());
        boolean standby = data.recoversFromElsewhere();
        Snapshot.forEach(snapshot, Snapshot.Origin.of(data), entry -> {
            if ((relations.isEmpty() || relations.contains(entry.file().relation()))
                    && !(standby && isUnlogged(entry.file(), cluster))) {
                coverage.count(cluster.pathOf(entry.file()), entry.cached());
            }
            return true;
        });
        return coverage;
    }

    /** A block that does not exist here is not cached. 0 if none is listed, so that no gate opens on a useless snapshot. */
    double cachedShare() {
        return (double) cachedBlocks / (double) Math.max(1, listedBlocks);
    }

    double missingShare() {
        return (double) (listedBlocks - existingBlocks) / (double) Math.max(1, listedBlocks);
    }

    Optional<String> warning() {
        return Optional.of("The snapshot lists no blocks.").filter(_ -> listedBlocks == 0);
    }

    /** A standby never gets such a table's rows, and it is empty after a promotion, so waiting for it would be in vain. */
    private static boolean isUnlogged(RelationFile file, ClusterFiles cluster) {
        return Files.exists(cluster.pathOf(file.with(Fork.INIT, 0)));
    }

    private void count(Path path, BitSet blocks) throws IOException {
        listedBlocks += blocks.cardinality();
        CachedFile.with(path, file -> {
            BitSet existing = blocks.get(0, file.blockCount());
            existingBlocks += existing.cardinality();
            cachedBlocks += file.cachedAmong(existing)
                    .orElseThrow(() -> new UntrustedException("cannot tell how much of the snapshot is cached. "
                            + CacheStatus.UNKNOWN + " Run this as the server's user"))
                    .cardinality();
        });
    }
}
