package pgahead.watch;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.Wait;
import pgahead.postgres.settings.Setting;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Units;
import pgahead.watch.WatchResult.Reads;
import pgahead.watch.disk.DiskLoad;
import pgahead.watch.disk.DiskState;
import pgahead.watch.disk.DiskVerdict;

/** Finds why each query waits for its reads. */
final class QueryDiagnosis {
    /** Without a cause if nothing is known that would help. */
    record Verdict(Optional<Cause> cause, Reads reads) {
        static Verdict of(Cause cause, Reads reads) {
            return new Verdict(Optional.of(cause), reads);
        }
    }

    private static final String CONCURRENCY = Setting.EFFECTIVE_IO_CONCURRENCY.settingName();

    private static final double DEFAULT_PAGE_COST_RATIO = 4;

    private static final double SATURATED_WORKERS_SHARE = 0.7;
    private static final double FEW_BLOCKS = 8;

    /** It takes so many reads, and so long, to find a scan and get ahead of it. */
    private static final double READS_BEFORE_LEAD = 8;

    private static final double MS_BEFORE_LEAD = 6;
    private static final double USUAL_READ_MS = 1;
    private static final double LEAST_FOLLOWED_SHARE = 0.3;

    /** A scan that never has more reads under way is held back by a limit, and not by its size. */
    private static final int FEW_READS_AHEAD = 4;

    /** pgvector's operators. */
    private static final Pattern DISTANCE = Pattern.compile("<[-=#+~%]>");

    private final Observation seen;
    private final Surroundings server;
    private final Map<QueryTally, QueryTables> tablesByQuery = new HashMap<>();
    final DiskDiagnosis disks;

    QueryDiagnosis(Observation seen, Surroundings server) {
        this.seen = seen;
        this.server = server;
        List<QueryTally> reading = seen.queries().stream()
                .filter(query -> query.readSeconds() > 0)
                .limit(Diagnosis.MAX_QUERIES)
                .toList();
        disks = new DiskDiagnosis(
                seen,
                server,
                reading.stream().mapToDouble(this::prefetchedSeconds).sum(),
                Seconds.share(
                        reading.stream()
                                .filter(query -> patternOf(query).hasLongReads())
                                .mapToDouble(QueryTally::readSeconds)
                                .sum(),
                        seen.waits.where(Wait::isRead)));
    }

    /** For a query that waits for a disk. */
    Verdict of(QueryTally query) {
        Verdict withRoom = withRoomOnDisk(query);
        DiskVerdict disk = disks.of(tablesOf(query).tablespaces());
        boolean isSingle = withRoom.cause().equals(Optional.of(Cause.SINGLE_READS));
        if (disk.state() == DiskState.HAS_ROOM
                || (disk.state() == DiskState.UNDETERMINED
                        && (isSingle
                                ? !disk.mayQueue(seen.readsAtDisk())
                                : query.backendType.equals(Look.AUTOVACUUM)))) {
            return withRoom;
        }
        return Verdict.of(
                disk.state() == DiskState.AT_LIMIT ? Cause.DISK_LIMIT : Cause.UNDETERMINED,
                Reads.of(withRoom.reads().pattern().orElseThrow(), Optional.empty()));
    }

    private Verdict withRoomOnDisk(QueryTally query) {
        ReadPattern pattern = patternOf(query);
        if (pattern != ReadPattern.SEQUENTIAL && pattern != ReadPattern.BITMAP && searchesVectors(query, pattern)) {
            return Verdict.of(
                    Cause.SINGLE_READS,
                    new Reads(
                            Optional.of(ReadPattern.ONE_AT_A_TIME),
                            Optional.of(QueryForm.VECTOR_SEARCH),
                            false,
                            server.allowsFollower(),
                            Optional.of(lateShareOf(query)),
                            Optional.empty()));
        }
        return switch (pattern) {
            case VACUUM -> new Verdict(Optional.empty(), Reads.of(pattern, Optional.empty()));
            case TOAST ->
                Verdict.of(
                        Cause.SINGLE_READS,
                        new Reads(
                                Optional.of(pattern),
                                Optional.empty(),
                                false,
                                isWorthFollowing(query),
                                Optional.of(lateShareOf(query)),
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
                        && (form != QueryForm.OTHER
                                || changesFoundRows(query)
                                || query.text.firstWord().equals("copy"))
                        && !mayBeSequential
                        && isWorthFollowing(query),
                Optional.of(lateShareOf(query)),
                Optional.of(pageCost).filter(_ -> form == QueryForm.PLAIN && prefersIndexScans));
    }

    private Optional<Double> blocksPerCall(QueryTally query) {
        return query.id()
                .map(id -> seen.counters().statements().get(new Counters.StatementKey(query.database, id)))
                .map(StatementCounts::blocksReadPerCall);
    }

    private boolean isWorthFollowing(QueryTally query) {
        return server.allowsFollower()
                && query.backendType.equals(Look.CLIENT)
                && lateShareOf(query) >= LEAST_FOLLOWED_SHARE;
    }

    /** By how long its runs had taken when they were seen waiting, of which only a part went on reads. */
    private double lateShareOf(QueryTally query) {
        double readMs = disks.mostRead().load().map(DiskLoad::readMs).orElse(USUAL_READ_MS);
        double leadMs =
                Math.max(MS_BEFORE_LEAD, READS_BEFORE_LEAD * readMs * query.waits.total() / query.readSeconds());
        return Units.significant(Math.min(1, query.readSecondsAfter(leadMs) / query.readSeconds()));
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
                || (query.tableNames.isEmpty() && !query.isCut)
                || query.text.firstWord().equals("copy")
                || Stream.of("update", "delete", "insert", "merge").anyMatch(words::contains)) {
            return QueryForm.OTHER;
        }
        if (words.containsAll(List.of("order", "limit")) && !words.contains("group")) {
            return QueryForm.ORDERED_LIMIT;
        }
        return tablesOf(query).joins() ? QueryForm.JOIN : QueryForm.PLAIN;
    }

    private Verdict readingAhead(QueryTally query, ReadPattern pattern) {
        Optional<WatchResult.Workers> workers =
                seen.workerPool().filter(pool -> pool.count() < Setting.MAX_WORKERS && query.asynchronousSeconds() > 0);
        boolean saturated = workers.isPresent() && seen.workers.busyShareWhenWanted() >= SATURATED_WORKERS_SHARE;
        SettingAtFault concurrency = concurrencyOf(query, pattern);
        boolean low = concurrency.name().equals(Raises.SHARED_BUFFERS)
                || ((pattern == ReadPattern.BITMAP || query.asynchronousSeconds() > 0)
                        && QueryTables.numberOf(concurrency)
                                < server.disk()
                                        .map(StorageProfile::saturatingDepth)
                                        .orElse(Raises.USUAL_CONCURRENCY));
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
        double pinnedReads = server.pinLimitBlocks() / Math.max(1, query.blocksPerRead());
        if (query.readsAhead.total() > 0
                && pinnedReads > 0
                && pinnedReads <= FEW_READS_AHEAD
                && pinnedReads < QueryTables.numberOf(configured)) {
            return SettingAtFault.of(
                    Raises.SHARED_BUFFERS,
                    Units.exactSize(Math.round(server.settings().number(Raises.SHARED_BUFFERS)) * Units.BLOCK_BYTES));
        }
        return configured.tablespace().isEmpty() && (seenLow || mostSeen > QueryTables.numberOf(configured))
                ? SettingAtFault.of(CONCURRENCY, String.valueOf(mostSeen))
                : configured;
    }

    /** Where scans ask the kernel to read ahead, no wait shows those reads. */
    private double prefetchedSeconds(QueryTally query) {
        return query.asynchronousSeconds() == 0 && patternOf(query) == ReadPattern.BITMAP
                ? query.readSeconds() * configuredConcurrency(query)
                : 0;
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
