package pgahead.replay.inspect;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import pgahead.postgres.datadir.RelationKeys;
import pgahead.util.Threads;
import pgahead.wal.BlockReference;
import pgahead.wal.WalRecord;

/** Counts what replay of a range would have to do, a part on each processor. */
public final class WalCensus {
    private static final int MAX_THREADS = 8;

    private final WalRange range;
    private final RelationKeys names = new RelationKeys();
    private final List<RelationCensus> relations = new ArrayList<>();
    private long endLsn;
    private long records;
    private long imageBytes;

    private WalCensus(WalRange range) {
        this.range = range;
    }

    /** Empty if the range has no record. */
    public static Optional<WalSummary> take(WalRange range, RelationNames known) throws IOException {
        if (!range.next()) {
            return Optional.empty();
        }
        long firstLsn = range.reader().record().lsn();
        List<WalCensus> parts = new ArrayList<>(List.of(new WalCensus(range)));
        parts.getFirst().add(range.reader().record());
        range.split(Math.min(MAX_THREADS, Runtime.getRuntime().availableProcessors()))
                .forEach(other -> parts.add(new WalCensus(other)));
        try (ExecutorService threads = Executors.newFixedThreadPool(parts.size())) {
            Threads.all(
                    threads,
                    parts.stream().<Callable<WalCensus>>map(part -> part::count).toList());
        }
        // What lies beyond the end, or beyond damage, does not count.
        int last = (int)
                parts.stream().takeWhile(part -> part.range.isHandedOver()).count();
        return Optional.of(summary(firstLsn, parts.subList(0, last + 1), known));
    }

    private WalCensus count() throws IOException {
        try (range) {
            while (range.next()) {
                add(range.reader().record());
            }
        }
        return this;
    }

    private void add(WalRecord record) {
        records++;
        endLsn = record.endLsn();
        for (int index = 0; index < record.blockCount(); index++) {
            BlockReference block = record.block(index);
            int id = names.idOf(block);
            if (id == relations.size()) {
                relations.add(new RelationCensus());
            }
            relations.get(id).add(block);
            imageBytes += block.imageBytes();
        }
    }

    private static WalSummary summary(long firstLsn, List<WalCensus> parts, RelationNames known) {
        Map<String, RelationCensus> merged = new LinkedHashMap<>();
        for (WalCensus part : parts) {
            for (int id = 0; id < part.relations.size(); id++) {
                merged.merge(part.names.relation(id).locator(), part.relations.get(id), RelationCensus::followedBy);
            }
        }
        return WalSummary.of(
                parts.getLast().range,
                firstLsn,
                parts.stream().filter(part -> part.records > 0).toList().getLast().endLsn,
                parts.stream().mapToLong(part -> part.records).sum(),
                parts.stream().mapToLong(part -> part.imageBytes).sum(),
                merged.entrySet().stream()
                        .map(entry -> entry.getValue().summary(entry.getKey(), known.of(entry.getKey())))
                        .filter(relation -> relation.blocks() > 0)
                        .sorted(Comparator.comparingLong(WalSummary.Blocks::blocksToRead)
                                .thenComparingLong(WalSummary.Blocks::blocks)
                                .reversed())
                        .toList());
    }
}
