package pgahead.testbed;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.common.Units;
import pgahead.linux.LinuxFile;
import pgahead.sql.Session;
import pgahead.stream.BlockFile;
import pgahead.stream.BlockReader;
import pgahead.stream.BlockSource;
import pgahead.stream.ReadStream;

/** The files of a scratch cluster's tables and indexes, and their share in the page cache. Catalogs stay cached. */
final class RelationFiles {
    private static final double TOLERANCE = 0.01;
    private static final int EVICTION_TRIES = 100;
    private static final Duration EVICTION_PAUSE = Duration.ofMillis(20);

    private final Map<String, List<Path>> byRelation;

    private RelationFiles(Map<String, List<Path>> byRelation) {
        this.byRelation = byRelation;
    }

    static RelationFiles of(Session session, Path dataDirectory) throws IOException {
        Map<String, List<Path>> byRelation = new HashMap<>();
        for (List<String> row : session.rows("SELECT relname, pg_relation_filepath(oid) FROM pg_class"
                + " WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')")) {
            Path first = dataDirectory.resolve(row.get(1));
            byRelation.put(
                    row.getFirst(),
                    Stream.concat(
                                    Stream.of(first),
                                    IntStream.iterate(1, segment -> segment + 1)
                                            .mapToObj(segment -> Path.of(first + "." + segment))
                                            .takeWhile(Files::exists))
                            .toList());
        }
        return new RelationFiles(byRelation);
    }

    long bytes() throws IOException {
        long bytes = 0;
        for (Path file : files(byRelation.keySet())) {
            bytes += Files.size(file);
        }
        return bytes;
    }

    /** Dirty pages cannot be evicted, and the server itself runs without fsync. */
    void sync() throws IOException {
        for (Path path : files(byRelation.keySet())) {
            try (LinuxFile file = LinuxFile.openForReading(path, false)) {
                file.sync();
            }
        }
    }

    /** Returns whether all are now verified to be out of the page cache. */
    boolean evict() throws IOException {
        boolean evicted = true;
        for (Path path : files(byRelation.keySet())) {
            evicted = evicted && evict(path);
        }
        return evicted;
    }

    void load(Set<String> relations) throws IOException {
        try (BlockReader reader = BlockReader.builder().build()) {
            for (Path path : files(relations)) {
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

    private static boolean evict(Path path) throws IOException {
        long bytes = Files.size(path);
        try (LinuxFile file = LinuxFile.openForReading(path, false)) {
            for (int tries = 0; tries < EVICTION_TRIES; tries++) {
                file.evict(0, 0);
                if (file.residentShare(0, bytes) <= TOLERANCE) {
                    return true;
                }
                // What the last run read ahead may still be arriving.
                LockSupport.parkNanos(EVICTION_PAUSE.toNanos());
            }
            return false;
        }
    }

    private List<Path> files(Set<String> relations) {
        return relations.stream()
                .flatMap(relation -> byRelation.getOrDefault(relation, List.of()).stream())
                .toList();
    }
}
