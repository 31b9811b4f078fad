package pgahead.watch;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.host.Machine;
import pgahead.postgres.live.Wait;
import pgahead.result.ResultFormat;
import pgahead.util.Units;
import pgahead.watch.disk.DiskVerdict;

/** Turns an observation into a result: the outcome, the findings and the queries. A pure function. */
final class Diagnosis {
    /** Of all sessions' time for the whole, and of its own for a query. Below this, no cure for reads could gain much. */
    private static final double NOTABLE_READ_SHARE = 0.2;

    private static final double NOTABLE_CAUSE_SHARE = 0.05;

    /** With fewer, a share would be off by more than ten points. */
    private static final int LEAST_SESSIONS_SEEN = 20;

    static final int MAX_QUERIES = 50;
    private static final int MAX_STATEMENTS = 200;
    private static final int MAX_LOCK_HOLDERS = 5;

    private final Observation seen;
    private final Surroundings server;
    private final QueryDiagnosis causes;
    private final double readShare;
    private final boolean fromCache;

    private Diagnosis(Observation seen, Surroundings server) {
        this.seen = seen;
        this.server = server;
        causes = new QueryDiagnosis(seen, server);
        readShare = Seconds.share(seen.waits.where(Wait::isRead), seen.waits.total());
        fromCache = seen.readSource(server.disk()).fromCache();
    }

    static WatchResult of(Observation seen, Surroundings server, Machine machine, List<Limitation> limitations) {
        WatchResult facts = new Diagnosis(seen, server).result(machine, limitations);
        return WatchResultBuilder.builder(facts)
                .followableShare(new Gains(facts).ofFollower())
                .build();
    }

    private WatchResult result(Machine machine, List<Limitation> limitations) {
        Outcome outcome = outcome();
        Map<QueryTally, QueryDiagnosis.Verdict> verdicts = new HashMap<>();
        for (QueryTally query : seen.queries()) {
            if (outcome == Outcome.READS && query.readSeconds() >= NOTABLE_READ_SHARE * query.waits.total()) {
                verdicts.put(query, causes.of(query));
            }
        }
        Counters counters = seen.counters();
        DiskVerdict disk = causes.disks.mostRead();
        return WatchResultBuilder.builder()
                .format(ResultFormat.CURRENT)
                .command(WatchResult.COMMAND)
                .machine(machine)
                .limitations(Stream.concat(limitations.stream(), ownLimitations().stream())
                        .toList())
                .server(server.identity())
                .pgVersion(server.version())
                .settings(server.shownSettings())
                .seconds(Units.significant(seen.seconds()))
                .samples(seen.looks())
                .outcome(outcome)
                .activeSessions(Units.significant(Seconds.share(seen.waits.total(), seen.seconds())))
                .readWaitShare(Units.significant(readShare))
                .readsFromCache(fromCache)
                .diskShare(counters.blocksFromDisk().stream()
                        .filter(_ -> counters.blocksRead() > 0)
                        .mapToObj(blocks -> Units.significant(Math.min(1, blocks / counters.blocksRead())))
                        .findFirst())
                .waits(seen.waits.groupedBy(WaitKind::of).shares())
                .unknownWaits(seen.unknownWaits.sharesOf(seen.waits.total()))
                .processes(seen.processes.shares())
                .lockHolders(
                        seen
                                .lockHolders
                                .sharesOf(Math.max(seen.lockHolders.total(), seen.waits.of(Wait.LOCKS)))
                                .stream()
                                .limit(MAX_LOCK_HOLDERS)
                                .toList())
                .disk(disk.load().filter(load -> load.device().isPresent() || outcome == Outcome.READS))
                .diskState(disk.state())
                .diskLimit(disk.limit())
                .memory(server.savings().memory())
                .memoryCurve(server.savings().curve())
                .follower(server.follower())
                .managed(server.managed())
                .logsStatements(server.logsStatements())
                .findings(Stream.concat(seen.replay.findings(server).stream(), findings(verdicts))
                        .sorted(Comparator.comparingDouble(finding -> -finding.share()))
                        .toList())
                .queries(seen.queries().stream()
                        .limit(MAX_QUERIES)
                        .map(query -> resultOf(query, Optional.ofNullable(verdicts.get(query))))
                        .toList())
                .workers(seen.workerPool())
                .replay(seen.replay.result(server))
                .hostLoad(seen.hostLoad())
                .statements(counters.heaviestStatements(MAX_STATEMENTS).stream()
                        .map(key -> Objects.requireNonNull(counters.statements().get(key))
                                .runs(key.queryId(), server.databaseName(key.database())))
                        .toList())
                .build();
    }

    private Outcome outcome() {
        if (seen.sessionsSeen() < LEAST_SESSIONS_SEEN) {
            return seen.sessionsSeen() == 0 ? Outcome.NO_SESSIONS : Outcome.TOO_FEW_SESSIONS;
        }
        // They could be reads, and enough of them to change any verdict.
        if (seen.waits.shareOf(Wait.UNKNOWN) >= Math.max(NOTABLE_READ_SHARE, readShare)) {
            return Outcome.UNKNOWN_WAITS;
        }
        return readShare < NOTABLE_READ_SHARE ? Outcome.NOT_READS : fromCache ? Outcome.CACHED_READS : Outcome.READS;
    }

    private Stream<WatchResult.Finding> findings(Map<QueryTally, QueryDiagnosis.Verdict> verdicts) {
        Seconds<Cause> byCause = new Seconds<>();
        Map<Cause, Seconds<SettingAtFault>> settings = new EnumMap<>(Cause.class);
        verdicts.forEach((query, verdict) -> verdict.cause().ifPresent(cause -> {
            byCause.add(cause, query.readSeconds());
            Seconds<SettingAtFault> atFault = settings.computeIfAbsent(cause, _ -> new Seconds<>());
            verdict.reads().setting().ifPresent(setting -> atFault.add(setting, query.readSeconds()));
        }));
        return byCause.keys().stream()
                .map(cause -> new WatchResult.Finding(
                        cause,
                        Units.significant(byCause.of(cause) / seen.waits.total()),
                        Objects.requireNonNull(settings.get(cause)).keys()))
                .filter(finding -> finding.share() >= NOTABLE_CAUSE_SHARE);
    }

    private WatchResult.QueryWaits resultOf(QueryTally query, Optional<QueryDiagnosis.Verdict> verdict) {
        return WatchResultQueryWaitsBuilder.builder()
                .queryId(query.id())
                .query(query.text.withoutValues())
                .database(server.databaseName(query.database))
                .backendType(query.backendType)
                .timeShare(Units.significant(query.waits.total() / seen.waits.total()))
                .readWaitShare(Units.significant(query.readSeconds() / query.waits.total()))
                .parallelShare(Units.significant(query.parallelShare()))
                .waits(query.waits.groupedBy(WaitKind::of).shares())
                .cause(verdict.flatMap(QueryDiagnosis.Verdict::cause))
                .relations(causes.tablesOf(query).relations())
                .reads(verdict.map(QueryDiagnosis.Verdict::reads))
                .sampled(query.sampledRuns())
                .build();
    }

    private List<Limitation> ownLimitations() {
        List<Limitation> limitations = new ArrayList<>();
        if (server.relations().isEmpty()) {
            limitations.add(Limitation.of(Limitation.Kind.TOO_MANY_RELATIONS));
        }
        List<String> others = seen.queries().stream()
                .filter(query -> query.database != server.database()
                        && query.database != 0
                        && query.readSeconds() >= NOTABLE_CAUSE_SHARE * seen.waits.total())
                .map(query -> server.databaseName(query.database))
                .distinct()
                .toList();
        if (!others.isEmpty()) {
            limitations.add(new Limitation(Limitation.Kind.OTHER_DATABASES, others));
        }
        if (seen.queries().stream()
                        .filter(query -> query.isCut && query.tableNames.isEmpty())
                        .mapToDouble(QueryTally::readSeconds)
                        .sum()
                > NOTABLE_CAUSE_SHARE * seen.waits.total()) {
            limitations.add(Limitation.of(Limitation.Kind.CUT_QUERIES));
        }
        if (server.setting("track_activities").equals("off")) {
            limitations.add(Limitation.of(Limitation.Kind.ACTIVITIES_NOT_TRACKED));
        }
        return limitations;
    }
}
