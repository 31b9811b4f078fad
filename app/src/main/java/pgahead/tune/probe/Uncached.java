package pgahead.tune.probe;

import java.util.Comparator;
import java.util.List;
import pgahead.measure.Samples;

/** Tells the reads that reached storage from those that a cache served. PostgreSQL counts both alike, so only time can. */
record Uncached(double thresholdUs) {
    /** The page cache answers in less, even into a buffer that has never been touched; hardly any disk does. */
    private static final double FASTEST_DISK_US = 30;
    /** On a slow disk, a cached read that was held up is still far quicker than a real one. */
    private static final double SHARE_OF_USUAL = 0.25;

    static Uncached learntFrom(List<PageReads.Fetch> fetches) {
        List<Double> slow = fetches.stream()
                .map(PageReads.Fetch::us)
                .filter(us -> us > FASTEST_DISK_US)
                .toList();
        double usualUs = slow.isEmpty() ? 0 : Samples.of(slow).median();
        return new Uncached(Math.max(FASTEST_DISK_US, SHARE_OF_USUAL * usualUs));
    }

    List<Double> timesIn(PageReads.Batch batch) {
        return fetchesIn(batch).stream().map(PageReads.Fetch::us).toList();
    }

    /** The slowest, and no more of them than the server says it had to read. */
    List<PageReads.Fetch> fetchesIn(PageReads.Batch batch) {
        return batch.fetches().stream()
                .filter(fetch -> fetch.us() > thresholdUs)
                .sorted(Comparator.comparingDouble(PageReads.Fetch::us).reversed())
                .limit(batch.reads())
                .toList();
    }
}
