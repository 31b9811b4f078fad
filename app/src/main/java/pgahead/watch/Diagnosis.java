package pgahead.watch;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import pgahead.host.Machine;
import pgahead.postgres.live.Wait;
import pgahead.postgres.settings.Feature;
import pgahead.result.ResultFormat;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Units;

/** Turns an observation into a result: the answer, the findings and the queries. A pure function. */
final class Diagnosis {
    /** Of all sessions' time for the whole, and of its own for a query. Below this, no cure for reads could gain much. */
    private static final double NOTABLE_READ_SHARE = 0.2;

    private static final double NOTABLE_CAUSE_SHARE = 0.05;

    /** With fewer, a share would be off by more than ten points. */
    private static final int LEAST_SESSIONS_SEEN = 20;

    /** A read from the kernel's cache takes 2 to 5 µs, and longer for each session that competes for its processor. */
    private static final double CACHED_READ_US = 12;

    private static final double SLOWEST_CACHED_READ_US = 60;
    private static final double USUAL_DISK_READ_US = 1000;
    private static final int MAX_QUERIES = 50;
    private static final int MAX_STATEMENTS = 200;

    private final Observation seen;
    private final Surroundings server;
    private final QueryDiagnosis causes;
    private final double readShare;
    private final boolean idle;
    private final boolean fromCache;

    private Diagnosis(Observation seen, Surroundings server) {
        this.seen = seen;
        this.server = server;
        causes = new QueryDiagnosis(seen, server);
        readShare = Seconds.share(seen.waits.where(Wait::isRead), seen.waits.total());
        idle = seen.sessionsSeen() < LEAST_SESSIONS_SEEN;
        fromCache = readsComeFromCache();
    }

    static WatchResult of(Observation seen, Surroundings server, Machine machine, List<String> warnings) {
        return new Diagnosis(seen, server).result(machine, warnings);
    }

    /** As results and metrics name it. */
    static String nameOf(Wait wait) {
        return wait.isRead() ? "reads" : wait.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private WatchResult result(Machine machine, List<String> warnings) {
        Seconds<Cause> byCause = new Seconds<>();
        List<WatchResult.QueryWaits> queries = new ArrayList<>();
        for (QueryTally query : seen.queries()) {
            QueryDiagnosis.Verdict verdict = verdictOn(query);
            verdict.cause().ifPresent(cause -> byCause.add(cause, query.readSeconds()));
            if (queries.size() < MAX_QUERIES) {
                queries.add(new WatchResult.QueryWaits(
                        query.id(),
                        query.text.withoutValues(),
                        server.databases().getOrDefault(query.database, ""),
                        Units.significant(query.waits.total() / seen.waits.total()),
                        Units.significant(query.readSeconds() / query.waits.total()),
                        verdict.cause(),
                        causes.relationsOf(query),
                        verdict.explanation(),
                        verdict.remedy(),
                        query.sampledRuns()));
            }
        }
        List<WatchResult.Finding> ofReplay = seen.replay.findings(server);
        List<WatchResult.Finding> findings = Stream.concat(
                        ofReplay.stream(),
                        byCause.keys().stream()
                                .map(cause -> finding(cause, byCause.of(cause) / seen.waits.total()))
                                .filter(finding -> finding.share() >= NOTABLE_CAUSE_SHARE))
                .sorted(Comparator.comparingDouble(finding -> -finding.share()))
                .toList();
        Counters counters = seen.counters();
        return WatchResultBuilder.builder()
                .format(ResultFormat.CURRENT)
                .command(WatchResult.COMMAND)
                .machine(machine)
                .warnings(Stream.concat(warnings.stream(), limitations()).toList())
                .server(server.identity())
                .pgVersion(server.version())
                .settings(server.shownSettings())
                .seconds(Units.significant(seen.seconds()))
                .samples(seen.looks())
                .answer(seen.replay
                                .result(server)
                                .map(lag -> aboutReplay(lag, ofReplay) + " ")
                                .orElse("")
                        + aboutSessions())
                .activeSessions(Units.significant(activeSessions()))
                .readWaitShare(Units.significant(readShare))
                .readsFromCache(fromCache)
                .diskShare(counters.blocksFromDisk().stream()
                        .filter(_ -> counters.blocksRead() > 0)
                        .mapToObj(blocks -> Units.significant(Math.min(1, blocks / counters.blocksRead())))
                        .findFirst())
                .waits(seen.waits.groupedBy(Diagnosis::nameOf).shares())
                .findings(findings)
                .queries(queries)
                .workers(seen.workers.result())
                .replay(seen.replay.result(server))
                .statements(counters.heaviestStatements(MAX_STATEMENTS).stream()
                        .map(id -> Objects.requireNonNull(counters.statements().get(id))
                                .runs(id))
                        .toList())
                .build();
    }

    private QueryDiagnosis.Verdict verdictOn(QueryTally query) {
        if (!idle
                && !fromCache
                && readShare >= NOTABLE_READ_SHARE
                && query.readSeconds() >= NOTABLE_READ_SHARE * query.waits.total()) {
            return causes.of(query);
        }
        return new QueryDiagnosis.Verdict(
                Optional.empty(), "Its time goes on " + inWords(query.waits) + ".", Optional.empty());
    }

    /** PostgreSQL counts a page from the kernel's cache as read. The kernel's own count tells them apart, and so does their time. */
    private boolean readsComeFromCache() {
        Counters counters = seen.counters();
        double readUs = 1e6 * seen.waits.where(Wait::isRead);
        OptionalDouble usPerBlock = seen.waitUsPerBlock();
        if (counters.blocksFromDisk().isPresent() && readUs > 0) {
            double diskUs = counters.blocksFromDisk().getAsDouble()
                    * server.disk().map(StorageProfile::randomReadUs).orElse(USUAL_DISK_READ_US);
            // Without a profile the disk may be several times slower than assumed.
            double negligibleUs = server.disk().isPresent()
                    ? Math.min(readUs / 2, NOTABLE_READ_SHARE * 1e6 * seen.waits.total())
                    : readUs / 10;
            // A network file system's reads are not counted, and are slow.
            return diskUs < negligibleUs
                    && (usPerBlock.isEmpty() || usPerBlock.getAsDouble() < 4 * SLOWEST_CACHED_READ_US);
        }
        // A sequential scan waits little for each block even on a disk, but is then no faster than the disk.
        boolean asFastAsDisk = server.disk()
                .filter(disk ->
                        Math.abs(Math.log(seen.blocksPerSecond() * Units.BLOCK_BYTES / 1e6 / disk.peakMbPerS())) < 0.2)
                .isPresent();
        return readUs > 0
                && !asFastAsDisk
                && usPerBlock.stream()
                        .anyMatch(us -> us
                                < Math.clamp(
                                        CACHED_READ_US * activeSessions() / 2, CACHED_READ_US, SLOWEST_CACHED_READ_US));
    }

    private double activeSessions() {
        return Seconds.share(seen.waits.total(), seen.seconds());
    }

    private String aboutSessions() {
        if (idle) {
            return seen.sessionsSeen() == 0
                    ? "No session was seen running a query."
                    : "Sessions ran queries too seldom to tell what they wait for; watch for longer, or while the server is busy.";
        }
        if (readShare < NOTABLE_READ_SHARE) {
            return "Reads are not the problem. The sessions' time goes on " + inWords(seen.waits) + ".";
        }
        return fromCache
                ? "The disk is not the problem. The sessions' time goes on " + inWords(seen.waits)
                        + ", and those reads come from the kernel's cache; a larger shared_buffers would save copying them."
                : "Sessions wait for reads for " + Units.percent(readShare) + " of their time.";
    }

    private static String aboutReplay(WatchResult.ReplayLag lag, List<WatchResult.Finding> findings) {
        return findings.isEmpty()
                ? "This standby's replay keeps up."
                : "This standby's replay is held back"
                        + (lag.lagBytes() >= Units.KB
                                ? ", with " + Units.size(lag.lagBytes()) + " of WAL still to replay."
                                : ".");
    }

    private static String inWords(Seconds<Wait> waits) {
        Seconds<String> named = waits.groupedBy(wait -> switch (wait) {
            case OWN_READ, PREFETCH, ASYNCHRONOUS_READ, OTHERS_READ -> "reads";
            case CPU -> "the processor";
            case LOCKS -> "other sessions' locks";
            case WAL -> "WAL and commits";
            case TEMPORARY_FILES -> "temporary files";
            case WRITES -> "writes";
            case INTERNAL_LOCKS -> "the server's internal locks";
            case CLIENT -> "waiting for the client";
            case SLEEP -> "sleeping";
            case OTHER, IDLE -> "other waits";
        });
        List<String> parts = named.keys().stream()
                .filter(name -> named.shareOf(name) >= NOTABLE_CAUSE_SHARE)
                .map(name -> name + " (" + Units.percent(named.shareOf(name)) + ")")
                .toList();
        return parts.size() == 1
                ? parts.getFirst()
                : String.join(", ", parts.subList(0, parts.size() - 1)) + " and " + parts.getLast();
    }

    private WatchResult.Finding finding(Cause cause, double share) {
        BiFunction<String, String, WatchResult.Finding> with = (what, remedy) -> new WatchResult.Finding(
                cause,
                Units.significant(share),
                Units.percent(share) + " of the sessions' time waits for " + what,
                remedy);
        String howMuch = ". " + QueryDiagnosis.TUNE + " measures "
                + (server.disk().isPresent()
                        ? "how much this disk can use."
                        : "whether the disk has room for more reads, and how many.");
        return switch (cause) {
            case SINGLE_READS ->
                with.apply(
                        "reads that are made one at a time. More I/O workers or concurrency cannot speed those up; a plan that reads ahead, or the cache, can.",
                        (server.logsStatements()
                                        ? "Run"
                                        : "Set log_min_duration_statement = 100, let the application run for a minute, and then run")
                                + " pgahead prove -d CONN --log FILE on the server's log, to see which queries have a better plan. For the others, "
                                + QueryDiagnosis.KEEP_CACHED.replace(" its ", " their ") + ".");
            case IO_WORKERS ->
                with.apply(
                        "reads that queue for too few I/O workers.",
                        "Raise "
                                + (Feature.WORKER_POOL.isIn(server.version())
                                        ? "io_min_workers, and io_max_workers with it"
                                        : "io_workers")
                                + ", which needs only a reload" + howMuch);
            case LOW_CONCURRENCY ->
                with.apply(
                        "scans that ask for too few reads at once.",
                        "Raise effective_io_concurrency, on the server or wherever these sessions get a value of their own. That needs only a reload"
                                + howMuch);
            default ->
                with.apply(
                        "a disk that is at its limit, which the profile gives as "
                                + server.disk()
                                        .map(disk -> Units.number(disk.peakIops()) + " IOPS and "
                                                + Units.number(disk.peakMbPerS()) + " MB/s.")
                                        .orElseThrow(),
                        "No I/O setting can get more from it. Read less, by better indexes or more memory, or get a volume with higher limits.");
        };
    }

    private Stream<String> limitations() {
        List<String> others = seen.queries().stream()
                .filter(query -> query.database != server.database()
                        && query.readSeconds() >= NOTABLE_CAUSE_SHARE * seen.waits.total())
                .map(query -> server.databases().getOrDefault(query.database, ""))
                .distinct()
                .toList();
        return Stream.of(
                        Optional.of(
                                        "To have relations named and scans told apart, connect to the database that the queries run in: "
                                                + String.join(", ", others) + ".")
                                .filter(_ -> !others.isEmpty()),
                        Optional.of("track_activities is off, so sessions do not show what they run; turn it on.")
                                .filter(_ -> server.setting("track_activities").equals("off")))
                .flatMap(Optional::stream);
    }
}
