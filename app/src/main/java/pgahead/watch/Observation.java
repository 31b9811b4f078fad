package pgahead.watch;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.measure.ReadSource;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.Wait;
import pgahead.postgres.workload.StatementText;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Units;
import pgahead.watch.disk.DiskTally;
import pgahead.watch.disk.Slice;

/** The looks and counters of some stretch of time, added up in bounded memory. */
final class Observation {
    /** The form is the text's shape, or the query's id. */
    private record Key(long database, List<String> schemas, String backendType, String form) {}

    private static final int MAX_QUERIES = 2000;

    /** If the kernel's figures cover less of the time that sessions computed, most were of processes that had ended. */
    private static final double LEAST_COVERED_SHARE = 0.25;

    final Seconds<Wait> waits = new Seconds<>();
    final Seconds<String> unknownWaits = new Seconds<>();
    final Seconds<String> processes = new Seconds<>();
    final WorkerTally workers = new WorkerTally();
    final ReplayTally replay = new ReplayTally();
    final HandleUses handles = new HandleUses();
    final Map<String, DiskTally> devices = new HashMap<>();

    /** The blocks that the server has counted, and the reads that the looks have seen meanwhile. */
    final DiskTally countedReads = new DiskTally();

    private final Map<Key, QueryTally> queries = new HashMap<>();
    private final Map<Key, QueryTally> queriesById = new HashMap<>();
    private List<Long> lastDatabases = List.of();
    private Counters counters = Counters.NONE;
    private double seconds;
    private long looks;
    private long sessionsSeen;
    private double logRoundTripMs;
    private double readingSeconds;
    private double diskReadSeconds;
    private double countedActiveSeconds;
    private double countedReadSeconds;
    private double countedSeconds;

    void add(Look look, Surroundings server) {
        seconds += look.seconds();
        looks++;
        logRoundTripMs += Math.log(look.roundTripMs());
        sessionsSeen += look.sessions().size();
        lastDatabases = look.sessions().stream().map(Look.Backend::database).toList();
        Map<Long, List<Look.Read>> readsByPid = look.reads().stream().collect(Collectors.groupingBy(Look.Read::pid));
        for (Look.Backend backend : look.sessions()) {
            waits.add(backend.doing(), look.seconds());
            processes.addIfRoom(backend.type(), look.seconds());
            if (backend.doing() == Wait.UNKNOWN) {
                unknownWaits.addIfRoom(backend.eventName(), look.seconds());
            }
            tallyOf(backend, server).add(look, backend, readsByPid.getOrDefault(backend.pid(), List.of()));
        }
        workers.add(look, readsByPid);
        handles.add(look);
        look.startup().ifPresent(startup -> replay.add(startup, look.seconds()));
        if (look.sessions().stream().anyMatch(backend -> backend.doing().isRead())) {
            readingSeconds += look.seconds();
            diskReadSeconds += (double) readsAtDisk(look, readsByPid) * look.seconds();
        }
    }

    /** io_uring's reads show as submitted until a process collects them, which one that waits for them does at once, and no other. */
    private static long readsAtDisk(Look look, Map<Long, List<Look.Read>> readsByPid) {
        long inCalls = Stream.concat(look.sessions().stream(), look.workers().stream())
                .filter(process -> process.doing() == Wait.OWN_READ)
                .count();
        long inRings = look.sessions().stream()
                .filter(backend -> look.workers().isEmpty() && backend.doing() == Wait.ASYNCHRONOUS_READ)
                .flatMap(backend -> readsByPid.getOrDefault(backend.pid(), List.of()).stream())
                .filter(read -> !read.synchronous())
                .count();
        return inCalls + inRings;
    }

    void add(Counters growth) {
        counters = counters.plus(growth);
        countedReads.add(new Slice(
                seconds - countedSeconds,
                growth.blocksRead(),
                growth.blocksRead() * Units.BLOCK_BYTES,
                diskReadSeconds - countedReads.total().readSeconds(),
                0,
                0));
        countedActiveSeconds = waits.total();
        countedReadSeconds = waits.where(Wait::isRead);
        countedSeconds = seconds;
    }

    void addDevices(Map<String, Slice> growth) {
        growth.forEach((name, slice) ->
                devices.computeIfAbsent(name, _ -> new DiskTally()).add(slice));
    }

    Optional<WatchResult.Workers> workerPool() {
        return workers.result(handles.asynchronousReadUs());
    }

    /** Those whose whole text {@code pg_stat_statements} has, the heaviest first. */
    Map<Counters.StatementKey, QueryTally> cutQueries(int most) {
        Map<Counters.StatementKey, QueryTally> cut = new LinkedHashMap<>();
        queries().stream()
                .limit(most)
                .filter(query -> query.isCut)
                .forEach(query ->
                        query.id().ifPresent(id -> cut.put(new Counters.StatementKey(query.database, id), query)));
        cut.keySet().retainAll(counters.statements().keySet());
        return cut;
    }

    Counters counters() {
        return counters;
    }

    double seconds() {
        return seconds;
    }

    long looks() {
        return looks;
    }

    long sessionsSeen() {
        return sessionsSeen;
    }

    /** Those of the latest look's sessions. */
    List<Long> lastDatabases() {
        return lastDatabases;
    }

    /** The time in which any session waited for a read. */
    double readingSeconds() {
        return readingSeconds;
    }

    /** In that time, as far as they can be seen: those that the kernel makes ahead of a scan cannot. */
    double readsAtDisk() {
        return Seconds.share(diskReadSeconds, readingSeconds);
    }

    /** Up to the last reading of the counters. */
    ReadSource readSource(Optional<StorageProfile> disk) {
        return new ReadSource(
                1e6 * countedActiveSeconds,
                1e6 * countedReadSeconds,
                counters.blocksRead(),
                counters.blocksFromDisk(),
                1e6 * countedSeconds,
                disk.map(profile -> new ReadSource.Disk(profile.randomReadUs(), profile.peakMbPerS())));
    }

    double blocksPerSecond() {
        return Seconds.share(counters.blocksRead(), countedSeconds);
    }

    WatchResult.HostLoad hostLoad() {
        Optional<ProcessorQueue.Times> times = Optional.of(counters.processor())
                .filter(known -> known.wantedSeconds() > LEAST_COVERED_SHARE * waits.of(Wait.CPU));
        return new WatchResult.HostLoad(
                Optional.of(Units.significant(Math.exp(Seconds.share(logRoundTripMs, (double) looks)))),
                times.map(known -> Units.significant(known.queuedSeconds() / known.wantedSeconds())),
                times.map(known -> Units.significant(
                        known.queuedSeconds() / Math.max(known.wantedSeconds(), countedActiveSeconds))));
    }

    /** Those that took most time first. */
    List<QueryTally> queries() {
        return queries.values().stream()
                .sorted(Comparator.comparingDouble(query -> -query.waits.total()))
                .toList();
    }

    Set<Look.File> files() {
        return queries.values().stream()
                .flatMap(query -> query.files.keys().stream())
                .collect(Collectors.toSet());
    }

    /** A query has no id while it is parsed, nor on every server; and where its text is cut short, only the id tells it from others. */
    private QueryTally tallyOf(Look.Backend backend, Surroundings server) {
        if (queries.size() > MAX_QUERIES || queriesById.size() > MAX_QUERIES) {
            queries.values().retainAll(Set.copyOf(queries().subList(0, Math.min(queries.size(), MAX_QUERIES / 2))));
            queriesById.clear();
        }
        List<String> schemas = server.schemasOf(backend.role(), backend.database());
        Supplier<QueryTally> byShape = () -> {
            StatementText text = new StatementText(backend.query());
            boolean isCut = server.mayHaveCut(backend.query());
            return queries.computeIfAbsent(
                    new Key(
                            backend.database(),
                            schemas,
                            backend.type(),
                            backend.queryId().filter(_ -> isCut).orElseGet(text::shape)),
                    _ -> new QueryTally(text, backend, isCut));
        };
        return backend.queryId()
                .map(id -> queriesById.computeIfAbsent(
                        new Key(backend.database(), schemas, backend.type(), id), _ -> byShape.get()))
                .orElseGet(byShape);
    }
}
