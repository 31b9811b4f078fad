package pgahead.replay.inspect;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import pgahead.postgres.datadir.RelationKeys;
import pgahead.util.Io;
import pgahead.util.Threads;
import pgahead.wal.BlockReference;
import pgahead.wal.WalRecord;

/** Counts what replay of a range would have to do, a part on each processor. */
public final class WalCensus {
    private static final int MAX_THREADS = 8;

    /** Enough that the threads end together, even if one is slower. */
    private static final int PARTS_PER_THREAD = 12;

    private static final Duration WARM_UP = Duration.ofMillis(250);

    private final WalRange range;
    private final RelationKeys names = new RelationKeys();
    private RelationCensus[] relations = {};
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
        WalCensus first = new WalCensus(range);
        first.add(range.reader().record());
        int threadCount = Math.min(MAX_THREADS, Runtime.getRuntime().availableProcessors());
        List<Io.Supplier<WalRange>> others = range.split(PARTS_PER_THREAD * threadCount);
        try (ThreadPoolExecutor threads =
                new ThreadPoolExecutor(1, threadCount, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>())) {
            Deque<Future<WalCensus>> parts = new ArrayDeque<>();
            parts.add(threads.submit(first::count));
            others.forEach(other -> parts.add(threads.submit(() -> new WalCensus(other.get()).count())));
            try {
                widenAfterWarmUp(threads);
                return Optional.of(summary(firstLsn, parts, known));
            } finally {
                parts.forEach(part -> part.cancel(false));
            }
        }
    }

    /** Until the decoder is compiled, further threads would fight over its profile, and take the compiler's processor. */
    private static void widenAfterWarmUp(ThreadPoolExecutor threads) {
        threads.shutdown();
        if (!Uninterruptibles.awaitTerminationUninterruptibly(threads, WARM_UP)) {
            threads.setCorePoolSize(threads.getMaximumPoolSize());
        }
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
            if (id == relations.length) {
                makeRoom();
            }
            relations[id].add(block);
            imageBytes += block.imageBytes();
        }
    }

    private void makeRoom() {
        int known = relations.length;
        relations = Arrays.copyOf(relations, 2 * known + 1);
        for (int id = known; id < relations.length; id++) {
            relations[id] = new RelationCensus();
        }
    }

    /** Takes the parts as they end, in order, so that only a few are in memory. */
    private static WalSummary summary(long firstLsn, Deque<Future<WalCensus>> parts, RelationNames known)
            throws IOException {
        Map<String, RelationCensus> merged = new LinkedHashMap<>();
        long endLsn = 0;
        long records = 0;
        long imageBytes = 0;
        WalCensus part;
        // What lies beyond the end, or beyond damage, does not count.
        do {
            part = Threads.resultOf(parts.remove());
            for (int id = 0; id < part.names.count(); id++) {
                merged.merge(part.names.relation(id).locator(), part.relations[id], RelationCensus::followedBy);
            }
            endLsn = part.records > 0 ? part.endLsn : endLsn;
            records += part.records;
            imageBytes += part.imageBytes;
        } while (part.range.isHandedOver());
        return WalSummary.of(
                part.range,
                firstLsn,
                endLsn,
                records,
                imageBytes,
                merged.entrySet().stream()
                        .map(entry -> entry.getValue().summary(entry.getKey(), known.of(entry.getKey())))
                        .filter(relation -> relation.blocks() > 0)
                        .sorted(Comparator.comparingLong(WalSummary.Blocks::blocksToRead)
                                .thenComparingLong(WalSummary.Blocks::blocks)
                                .reversed())
                        .toList());
    }
}
