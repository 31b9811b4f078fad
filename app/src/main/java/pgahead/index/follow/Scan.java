package pgahead.index.follow;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import pgahead.index.btree.Route;
import pgahead.pagecache.Loader;
import pgahead.pagecache.Tally;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.prefetch.Forecast;
import pgahead.prefetch.budget.DiskBudget;
import pgahead.prefetch.budget.Priority;

/**
 * One backend's walk along one route, and the forecast of its reads.
 *
 * <pre>
 *   passed │ served: the lead │ known │ in pages of the index not yet read
 *       reached             next
 * </pre>
 *
 * Nothing shows where a scan will stop, and the lead is wasted when it does. So the lead is a share of what the backend has read so far.
 */
final class Scan implements Forecast {
    /** Enough for a network volume's full rate, as long as the backend's progress is seen promptly. */
    private static final int FIRST_LEAD_BLOCKS = 24;

    private static final int MOST_LEAD_BLOCKS = 1024;
    private static final int READS_PER_LEAD_BLOCK = 8;

    /** A neighbour that is needed this soon is worth reading early, to save a request. */
    private static final int MERGE_WITHIN_STEPS = 64;

    /** A block of another scan is on the route by chance now and then, so a leap further than this needs a second sighting. */
    private static final int TRUSTED_LEAP_STEPS = 64;

    /** Parallel workers take a leaf each, so one of them skips about as many as there are others. */
    private static final int MAX_SKIPPED_PAGES = 8;

    private static final int DOUBTFUL_MISSES = 2;

    /** Blocks in shared buffers look uncached from outside. That shows when the backend passes them without reading. */
    private static final int UNREAD_BLOCKS_TOLERATED = 128;

    final RelationFile relation;
    final Route route;
    private final ClusterFiles cluster;
    private final Totals totals;
    private final Map<Long, Path> filesBySegment = new HashMap<>();
    private final Pace pace;
    private final DiskBudget disk;
    private final long patienceReads;
    private final long callsAtStart;
    private final Set<Long> loadedSteps = new HashSet<>();
    private OptionalDouble deviceNanos = OptionalDouble.empty();
    private long reached;
    private long next = 1;
    private long leapStep = -1;
    private long announcedPage;
    private long loaded;
    private long loadedAndPassed;
    private long callsWhenReached;
    private long callsSince;
    private long callsAtFirstLoad;
    private long firstLoadNanos;
    private int misses;
    private boolean parallel;
    private boolean blocked;
    private boolean goingOn = true;
    long reachedNanos;

    Scan(RelationFile relation, Route route, WatchedBackend.Context context, Pace pace, long readCalls) {
        long nowNanos = context.clock().nanos();
        cluster = context.cluster();
        totals = context.totals();
        this.relation = relation;
        this.route = route;
        patienceReads = context.patience().readsFor(route.level());
        this.pace = pace;
        disk = context.budgets().of(fileOf(0));
        callsAtStart = readCalls;
        callsWhenReached = callsAtStart;
        reachedNanos = nowNanos;
    }

    RelationFile index() {
        return route.level().index();
    }

    long loadedBlocks() {
        return loaded;
    }

    /** The others were past its end. */
    long passedBlocks() {
        return Math.min(loaded, loadedAndPassed + presumedReads());
    }

    /** Parallel workers read each other's blocks, so their own reads say little. */
    long usedBlocks() {
        return parallel ? passedBlocks() : Math.min(passedBlocks(), readsSinceFirstLoad() + presumedReads());
    }

    long savedNanos() {
        return pace.savedNanos(usedBlocks(), reachedNanos - firstLoadNanos, deviceNanos);
    }

    @Override
    public long leadBlocks() {
        return loaded - loadedAndPassed - presumedReads();
    }

    int allowedLeadBlocks() {
        return reads() < patienceReads || isFutile()
                ? 0
                : (int) Math.min(
                        MOST_LEAD_BLOCKS,
                        FIRST_LEAD_BLOCKS + Math.max(reads(), parallel ? loadedAndPassed : 0) / READS_PER_LEAD_BLOCK);
    }

    boolean isFutile() {
        return !parallel && loadedAndPassed > UNREAD_BLOCKS_TOLERATED + 2 * readsSinceFirstLoad();
    }

    @Override
    public State state() {
        if (!goingOn || misses >= DOUBTFUL_MISSES) {
            return State.DOUBTFUL;
        }
        return blocked || leadBlocks() >= allowedLeadBlocks() ? State.COVERED : State.NEEDED;
    }

    @Override
    public Priority priority() {
        return Priority.AWAITED;
    }

    @Override
    public Path nextFile() {
        return fileOf(0);
    }

    @Override
    public Tally tally() {
        return totals.tally;
    }

    /** Only the backend's reads show that the scan has not ended, so none is added while it makes none. */
    void looked(boolean isReading) {
        goingOn = isReading;
    }

    /** A backend that never has to wait cannot be seen, but its reads can be counted. */
    void counted(long readCalls) {
        callsSince = misses == 0 ? readCalls - callsWhenReached : callsSince;
    }

    /** Returns whether the block is on the route. */
    boolean saw(long block, long readCalls, boolean amongParallelWorkers, long nowNanos) throws IOException {
        parallel |= amongParallelWorkers;
        long step = route.stepOf(block);
        for (int skipped = 0;
                step < 0
                        && (parallel
                                ? misses == 0 && skipped < MAX_SKIPPED_PAGES
                                : skipped == 0
                                        && route.end() <= Math.max(next, reached + readCalls - callsWhenReached) + 1)
                        && route.extend(reached);
                skipped++) {
            step = route.stepOf(block);
        }
        boolean trusted = step <= Math.max(next, reached + readCalls - callsWhenReached) + TRUSTED_LEAP_STEPS
                || (leapStep >= 0 && step > leapStep && step <= leapStep + TRUSTED_LEAP_STEPS);
        if (step < 0 || !trusted) {
            leapStep = step;
            misses++;
            return false;
        }
        if (step > reached) {
            for (; reached < step; reached++) {
                loadedAndPassed += loadedSteps.remove(reached + 1) ? 1 : 0;
            }
            next = Math.max(next, reached + 1);
            callsWhenReached = readCalls;
            callsSince = 0;
            reachedNanos = nowNanos;
            misses = 0;
            leapStep = -1;
            blocked = false;
        }
        return true;
    }

    /** The soonest read that is needed, or else none, after reading one more page of the index. */
    @Override
    public Optional<Loader.Run> next(Loader.CacheView cache, int mostBlocks) throws IOException {
        for (; next < route.end(); next++) {
            // The index's next page is asked for early enough to be there when it is read.
            if (route.end() - next < FIRST_LEAD_BLOCKS && route.nextPage() != announcedPage) {
                announcedPage = route.nextPage();
                Path file = cluster.pathOf(cluster.fileOf(index(), announcedPage));
                if (announcedPage != 0 && cache.lacks(file, inFile(announcedPage))) {
                    totals.requests++;
                    return Optional.of(new Loader.Run(file, inFile(announcedPage), 1));
                }
            }
            long first = route.blockAt(next);
            if (claim(first, cache)) {
                long end = first + 1;
                while (end - first < mostBlocks && inFile(end) > 0 && claim(end, cache)) {
                    end++;
                }
                while (end - first < mostBlocks && inFile(first) > 0 && claim(first - 1, cache)) {
                    first--;
                }
                totals.requests++;
                totals.prefetched += end - first;
                next++;
                return Optional.of(new Loader.Run(fileOf(first), inFile(first), (int) (end - first)));
            }
        }
        blocked = !route.extend(reached);
        return Optional.empty();
    }

    private boolean claim(long block, Loader.CacheView cache) throws IOException {
        long step = route.stepOf(block);
        boolean wanted = step >= next
                && step < next + MERGE_WITHIN_STEPS
                && !loadedSteps.contains(step)
                && cache.lacks(fileOf(block), inFile(block));
        if (wanted) {
            loadedSteps.add(step);
        }
        if (wanted && loaded++ == 0) {
            callsAtFirstLoad = callsWhenReached;
            firstLoadNanos = reachedNanos;
            deviceNanos = disk.latencyNanos();
        }
        return wanted;
    }

    private Path fileOf(long block) {
        return filesBySegment.computeIfAbsent(
                block / cluster.blocksPerFile(), _ -> cluster.pathOf(cluster.fileOf(relation, block)));
    }

    private int inFile(long block) {
        return (int) (block % cluster.blocksPerFile());
    }

    private long reads() {
        return callsWhenReached - callsAtStart;
    }

    private long readsSinceFirstLoad() {
        return callsWhenReached - callsAtFirstLoad;
    }

    /** The reads may be those of its next statement, so they are believed only so far. */
    private long presumedReads() {
        return Math.min(callsSince, allowedLeadBlocks());
    }
}
