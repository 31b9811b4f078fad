package pgahead.watch;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.postgres.live.Look;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.DepthPoint;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Units;
import pgahead.watch.WatchResult.Reads;

/** Finds why each query waits for its reads. */
final class QueryDiagnosis {
    /** Without a cause if nothing is known that would help. */
    record Verdict(Optional<Cause> cause, Reads reads) {
        static Verdict of(Cause cause, Reads reads) {
            return new Verdict(Optional.of(cause), reads);
        }
    }

    private static final String CONCURRENCY = Setting.EFFECTIVE_IO_CONCURRENCY.settingName();

    /** PostgreSQL 18's default, which suits any disk that can make more than one read at a time. */
    private static final int USUAL_CONCURRENCY = 16;

    private static final double DEFAULT_PAGE_COST_RATIO = 4;
    private static final double AT_LIMIT_SHARE = 0.8;
    private static final double SATURATED_WORKERS_SHARE = 0.7;
    private static final double FEW_BLOCKS = 8;

    /** A shorter scan is mostly over before the follower has found it. */
    private static final double FOLLOWED_BLOCKS = 20;

    private static final double FOLLOWED_MS = 30;

    /** A scan that never has more reads under way is held back by a limit, and not by its size. */
    private static final int FEW_READS_AHEAD = 4;

    /** pgvector's operators. */
    private static final Pattern DISTANCE = Pattern.compile("<[-=#+~%]>");

    private final Observation seen;
    private final Surroundings server;
    private final Map<QueryTally, QueryTables> tablesByQuery = new HashMap<>();
    private final boolean diskAtLimit;

    QueryDiagnosis(Observation seen, Surroundings server) {
        this.seen = seen;
        this.server = server;
        diskAtLimit = server.disk().filter(this::isKeptBusy).isPresent();
    }

    /** For a query that waits for a disk. */
    Verdict of(QueryTally query) {
        ReadPattern pattern = patternOf(query);
        Reads plain = Reads.of(pattern, Optional.empty());
        boolean longReads = pattern == ReadPattern.SEQUENTIAL || pattern == ReadPattern.VACUUM;
        if (diskAtLimit
                || (longReads && server.disk().filter(this::isAtBandwidth).isPresent())) {
            return Verdict.of(Cause.DISK_LIMIT, plain);
        }
        if (pattern != ReadPattern.SEQUENTIAL && pattern != ReadPattern.BITMAP && searchesVectors(query, pattern)) {
            return Verdict.of(
                    Cause.SINGLE_READS,
                    new Reads(
                            Optional.of(ReadPattern.ONE_AT_A_TIME),
                            Optional.of(QueryForm.VECTOR_SEARCH),
                            false,
                            server.allowsFollower(),
                            Optional.empty()));
        }
        return switch (pattern) {
            case VACUUM -> new Verdict(Optional.empty(), plain);
            case TOAST ->
                Verdict.of(
                        Cause.SINGLE_READS,
                        new Reads(
                                Optional.of(pattern),
                                Optional.empty(),
                                false,
                                isWorthFollowing(query),
                                Optional.empty()));
            case ONE_AT_A_TIME -> Verdict.of(Cause.SINGLE_READS, oneAtATime(query));
            case BITMAP, SEQUENTIAL -> readingAhead(query, pattern);
        };
    }

    QueryTables tablesOf(QueryTally query) {
        return tablesByQuery.computeIfAbsent(query, _ -> new QueryTables(query, seen, server));
    }

    private Reads oneAtATime(QueryTally query) {
        QueryTables tables = tablesOf(query);
        Optional<Double> blocksPerCall = blocksPerCall(query);
        QueryForm form =
                blocksPerCall.filter(blocks -> blocks < FEW_BLOCKS).isPresent() ? QueryForm.FEW_PAGES : formOf(query);
        boolean mayBeSequential = form != QueryForm.FEW_PAGES
                && query.files.total() == 0
                && tables.counts().equals(Counters.Table.NONE);

        SettingAtFault pageCost = tables.setting(Setting.RANDOM_PAGE_COST.settingName());
        boolean prefersIndexScans = QueryTables.numberOf(pageCost)
                < DEFAULT_PAGE_COST_RATIO * QueryTables.numberOf(tables.setting(SessionSettings.SEQ_PAGE_COST));
        return new Reads(
                Optional.of(ReadPattern.ONE_AT_A_TIME),
                Optional.of(form),
                mayBeSequential,
                form != QueryForm.FEW_PAGES
                        && (form != QueryForm.OTHER || changesFoundRows(query))
                        && !mayBeSequential
                        && isWorthFollowing(query),
                Optional.of(pageCost).filter(_ -> form == QueryForm.PLAIN && prefersIndexScans));
    }

    private Optional<Double> blocksPerCall(QueryTally query) {
        return query.id()
                .map(id -> seen.counters().statements().get(new Counters.StatementKey(query.database, id)))
                .map(StatementCounts::blocksReadPerCall);
    }

    /** By the mean over all runs, of which some may have been cached, or else by the runs that were seen. */
    private boolean isWorthFollowing(QueryTally query) {
        return server.allowsFollower()
                && query.backendType.equals(Look.CLIENT)
                && (blocksPerCall(query).orElse(0.0) >= FOLLOWED_BLOCKS
                        || query.sampledRuns().meanMs() >= FOLLOWED_MS);
    }

    /** The rows that an INSERT brings cannot be foreseen. */
    private static boolean changesFoundRows(QueryTally query) {
        Set<String> words = query.text.words();
        return !words.contains("insert") && (words.contains("update") || words.contains("delete"));
    }

    private boolean searchesVectors(QueryTally query, ReadPattern pattern) {
        Set<String> words = query.text.words();
        return tablesOf(query)
                .readsHnswIndex(pattern != ReadPattern.VACUUM
                        && (words.contains("insert")
                                || (words.contains("order")
                                        && DISTANCE.matcher(query.text.withoutValues())
                                                .find())));
    }

    private QueryForm formOf(QueryTally query) {
        Set<String> words = query.text.words();
        if (!query.backendType.equals(Look.CLIENT)
                || query.text.mainTable().isEmpty()
                || Stream.of("update", "delete", "insert", "merge").anyMatch(words::contains)) {
            return QueryForm.OTHER;
        }
        if (words.containsAll(List.of("order", "limit")) && !words.contains("group")) {
            return QueryForm.ORDERED_LIMIT;
        }
        return tablesOf(query).joins() ? QueryForm.JOIN : QueryForm.PLAIN;
    }

    private Verdict readingAhead(QueryTally query, ReadPattern pattern) {
        Optional<WatchResult.Workers> workers = seen.workers
                .result()
                .filter(pool -> pool.count() < Setting.MAX_WORKERS && query.asynchronousSeconds() > 0);
        boolean saturated = workers.isPresent() && seen.workers.busyShareWhenWanted() >= SATURATED_WORKERS_SHARE;
        SettingAtFault concurrency = concurrencyOf(query, pattern);
        boolean low = (pattern == ReadPattern.BITMAP || query.asynchronousSeconds() > 0)
                && QueryTables.numberOf(concurrency)
                        < server.disk().map(StorageProfile::saturatingDepth).orElse(USUAL_CONCURRENCY);
        // While many requests queue for the workers, more concurrency would only lengthen that queue.
        if (saturated && seen.workers.queuedPerBusyWorker() >= (low ? 0.75 : 0.2)) {
            String name = Setting.readyWorkers(server.version()).settingName();
            return Verdict.of(
                    Cause.IO_WORKERS, Reads.of(pattern, Optional.of(SettingAtFault.of(name, server.setting(name)))));
        }
        return low
                ? Verdict.of(Cause.LOW_CONCURRENCY, Reads.of(pattern, Optional.of(concurrency)))
                : new Verdict(Optional.empty(), Reads.of(pattern, Optional.empty()));
    }

    /** What was seen counts before what is configured, since a session may have a value of its own. Over a tablespace's, it cannot. */
    private SettingAtFault concurrencyOf(QueryTally query, ReadPattern pattern) {
        SettingAtFault configured = tablesOf(query).setting(CONCURRENCY);
        int mostSeen = query.readsAhead.keys().stream().max(Integer::compare).orElse(0);
        boolean seenLow = pattern == ReadPattern.BITMAP && mostSeen <= FEW_READS_AHEAD && query.readsAhead.total() >= 1;
        return configured.tablespace().isEmpty() && (seenLow || mostSeen > QueryTables.numberOf(configured))
                ? SettingAtFault.of(CONCURRENCY, String.valueOf(mostSeen))
                : configured;
    }

    /** By the number of reads at the disk, which unlike their rate is not swollen by the kernel's cache. */
    private boolean isKeptBusy(StorageProfile disk) {
        double prefetched = seen.queries().stream()
                .filter(query -> query.readSeconds() > 0
                        && query.asynchronousSeconds() == 0
                        && patternOf(query) == ReadPattern.BITMAP)
                .mapToDouble(query -> query.readSeconds() * Math.max(0, configuredConcurrency(query) - 1))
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

    private double configuredConcurrency(QueryTally query) {
        return QueryTables.numberOf(tablesOf(query).setting(CONCURRENCY));
    }

    private ReadPattern patternOf(QueryTally query) {
        QueryTables tables = tablesOf(query);
        return ReadPattern.of(
                query,
                tables.counts(),
                tables.toastShare(),
                !List.of("", "sync").contains(server.setting(Setting.IO_METHOD.settingName()))
                        && configuredConcurrency(query) > 0);
    }
}
