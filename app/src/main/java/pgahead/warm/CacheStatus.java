package pgahead.warm;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.host.Host;
import pgahead.host.Machine;
import pgahead.host.SystemFiles;
import pgahead.pagecache.CachedFile;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.live.Catalog;
import pgahead.result.CommandResult;
import pgahead.result.ResultFormat;
import pgahead.util.Io;
import pgahead.util.Units;

/**
 * What {@code warm status} prints and saves. Its fields are a promise to scripts.
 *
 * @param relations the most cached first
 * @param snapshotCachedShare of the blocks of a snapshot, if one was given
 * @param snapshotMissingShare those of them that do not exist here, and so are not cached
 */
public record CacheStatus(
        @JsonProperty("format") int format,
        @JsonProperty("command") String command,
        @JsonProperty("machine") Machine machine,
        @JsonProperty("warnings") List<String> warnings,
        @JsonProperty("total") Row total,
        @JsonProperty("relations") List<Row> relations,
        @JsonProperty("snapshot_cached_share") Optional<Double> snapshotCachedShare,
        @JsonProperty("snapshot_missing_share") Optional<Double> snapshotMissingShare)
        implements CommandResult {
    /**
     * A relation with all its forks, or a sum of relations.
     *
     * @param relation {@code tablespace/database/file}
     * @param name the same, where no connection gives one
     * @param cachedBytes empty where the kernel will not tell
     */
    public record Row(
            @JsonProperty("relation") String relation,
            @JsonProperty("name") String name,
            @JsonProperty("kind") String kind,
            @JsonProperty("system") boolean system,
            @JsonProperty("bytes") long bytes,
            @JsonProperty("cached_bytes") Optional<Long> cachedBytes,
            @JsonProperty("cached_share") Optional<Double> cachedShare) {
        static Row of(Catalog.Relation relation, long bytes, Optional<Long> cachedBytes) {
            return new Row(
                    relation.file().locator(),
                    relation.name(),
                    relation.kind(),
                    relation.system(),
                    bytes,
                    cachedBytes,
                    share(cachedBytes, bytes));
        }

        /** Unknown if any part is. */
        public static Row sum(String name, List<Row> rows) {
            long bytes = rows.stream().mapToLong(Row::bytes).sum();
            Optional<Long> cached = rows.stream().map(Row::cachedBytes).reduce(Optional.of(0L), CacheStatus::plus);
            return new Row("", name, "", false, bytes, cached, share(cached, bytes));
        }

        private static Optional<Double> share(Optional<Long> cachedBytes, long bytes) {
            return cachedBytes.map(cached -> bytes == 0 ? 0 : Units.significant((double) cached / bytes));
        }
    }

    public static final String COMMAND = "warm status";

    static final String UNKNOWN =
            "The kernel tells what is cached only to a file's owner, or a user who may write it, and never on ZFS.";

    /** Of the chosen relations, or of all if there are none. */
    public static CacheStatus take(ClusterFiles cluster, Optional<Catalog> catalog, List<Catalog.Relation> chosen)
            throws IOException {
        Map<RelationFile, Catalog.Relation> names = new HashMap<>();
        (chosen.isEmpty() && catalog.isPresent() ? catalog.get().all() : chosen)
                .forEach(relation -> names.put(relation.file(), relation));
        Map<RelationFile, Row> rows = new LinkedHashMap<>();
        Io.Consumer<RelationFile> count = name -> CachedFile.with(cluster.pathOf(name), file -> {
            Catalog.Relation relation = names.getOrDefault(name.relation(), Catalog.unnamed(name.relation()));
            Row row = Row.of(
                    relation,
                    (long) file.blockCount() * Units.BLOCK_BYTES,
                    file.cached().map(blocks -> (long) blocks.cardinality() * Units.BLOCK_BYTES));
            rows.merge(
                    name.relation(),
                    row,
                    (one, other) -> Row.of(
                            relation, one.bytes() + other.bytes(), plus(one.cachedBytes(), other.cachedBytes())));
        });
        if (chosen.isEmpty()) {
            cluster.forEach(count);
        }
        for (Catalog.Relation relation : chosen) {
            for (RelationFile file : cluster.filesOf(relation.file())) {
                count.accept(file);
            }
        }
        List<Row> sorted = rows.values().stream()
                .sorted(Comparator.<Row>comparingLong(row -> row.cachedBytes().orElse(0L))
                        .thenComparingLong(Row::bytes)
                        .reversed())
                .toList();
        Row total = Row.sum("all", sorted);
        return new CacheStatus(
                ResultFormat.CURRENT,
                COMMAND,
                Host.inspect(cluster.dataDirectory(), SystemFiles.REAL).machine(),
                total.cachedBytes().isEmpty() ? List.of(UNKNOWN) : List.of(),
                total,
                sorted,
                Optional.empty(),
                Optional.empty());
    }

    CacheStatus with(SnapshotCoverage coverage) {
        return new CacheStatus(
                format,
                command,
                machine,
                Stream.concat(warnings.stream(), coverage.warning().stream()).toList(),
                total,
                relations,
                Optional.of(Units.significant(coverage.cachedShare())),
                Optional.of(Units.significant(coverage.missingShare())));
    }

    private static Optional<Long> plus(Optional<Long> one, Optional<Long> other) {
        return one.flatMap(first -> other.map(second -> first + second));
    }
}
