package pgahead.index.follow;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import pgahead.index.chase.Purpose;
import pgahead.pagecache.Tally;
import pgahead.postgres.datadir.RelationFile;

/** What has been done since the start. A scan's use of its blocks is counted when it ends. For the following thread. */
final class Totals {
    /**
     * What was done for one scan.
     *
     * @param weights how its used blocks divide
     * @param waitedNanos for those that were still on their way
     */
    record Served(
            RelationFile guide, long loadedBlocks, long usedBlocks, Map<Purpose, Long> weights, long waitedNanos) {}

    final Tally tally;
    final Map<Purpose, Double> savedSeconds = zeros(Purpose.class);
    final Map<Wait, Double> waitedSeconds = zeros(Wait.class);

    /** Since the last status line, by the index or table that gave the route. */
    final Map<RelationFile, Long> recentlyUsedByGuide = new HashMap<>();

    long scans;
    long prefetched;
    long used;
    long unused;
    long requests;

    private long countedReads;
    private double lastReadNanos;

    Totals(Consumer<String> failures) {
        tally = new Tally(failures);
    }

    static <E extends Enum<E>> Map<E, Double> zeros(Class<E> keys) {
        Map<E, Double> zeros = new EnumMap<>(keys);
        EnumSet.allOf(keys).forEach(key -> zeros.put(key, 0.0));
        return zeros;
    }

    void countRead(Wait reason, double nanos) {
        countedReads++;
        lastReadNanos = nanos;
        waitedSeconds.merge(reason, nanos / 1e9, Double::sum);
    }

    /** Takes the count of all reads that backends have waited for, seen or not. */
    void countUnseen(long allReads) {
        waitedSeconds.merge(
                Wait.UNSEEN, (double) Math.max(0, allReads - countedReads) * lastReadNanos / 1e9, Double::sum);
        countedReads = Math.max(countedReads, allReads);
    }

    /** Returns the nanoseconds that it was spared: a read's time for each block that it used, less what it still waited for them. */
    long count(Served served, double readNanos) {
        double unhelpedNanos = (double) served.usedBlocks() * readNanos;
        double savedNanos = Math.max(0, unhelpedNanos - (double) served.waitedNanos());
        long weights =
                served.weights().values().stream().mapToLong(Long::longValue).sum();
        scans++;
        used += served.usedBlocks();
        unused += served.loadedBlocks() - served.usedBlocks();
        waitedSeconds.merge(Wait.DISK, (unhelpedNanos - savedNanos) / 1e9, Double::sum);
        served.weights()
                .forEach((purpose, weight) -> savedSeconds.merge(
                        purpose, savedNanos / 1e9 * (double) weight / (double) Math.max(1, weights), Double::sum));
        recentlyUsedByGuide.merge(served.guide(), served.usedBlocks(), Long::sum);
        return (long) savedNanos;
    }
}
