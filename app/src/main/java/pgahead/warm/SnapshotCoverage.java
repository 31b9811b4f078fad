package pgahead.warm;

import java.io.IOException;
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
import pgahead.util.Units;
import pgahead.util.UntrustedException;

/** How much of a snapshot is in the page cache. Looking reads nothing. */
final class SnapshotCoverage {
    /** A little always goes, with temporary and rewritten tables. */
    private static final double NOTABLE_MISSING_SHARE = 0.1;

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
        Snapshot.forEach(snapshot, Snapshot.Origin.of(data), entry -> {
            if (relations.isEmpty() || relations.contains(entry.file().relation())) {
                coverage.count(cluster.pathOf(entry.file()), entry.cached());
            }
            return true;
        });
        return coverage;
    }

    /** 0 if none of its blocks exists, so that no gate opens on a useless snapshot. */
    double cachedShare() {
        return (double) cachedBlocks / (double) Math.max(1, existingBlocks);
    }

    Optional<String> warning() {
        long missingBlocks = listedBlocks - existingBlocks;
        return listedBlocks == 0
                ? Optional.of("The snapshot lists no blocks.")
                : Optional.of(
                                Units.percent((double) missingBlocks / (double) listedBlocks)
                                        + " of the snapshot's blocks do not exist here, and are not counted. The snapshot is old, or this standby lags.")
                        .filter(_ -> (double) missingBlocks >= NOTABLE_MISSING_SHARE * (double) listedBlocks);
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
