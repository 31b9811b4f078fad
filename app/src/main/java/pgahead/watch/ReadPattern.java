package pgahead.watch;

import java.util.List;
import pgahead.measure.Named;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.Wait;

/** How a query reads. Only {@code pg_monitor} is at hand, which may see no plans, so this is told from waits and counters. */
public enum ReadPattern {
    ONE_AT_A_TIME,
    /** Of large values, which are fetched one at a time under any plan. */
    TOAST,
    /** Of scattered pages, with several asked for ahead. */
    BITMAP,
    SEQUENTIAL,
    /** Of VACUUM, ANALYZE and autovacuum, which no plan governs. */
    VACUUM;

    /** Only a scan that reads ahead asks the kernel to, and that takes little of its time. */
    private static final double TELLING_PREFETCH_SHARE = 0.005;

    private static final double BLOCKS_OF_LONG_READS = 4;

    /**
     * @param counts of its tables, to which other queries add
     * @param toastShare of its reads that were seen, those of TOAST
     * @param readsAheadVisibly whether its scans that read ahead would have a wait event of their own
     */
    static ReadPattern of(QueryTally query, Counters.Table counts, double toastShare, boolean readsAheadVisibly) {
        if (query.backendType.equals(Look.AUTOVACUUM)
                || List.of("vacuum", "analyze", "analyse").contains(query.text.firstWord())) {
            return VACUUM;
        }
        // A base backup and the first copy of a subscription read whole files.
        if (query.backendType.equals(Look.WAL_SENDER) || query.blocksPerRead() >= BLOCKS_OF_LONG_READS) {
            return SEQUENTIAL;
        }
        if (2 * query.asynchronousSeconds() >= query.readSeconds()) {
            return BITMAP;
        }
        if (query.files.total() > 0 ? 3 * toastShare > 1 : 2 * counts.toastBlocks() > counts.heapBlocks()) {
            return TOAST;
        }
        if (readsAheadVisibly) {
            return ONE_AT_A_TIME;
        }
        if (query.waits.of(Wait.PREFETCH) >= TELLING_PREFETCH_SHARE * query.readSeconds()
                || counts.bitmapRows() > 4 * counts.indexRows() + counts.heapBlocks() / 4) {
            return BITMAP;
        }
        // A row that is looked up accounts for one block at most.
        return counts.sequentialRows() > 0 && 4 * (counts.indexRows() + counts.bitmapRows()) < counts.heapBlocks()
                ? SEQUENTIAL
                : ONE_AT_A_TIME;
    }

    boolean hasLongReads() {
        return this == SEQUENTIAL || this == VACUUM;
    }

    @Override
    public String toString() {
        return Named.withHyphens(this);
    }
}
