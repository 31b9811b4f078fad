package pgahead.watch;

import java.util.List;
import pgahead.postgres.live.Wait;
import pgahead.postgres.settings.Setting;

/** How a query reads. Only {@code pg_monitor} is at hand, which may see no plans, so this is told from waits and counters. */
enum ReadPattern {
    ONE_AT_A_TIME,
    /** Of large values, which are fetched one at a time under any plan. */
    TOAST,
    /** Of scattered pages, with several asked for ahead. */
    BITMAP,
    SEQUENTIAL;

    /** Only a scan that reads ahead asks the kernel to, and that takes little of its time. */
    private static final double TELLING_PREFETCH_SHARE = 0.005;

    private static final double BLOCKS_OF_LONG_READS = 4;

    /** The counts are those of the tables that it names, to which other queries add. */
    static ReadPattern of(QueryTally query, Counters.Table counts, Surroundings server) {
        boolean longReads = query.blocksPerRead() >= BLOCKS_OF_LONG_READS;
        if (longReads || 2 * query.asynchronousSeconds() >= query.readSeconds()) {
            return longReads ? SEQUENTIAL : BITMAP;
        }
        double toastSeconds = query.files.where(
                file -> server.relationNames().getOrDefault(file, "").endsWith("(TOAST)"));
        if (query.files.total() > 0
                ? 3 * toastSeconds > query.files.total()
                : 2 * counts.toastBlocks() > counts.heapBlocks()) {
            return TOAST;
        }
        // Where scans that read ahead have a wait event of their own, its absence is evidence enough.
        boolean asynchronous = !List.of("", "sync").contains(server.setting(Setting.IO_METHOD.settingName()))
                && server.concurrencyOf(query.role, query.database) > 0;
        if (asynchronous) {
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
}
