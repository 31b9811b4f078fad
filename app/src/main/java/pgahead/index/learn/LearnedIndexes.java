package pgahead.index.learn;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import pgahead.index.btree.PageFinder;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.RelationFile;
import pgahead.stream.engine.Clock;

/** What is known of indexes, within a budget of memory. The learner changes it, and any thread may ask. */
public final class LearnedIndexes {
    /** One index, as it was when it was read. */
    static final class Entry {
        final PageFinder leaves;
        final PageFinder parents;
        final RelationPages.Extent extent;
        final long learnedNanos;

        /** After this long it is read again if it has been written to, and a scan is not found in it. */
        final long freshNanos;

        volatile long usedNanos;

        Entry(PageFinder leaves, PageFinder parents, RelationPages.Extent extent, long learnedNanos, long freshNanos) {
            this.leaves = leaves;
            this.parents = parents;
            this.extent = extent;
            this.learnedNanos = learnedNanos;
            this.freshNanos = freshNanos;
            usedNanos = learnedNanos;
        }

        long bytes() {
            return leaves.bytes() + parents.bytes();
        }
    }

    /** One that has been used since is not given up for another, or two could push each other out for ever. */
    private static final long KEPT_NANOS = Duration.ofMinutes(10).toNanos();

    private final long budgetBytes;
    private final Clock clock;
    private final Map<RelationFile, Entry> byIndex = new ConcurrentHashMap<>();
    private final Map<RelationFile, List<RelationFile>> indexesByTable = new ConcurrentHashMap<>();
    private volatile int changes;

    public LearnedIndexes(long budgetBytes, Clock clock) {
        this.budgetBytes = budgetBytes;
        this.clock = clock;
    }

    /** Those that may know the order in which a table's blocks, or an index's own leaves, are being read. */
    public List<PageFinder> findersFor(RelationFile relation) {
        Entry own = byIndex.get(relation);
        return own != null
                ? List.of(own.parents)
                : indexesByTable.getOrDefault(relation, List.of()).stream()
                        .map(byIndex::get)
                        .filter(Objects::nonNull)
                        .map(entry -> entry.leaves)
                        .toList();
    }

    /** A scan has been found in it. */
    public void noteUse(RelationFile index) {
        get(index).ifPresent(entry -> entry.usedNanos = clock.nanos());
    }

    /** Grows whenever a scan that could not be found may now be. */
    public int changes() {
        return changes;
    }

    public int count() {
        return byIndex.size();
    }

    public long bytes() {
        return byIndex.values().stream().mapToLong(Entry::bytes).sum();
    }

    public long budgetBytes() {
        return budgetBytes;
    }

    Optional<Entry> get(RelationFile index) {
        return Optional.ofNullable(byIndex.get(index));
    }

    /** Gives up the index's own entry, and then those unused for longest, only if that frees enough. Returns the bytes that are free. */
    long makeRoom(RelationFile index, long wantedBytes) {
        long freeBytes = budgetBytes - bytes();
        List<RelationFile> givenUp = new ArrayList<>();
        for (Map.Entry<RelationFile, Entry> held : byIndex.entrySet().stream()
                .sorted(Comparator.comparingLong(
                        each -> each.getKey().equals(index) ? Long.MIN_VALUE : each.getValue().usedNanos))
                .toList()) {
            if (freeBytes < wantedBytes
                    && (held.getKey().equals(index) || clock.nanos() - held.getValue().usedNanos > KEPT_NANOS)) {
                freeBytes += held.getValue().bytes();
                givenUp.add(held.getKey());
            }
        }
        if (freeBytes >= wantedBytes) {
            givenUp.forEach(byIndex::remove);
        }
        return budgetBytes - bytes();
    }

    synchronized void put(RelationFile index, Entry entry) {
        byIndex.put(index, entry);
        changes++;
    }

    synchronized void associate(RelationFile table, RelationFile index) {
        List<RelationFile> known = indexesByTable.getOrDefault(table, List.of());
        if (!table.equals(index) && !known.contains(index)) {
            indexesByTable.put(
                    table,
                    Stream.concat(known.stream().filter(byIndex::containsKey), Stream.of(index))
                            .toList());
            changes++;
        }
    }

    void forgetDropped(RelationPages pages) throws IOException {
        for (Map<RelationFile, ?> known : List.of(byIndex, indexesByTable)) {
            for (RelationFile relation : List.copyOf(known.keySet())) {
                if (pages.extentOf(relation).blocks() == 0) {
                    known.remove(relation);
                }
            }
        }
    }
}
