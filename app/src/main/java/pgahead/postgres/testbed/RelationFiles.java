package pgahead.postgres.testbed;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import pgahead.linux.LinuxFile;
import pgahead.pagecache.Eviction;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.live.Catalog;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockReader;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadStream;
import pgahead.util.Units;

/** The files of a scratch cluster's tables and indexes, by relation. Catalogs are left out, and so stay cached. */
record RelationFiles(Map<String, List<Path>> byRelation) {
    private static final double TOLERANCE = 0.01;

    static RelationFiles of(Session session, Path dataDirectory) throws IOException {
        ClusterFiles cluster = ClusterFiles.of(DataDirectory.at(dataDirectory));
        Map<String, List<Path>> byRelation = new HashMap<>();
        new Catalog(session)
                .all().stream()
                        .filter(relation ->
                                !relation.system() && List.of("table", "index").contains(relation.kind()))
                        .forEach(relation -> byRelation.put(relation.name(), cluster.pathsOf(relation.file())));
        return new RelationFiles(byRelation);
    }

    long bytes() {
        return all().stream().mapToLong(path -> path.toFile().length()).sum();
    }

    /** Dirty pages cannot be evicted. A scratch server runs without fsync, and a fresh copy has not been written out yet. */
    static void sync(List<Path> files) throws IOException {
        for (Path path : files) {
            try (LinuxFile file = LinuxFile.openForReading(path, false)) {
                file.sync();
            }
        }
    }

    /** Returns whether all are now verified to be out of the page cache. */
    static boolean evict(List<Path> files) throws IOException {
        return Eviction.ofFiles(files) <= TOLERANCE;
    }

    /** The relations are named as a plan names them. */
    void load(Set<String> relations) throws IOException {
        try (BlockReader reader = BlockReader.builder().build()) {
            for (Path path : relations.stream()
                    .flatMap(name -> byRelation.getOrDefault("public." + name, List.of()).stream())
                    .toList()) {
                try (BlockFile file = reader.open(path);
                        ReadStream stream =
                                reader.prefetch(file, BlockSource.range(0, Files.size(path) / Units.BLOCK_BYTES))) {
                    while (stream.next()) {
                        // Each block is in the page cache once it is delivered.
                    }
                }
            }
        }
    }

    List<Path> all() {
        return byRelation.values().stream().flatMap(List::stream).toList();
    }
}
