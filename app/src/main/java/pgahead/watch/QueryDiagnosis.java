package pgahead.watch;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import pgahead.postgres.live.Wait;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.DepthPoint;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Units;

/** Finds why each query waits for its reads, and the one thing to do next. */
final class QueryDiagnosis {
    /** Without a cause if nothing is known that would help. */
    record Verdict(Optional<Cause> cause, String explanation, Optional<String> remedy) {
        static Verdict of(Cause cause, String explanation, String remedy) {
            return new Verdict(Optional.of(cause), explanation, Optional.of(remedy));
        }
    }

    static final String TUNE = "pgahead tune -d CONN";
    static final String INDEX_FOLLOW = "pgahead index follow -D PGDATA";
    static final String KEEP_CACHED =
            "keep its pages cached, with more memory, or after a restart with pgahead warm load";

    /** PostgreSQL 18's default, which suits any disk that can make more than one read at a time. */
    private static final int USUAL_CONCURRENCY = 16;

    private static final double AT_LIMIT_SHARE = 0.8;
    private static final double SATURATED_WORKERS_SHARE = 0.7;
    private static final double FEW_BLOCKS = 8;

    /** A shorter scan is mostly over before the follower has found it. */
    private static final double FOLLOWED_BLOCKS = 200;

    private static final double FOLLOWED_MS = 150;

    /** A scan that never has more reads under way is held back by a limit, and not by its size. */
    private static final int FEW_READS_AHEAD = 4;

    private final Observation seen;
    private final Surroundings server;
    private final boolean diskAtLimit;

    QueryDiagnosis(Observation seen, Surroundings server) {
        this.seen = seen;
        this.server = server;
        diskAtLimit = server.disk().filter(this::isKeptBusy).isPresent();
    }

    /** For a query that waits for a disk. */
    Verdict of(QueryTally query) {
        ReadPattern pattern = patternOf(query);
        if (diskAtLimit
                || (pattern == ReadPattern.SEQUENTIAL
                        && server.disk().filter(this::isAtBandwidth).isPresent())) {
            return Verdict.of(
                    Cause.DISK_LIMIT,
                    "Its reads queue at a disk that is at its limit.",
                    "Read less, by a better index or more memory, or get a faster volume.");
        }
        return switch (pattern) {
            case TOAST ->
                Verdict.of(
                        Cause.SINGLE_READS,
                        "It fetches large values from TOAST, which is read one page at a time under any plan.",
                        "No setting helps. Fetch fewer large values, or " + KEEP_CACHED + ".");
            case ONE_AT_A_TIME -> oneAtATime(query);
            case BITMAP, SEQUENTIAL -> readingAhead(query, pattern);
        };
    }

    /** From the reads themselves where the version shows them, and otherwise the tables that it names and that were read. */
    List<String> relationsOf(QueryTally query) {
        Seconds<String> named =
                query.files.groupedBy(file -> server.relationNames().getOrDefault(file, "file " + file));
        return named.total() > 0
                ? named.keys().stream()
                        .filter(name -> named.shareOf(name) >= 0.02)
                        .toList()
                : tablesOf(query)
                        .filter(table ->
                                table.getValue().heapBlocks() + table.getValue().toastBlocks() > 0)
                        .map(Map.Entry::getKey)
                        .sorted()
                        .toList();
    }

    private Verdict oneAtATime(QueryTally query) {
        Optional<Counters.Statement> counted = query.id().map(seen.counters().statements()::get);
        if (counted.filter(runs -> runs.blocksRead() < FEW_BLOCKS * runs.calls())
                .isPresent()) {
            return Verdict.of(
                    Cause.SINGLE_READS,
                    "Each run looks up a few pages, and needs one to find the next, so there is nothing to read ahead.",
                    "No setting helps. Only memory does: " + KEEP_CACHED + ".");
        }
        boolean mayBeSequential = query.files.total() == 0 && countsOf(query).equals(Counters.Table.NONE);
        String explanation = "It waits for one page at a time, as an index scan does."
                + (mayBeSequential ? " No counters of its tables were seen, so it may also be a sequential scan." : "");
        Set<String> words = query.text.words();
        if (query.text.mainTable().isEmpty()
                || words.contains("update")
                || words.contains("delete")
                || words.contains("insert")) {
            return Verdict.of(
                    Cause.SINGLE_READS,
                    explanation,
                    "Look at its plan with EXPLAIN. If no plan reads fewer pages or reads ahead, " + KEEP_CACHED + ".");
        }
        double pageCost =
                Seconds.share(server.number(Setting.RANDOM_PAGE_COST.settingName()), server.number("seq_page_cost"));
        boolean ordered = words.containsAll(List.of("order", "limit")) && !words.contains("group");
        String hope = ordered
                ? "If an index gives its ORDER BY ... LIMIT the order, no setting helps; otherwise a bitmap scan, which reads ahead, may."
                : words.contains("join")
                        ? "A nested loop cannot read ahead, and another plan helps only if it finds the rows another way."
                        : pageCost < 4
                                ? "A bitmap scan would read ahead, but at random_page_cost = "
                                        + server.setting(Setting.RANDOM_PAGE_COST.settingName())
                                        + " the planner prefers index scans."
                                : "A bitmap scan would read ahead, if the planner can be brought to pick one.";
        boolean followable = server.allowsFollower()
                && !mayBeSequential
                && !words.contains("join")
                && tablesOf(query).count() <= 1
                && isLong(query, counted);
        return Verdict.of(
                Cause.SINGLE_READS,
                explanation + " " + hope,
                !followable
                        ? "Let pgahead prove look for a better plan."
                        : ordered
                                ? "Run " + INDEX_FOLLOW + " on the server's host, which reads ahead of such a scan."
                                : "Let pgahead prove look for a better plan. If there is none, " + INDEX_FOLLOW
                                        + " reads ahead of this one.");
    }

    /** By the mean over all runs, of which some may have been cached, or else by the runs that were seen. */
    private static boolean isLong(QueryTally query, Optional<Counters.Statement> counted) {
        return counted.filter(runs -> runs.blocksRead() >= FOLLOWED_BLOCKS * runs.calls())
                        .isPresent()
                || query.sampledRuns().meanMs() >= FOLLOWED_MS;
    }

    private Verdict readingAhead(QueryTally query, ReadPattern pattern) {
        String scan = pattern == ReadPattern.BITMAP
                ? "It reads scattered pages ahead, as a bitmap scan does"
                : "It reads long runs of pages, as a sequential scan does";
        boolean throughWorkers = seen.workers
                        .result()
                        .filter(workers -> workers.count() < Setting.MAX_WORKERS)
                        .isPresent()
                && query.asynchronousSeconds() > 0;
        boolean saturated = throughWorkers && seen.workers.busyShareWhenWanted() >= SATURATED_WORKERS_SHARE;
        int concurrency = concurrencyOf(query, pattern);
        boolean low = (pattern == ReadPattern.BITMAP || query.asynchronousSeconds() > 0)
                && concurrency
                        < server.disk().map(StorageProfile::saturatingDepth).orElse(USUAL_CONCURRENCY);
        // While many requests queue for the workers, more concurrency would only lengthen that queue.
        if (saturated && seen.workers.queuedPerBusyWorker() >= (low ? 0.75 : 0.2)) {
            return Verdict.of(
                    Cause.IO_WORKERS,
                    scan + ", but its reads queue for the I/O workers.",
                    "Raise " + Setting.readyWorkers(server.version()).settingName() + ".");
        }
        if (low) {
            return Verdict.of(
                    Cause.LOW_CONCURRENCY,
                    scan + ", but only " + (concurrency <= 1 ? "one read" : concurrency + " reads") + " at a time.",
                    "Raise effective_io_concurrency.");
        }
        return new Verdict(
                Optional.empty(),
                scan + ", and no setting is seen to hold it back.",
                Optional.of("To see whether the disk is at its limit, run " + TUNE
                                + " --save FILE, and give that to watch --profile.")
                        .filter(_ -> server.disk().isEmpty()));
    }

    private int concurrencyOf(QueryTally query, ReadPattern pattern) {
        int mostSeen = query.readsAhead.keys().stream()
                .mapToInt(Integer::intValue)
                .max()
                .orElse(Integer.MAX_VALUE);
        int configured = server.concurrencyOf(query.role, query.database);
        return pattern == ReadPattern.BITMAP && mostSeen <= FEW_READS_AHEAD && query.readsAhead.total() >= 1
                ? mostSeen
                : mostSeen == Integer.MAX_VALUE ? configured : Math.max(configured, mostSeen);
    }

    /** By the number of reads at the disk, which unlike their rate is not swollen by the kernel's cache. */
    private boolean isKeptBusy(StorageProfile disk) {
        double prefetched = seen.queries().stream()
                .filter(query -> query.readSeconds() > 0
                        && query.asynchronousSeconds() == 0
                        && patternOf(query) == ReadPattern.BITMAP)
                .mapToDouble(query ->
                        query.readSeconds() * Math.max(0, server.concurrencyOf(query.role, query.database) - 1))
                .sum();
        // A small scan cannot ask for as many reads as it may, so that estimate needs the rate to bear it out.
        double depth = seen.readsAtDisk()
                + (seen.blocksPerSecond() * seen.seconds() >= disk.peakIops() * seen.readingSeconds() / 2
                        ? Seconds.share(prefetched, seen.readingSeconds())
                        : 0);
        return !disk.lowerBound() && iopsAt(disk.depthCurve(), depth) >= AT_LIMIT_SHARE * disk.peakIops();
    }

    private boolean isAtBandwidth(StorageProfile disk) {
        return !disk.lowerBound()
                && seen.blocksPerSecond() * Units.BLOCK_BYTES >= AT_LIMIT_SHARE * 1e6 * disk.peakMbPerS();
    }

    private static double iopsAt(List<DepthPoint> curve, double depth) {
        double lastDepth = 0;
        double lastIops = 0;
        for (DepthPoint point : curve) {
            double iops = Math.max(lastIops, point.iops());
            if (point.depth() >= depth) {
                return lastIops + (iops - lastIops) * (depth - lastDepth) / (point.depth() - lastDepth);
            }
            lastDepth = point.depth();
            lastIops = iops;
        }
        return lastIops;
    }

    private ReadPattern patternOf(QueryTally query) {
        return ReadPattern.of(query, countsOf(query), server);
    }

    /** A query that names no table, as one on a view or a function does, is judged by all. */
    private Counters.Table countsOf(QueryTally query) {
        boolean namesNone = query.database == server.database()
                && tablesOf(query).findAny().isEmpty()
                && 2 * query.readSeconds() > seen.waits.where(Wait::isRead);
        return (namesNone
                        ? seen.counters().tables().values().stream()
                        : tablesOf(query).map(Map.Entry::getValue))
                .reduce(Counters.Table.NONE, (one, other) -> one.plus(other, 1));
    }

    private Stream<Map.Entry<String, Counters.Table>> tablesOf(QueryTally query) {
        Map<String, Counters.Table> tables =
                query.database == server.database() ? seen.counters().tables() : Map.of();
        return query.text.words().stream()
                .flatMap(word -> Optional.ofNullable(tables.get(word)).map(table -> Map.entry(word, table)).stream());
    }
}
