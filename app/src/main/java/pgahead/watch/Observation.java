package pgahead.watch;

import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import io.soabase.recordbuilder.core.RecordBuilder;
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
import pgahead.watch.memory.CacheCounts;
import pgahead.watch.memory.Savings;

/** The looks and counters of some stretch of time, added up in bounded memory. */
final class Observation {
    /** All that history keeps of one. */
    @RecordBuilder
    record Sums(
            double seconds,
            long looks,
            long sessionsSeen,
            double logRoundTripMs,
            double readingSeconds,
            double diskReadSeconds,
            double countedActiveSeconds,
            double countedReadSeconds,
            double countedSeconds,
            Map<Wait, Double> waits,
            Map<String, Double> unknownWaits,
            Map<String, Double> processes,
            List<Seconds.Part<LockHolder>> lockHolders,
            WorkerTally.Sums workers,
            ReplayTally.Sums replay,
            HandleUses.Sums handles,
            Map<String, DiskTally.Sums> devices,
            DiskTally.Sums countedReads,
            Optional<CacheCounts> cache,
            Counters.Sums counters,
            List<QueryTally.Sums> queries) {}

    /** The form is the text's shape, or the query's id. */
    private record Key(long database, List<String> schemas, String backendType, String form) {
        /** A shape may hold a part of a value, so only this is kept. */
        long hash() {
            return Hashing.murmur3_128()
                    .hashUnencodedChars(
                            String.join("\0", String.valueOf(database), String.join(",", schemas), backendType, form))
                    .asLong();
        }
    }

    private static final int LEAST_STORED_SLICES = 40;
    private static final int MAX_STORED_HOLDERS = 5;

    private static final int MAX_QUERIES = 2000;

    /** If the kernel's figures cover less of the time that sessions computed, most were of processes that had ended. */
    private static final double LEAST_COVERED_SHARE = 0.25;

    final Seconds<Wait> waits = new Seconds<>();
    final Seconds<String> unknownWaits = new Seconds<>();
    final Seconds<String> processes = new Seconds<>();

    /** The sessions' wait for locks, by who was last found at the head of the queue. */
    final Seconds<LockHolder> lockHolders = new Seconds<>();

    final WorkerTally workers = new WorkerTally();
    final ReplayTally replay = new ReplayTally();
    final HandleUses handles = new HandleUses();
    final Map<String, DiskTally> devices = new HashMap<>();

    /** The blocks that the server has counted, and the reads that the looks have seen meanwhile. */
    final DiskTally countedReads = new DiskTally();

    private final Map<Long, QueryTally> queries = new HashMap<>();
    private final Map<Key, QueryTally> queriesById = new HashMap<>();
    private List<Look.Backend> lastSessions = List.of();
    private Optional<CacheCounts> cache = Optional.empty();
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
        Set<String> earlierRuns =
                looks == 1 ? lastSessions.stream().map(Look.Backend::run).collect(Collectors.toSet()) : Set.of();
        lastSessions = look.sessions();
        Map<Long, List<Look.Read>> readsByPid = look.reads().stream().collect(Collectors.groupingBy(Look.Read::pid));
        for (Look.Backend backend : look.sessions()) {
            waits.add(backend.doing(), look.seconds());
            processes.addIfRoom(backend.type(), look.seconds());
            if (backend.doing() == Wait.UNKNOWN) {
                unknownWaits.addIfRoom(backend.eventName(), look.seconds());
            }
            QueryTally query = tallyOf(backend, server);
            if (earlierRuns.contains(backend.run())) {
                query.goOnWith(backend);
            }
            query.add(look, backend, readsByPid.getOrDefault(backend.pid(), List.of()));
        }
        workers.add(look, readsByPid);
        handles.add(look);
        look.startup().ifPresentOrElse(startup -> replay.add(startup, look.seconds()), replay::promoted);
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

    void add(CacheCounts growth) {
        cache = Optional.of(cache.map(earlier -> earlier.plus(growth)).orElse(growth));
    }

    void add(Sums later) {
        seconds += later.seconds;
        looks += later.looks;
        sessionsSeen += later.sessionsSeen;
        logRoundTripMs += later.logRoundTripMs;
        readingSeconds += later.readingSeconds;
        diskReadSeconds += later.diskReadSeconds;
        countedActiveSeconds += later.countedActiveSeconds;
        countedReadSeconds += later.countedReadSeconds;
        countedSeconds += later.countedSeconds;
        waits.addAll(later.waits);
        unknownWaits.addAllIfRoom(later.unknownWaits);
        processes.addAllIfRoom(later.processes);
        lockHolders.addParts(later.lockHolders);
        workers.add(later.workers);
        replay.add(later.replay);
        handles.add(later.handles);
        later.devices.forEach((name, device) ->
                devices.computeIfAbsent(name, _ -> new DiskTally()).add(device));
        countedReads.add(later.countedReads);
        later.cache.ifPresent(this::add);
        counters = counters.plus(later.counters.counters());
        later.queries.forEach(query ->
                queries.computeIfAbsent(query.key(), _ -> new QueryTally(query)).add(query));
        forgetLightQueries();
    }

    /** With only these of its queries. {@code detail} is about how many tables, statements and slices are kept. */
    Sums sums(List<QueryTally> kept, int detail) {
        int slices = Math.max(LEAST_STORED_SLICES, detail);
        return ObservationSumsBuilder.builder()
                .seconds(seconds)
                .looks(looks)
                .sessionsSeen(sessionsSeen)
                .logRoundTripMs(logRoundTripMs)
                .readingSeconds(readingSeconds)
                .diskReadSeconds(diskReadSeconds)
                .countedActiveSeconds(countedActiveSeconds)
                .countedReadSeconds(countedReadSeconds)
                .countedSeconds(countedSeconds)
                .waits(waits.asMap())
                .unknownWaits(unknownWaits.asMap())
                .processes(processes.asMap())
                .lockHolders(lockHolders.parts(Math.min(detail, MAX_STORED_HOLDERS)))
                .workers(workers.sums())
                .replay(replay.sums())
                .handles(handles.sums())
                .devices(Map.copyOf(Maps.transformValues(devices, device -> device.sums(slices))))
                .countedReads(countedReads.sums(slices))
                .cache(cache)
                .counters(counters.sums(
                        2 * detail,
                        detail,
                        kept.stream()
                                .flatMap(query ->
                                        query.id().map(id -> new Counters.StatementKey(query.database, id)).stream())
                                .collect(Collectors.toSet())))
                .queries(kept.stream().map(QueryTally::sums).toList())
                .build();
    }

    /** An empty one, for the time that follows on the same connection. */
    Observation next() {
        Observation next = new Observation();
        next.lastSessions = lastSessions;
        next.handles.goOnFrom(handles);
        next.replay.goOnFrom(replay);
        return next;
    }

    Savings savings() {
        return cache.filter(counts -> counts.looks() > 0)
                .map(counts -> counts.savings(seconds))
                .orElse(cache.isPresent() ? Savings.TOO_SHORT : Savings.NOT_SEEN);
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
        return lastSessions.stream().map(Look.Backend::database).toList();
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
        forgetLightQueries();
        List<String> schemas = server.schemasOf(backend.role(), backend.database());
        Supplier<QueryTally> byShape = () -> {
            StatementText text = new StatementText(backend.query());
            boolean isCut = server.mayHaveCut(backend.query());
            return queries.computeIfAbsent(
                    new Key(
                                    backend.database(),
                                    schemas,
                                    backend.type(),
                                    backend.queryId().filter(_ -> isCut).orElseGet(text::shape))
                            .hash(),
                    key -> new QueryTally(key, text, backend, isCut));
        };
        return backend.queryId()
                .map(id -> queriesById.computeIfAbsent(
                        new Key(backend.database(), schemas, backend.type(), id), _ -> byShape.get()))
                .orElseGet(byShape);
    }

    private void forgetLightQueries() {
        if (queries.size() > MAX_QUERIES || queriesById.size() > MAX_QUERIES) {
            queries.values().retainAll(Set.copyOf(queries().subList(0, Math.min(queries.size(), MAX_QUERIES / 2))));
            queriesById.clear();
        }
    }
}
