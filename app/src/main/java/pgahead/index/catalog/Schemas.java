package pgahead.index.catalog;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.stream.engine.Clock;
import pgahead.util.FollowerLog;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/** Keeps the databases' schemas up to date, on a thread of its own. Any thread may ask for one. */
public final class Schemas {
    private static final class Known {
        final Schema schema;
        final List<RelationFile> sources;
        final List<RelationPages.Extent> extents;
        final long readNanos;
        final long costNanos;
        volatile long askedNanos;
        volatile long usedNanos;

        Known(Schema schema, List<RelationFile> sources, List<RelationPages.Extent> extents, long readNanos) {
            this.schema = schema;
            this.sources = sources;
            this.extents = extents;
            this.readNanos = readNanos;
            costNanos = NANOS_PER_BLOCK
                    * extents.stream().mapToLong(RelationPages.Extent::blocks).sum();
            askedNanos = readNanos;
            usedNanos = readNanos;
        }
    }

    /** So many, the most recently changed first, are kept ready before any of their queries is seen. */
    private static final int READY_DATABASES = 8;

    private static final Duration READYING_INTERVAL = Duration.ofSeconds(10);

    /** Temporary tables change a catalog all the time, so one is read again only after this many times what that takes. */
    private static final int PAUSE_OVER_COST = 300;

    private static final int PAUSE_OVER_COST_IN_USE = 20;
    private static final long NANOS_PER_BLOCK = 100_000;
    private static final long ASKING_PAUSE_NANOS = 200_000_000;
    private static final int MAX_RELATIONS = 200_000;

    private final ClusterFiles cluster;
    private final RelationPages pages;
    private final FollowerLog log;
    private final Clock clock;
    private final Map<Long, Known> byDatabase = new ConcurrentHashMap<>();
    private final BlockingQueue<Long> asked = new ArrayBlockingQueue<>(64);

    public Schemas(ClusterFiles cluster, RelationPages pages, FollowerLog log, Clock clock) {
        this.cluster = cluster;
        this.pages = pages;
        this.log = log;
        this.clock = clock;
    }

    /** Of the relation's database. It never waits: a schema that lacks the relation is read again for next time. */
    public Schema of(RelationFile relation) {
        Known known = byDatabase.get(relation.database());
        long now = clock.nanos();
        if (known == null || now - known.askedNanos > ASKING_PAUSE_NANOS) {
            if (relation.database() != 0 && !asked.contains(relation.database())) {
                var _ = asked.offer(relation.database());
            }
            if (known != null) {
                known.askedNanos = now;
                known.usedNanos = now;
            }
        }
        return known == null ? Schema.UNKNOWN : known.schema;
    }

    public Optional<String> nameOf(RelationFile relation) {
        return Optional.ofNullable(of(relation).names().get(relation));
    }

    /** Until the thread is interrupted. */
    public void run() {
        try {
            for (Long wanted = null; ; wanted = asked.poll(READYING_INTERVAL.toSeconds(), TimeUnit.SECONDS)) {
                refresh(Optional.ofNullable(wanted));
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    /** Reads that database's schema if it has changed, or else those that are kept ready. */
    public void refresh(Optional<Long> wanted) {
        try {
            Map<Long, Long> tablespaces = cluster.tablespacesByDatabase();
            byDatabase.keySet().retainAll(tablespaces.keySet());
            for (long database : wanted.map(List::of).orElseGet(() -> mostRecentlyChanged(tablespaces))) {
                Long tablespace = tablespaces.get(database);
                if (tablespace != null && isStale(database, wanted.isPresent()) && (wanted.isPresent() || hasRoom())) {
                    read(tablespace, database);
                }
            }
        } catch (IOException failure) {
            log.once(InputFiles.describe(failure));
        }
    }

    private List<Long> mostRecentlyChanged(Map<Long, Long> tablespaces) {
        return tablespaces.entrySet().stream()
                .map(entry -> Map.entry(
                        entry.getKey(),
                        cluster.fileMapOf(entry.getValue(), entry.getKey())
                                .toFile()
                                .getParentFile()
                                .lastModified()))
                .sorted(Map.Entry.<Long, Long>comparingByValue().reversed())
                .limit(READY_DATABASES)
                .map(Map.Entry::getKey)
                .toList();
    }

    private boolean isStale(long database, boolean isInUse) throws IOException {
        Known known = byDatabase.get(database);
        return known == null
                || (clock.nanos() - known.readNanos
                                > known.costNanos * (isInUse ? PAUSE_OVER_COST_IN_USE : PAUSE_OVER_COST)
                        && (known.sources.isEmpty() || !extentsOf(known.sources).equals(known.extents)));
    }

    private void read(long tablespace, long database) throws IOException {
        Known earlier = byDatabase.get(database);
        List<RelationFile> earlierSources = earlier == null ? List.of() : earlier.sources;
        List<RelationPages.Extent> extentsBefore = extentsOf(earlierSources);

        CatalogFiles files = new CatalogFiles(cluster, pages, tablespace, database);
        Schema schema = Schema.UNKNOWN;
        try {
            Optional<Schema> read = files.read();
            schema = read.orElse(schema);
            if (read.isEmpty()) {
                log.once("pg_attribute of database " + database + " is larger than "
                        + Units.size(CatalogFiles.MAX_ATTRIBUTE_BYTES) + ", so only its long index scans are followed");
            }
        } catch (NoSuchFileException dropped) {
            return;
        } catch (IOException failure) {
            log.once(InputFiles.describe(failure) + "; only its long index scans are followed");
        }
        while (!hasRoom()) {
            byDatabase.entrySet().stream()
                    .min(Comparator.comparingLong(entry -> entry.getValue().usedNanos))
                    .ifPresent(entry -> byDatabase.remove(entry.getKey()));
        }
        // A write during the reading must show as a change next time.
        List<RelationPages.Extent> extents =
                files.sources().equals(earlierSources) ? extentsBefore : extentsOf(files.sources());
        byDatabase.put(database, new Known(schema, files.sources(), extents, clock.nanos()));
    }

    private boolean hasRoom() {
        return byDatabase.values().stream()
                        .mapToInt(known -> known.schema.names().size())
                        .sum()
                < MAX_RELATIONS;
    }

    private List<RelationPages.Extent> extentsOf(List<RelationFile> files) throws IOException {
        List<RelationPages.Extent> extents = new ArrayList<>();
        for (RelationFile file : files) {
            extents.add(pages.extentOf(file));
        }
        return extents;
    }
}
