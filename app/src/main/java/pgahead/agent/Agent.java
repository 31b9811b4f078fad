package pgahead.agent;

import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.stream.Collectors;
import pgahead.history.Event;
import pgahead.history.History;
import pgahead.history.Prefetched;
import pgahead.host.SystemFiles;
import pgahead.index.Index;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.PostmasterPid;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.live.LiveServer;
import pgahead.prefetch.budget.Budgets;
import pgahead.replay.Replay;
import pgahead.replay.follow.ReplayPredictor;
import pgahead.stream.engine.Clock;
import pgahead.util.BadInputException;
import pgahead.util.FollowerLog;
import pgahead.util.LoadLimit;
import pgahead.util.Retries;
import pgahead.util.Service;
import pgahead.util.ShellWord;
import pgahead.util.StatusMetrics;
import pgahead.watch.Recorder;
import pgahead.watch.disk.DiskLimit;

/** The entry to {@code agent}: the followers, the cache's keeper and the history of one cluster, in one process. None of them waits for another, or can end it. */
public final class Agent {
    /**
     * What to do, and within what.
     *
     * @param data empty on a managed server
     * @param isConnectionGiven otherwise it is only a guess, and prefetching does without it
     * @param paidLimit what the user says that each volume may do
     */
    public record Request(
            Optional<DataDirectory> data,
            Connector connector,
            boolean isConnectionGiven,
            Optional<Path> stateDirectory,
            Set<Duty> without,
            Optional<Duration> saveEvery,
            LoadLimit limit,
            Optional<DiskLimit> paidLimit,
            boolean servesMetrics) {}

    private final Request request;
    private final Budgets budgets;
    private final PrometheusRegistry metrics;
    private final FollowerLog log;
    private final StateDirectory state;
    private final Set<Duty> duties = EnumSet.allOf(Duty.class);
    private final Queue<Event> events = new ConcurrentLinkedQueue<>();

    private Agent(Request request, Budgets budgets, PrometheusRegistry metrics, FollowerLog log) {
        this.request = request;
        this.budgets = budgets;
        this.metrics = metrics;
        this.log = log;
        state = new StateDirectory(request.stateDirectory.orElseGet(() -> StateDirectory.usual(
                request.data.map(data -> data.path().toString()).orElseGet(request.connector::address),
                System.getenv())));
        duties.removeAll(request.without);
    }

    /** Checks the request, and returns the agent, which has yet to be started. */
    public static Service service(Request request, Budgets budgets, PrometheusRegistry metrics, FollowerLog log)
            throws IOException {
        return new Agent(request, budgets, metrics, log).assemble();
    }

    private Service assemble() throws IOException {
        boolean lacksFiles = request.data.isEmpty() && duties.removeAll(Set.of(Duty.INDEX, Duty.WAL));
        if (duties.isEmpty()) {
            throw new BadInputException(
                    "--without leaves nothing to do" + (lacksFiles ? ", since prefetching needs -D" : ""));
        }
        checkConnection();
        if (duties.contains(Duty.WARM) || duties.contains(Duty.HISTORY)) {
            claimState();
        }
        if (lacksFiles) {
            log.say(
                    "without -D, nothing is prefetched for queries or replay, and of the cache only shared buffers are kept");
        }
        Service agent = new Service(log);
        Map<Duty, Service> parts = new EnumMap<>(Duty.class);
        for (Duty duty : duties) {
            Service part = serviceFor(duty, log.under(duty + ": "));
            parts.put(duty, part);
            agent.add(part);
        }
        new StatusMetrics<>(metrics, "pgahead_agent_", () -> parts)
                .gauges(
                        "up",
                        "1 for each duty that the agent has, and 0 while one of its threads is dead",
                        "duty",
                        all -> byName(all, part -> part.isRestarting() ? 0L : 1L))
                .counters(
                        "thread_restarts_total",
                        "Threads that died and were started again",
                        "duty",
                        all -> byName(all, Service::deaths));
        return agent;
    }

    private Service serviceFor(Duty duty, FollowerLog own) throws IOException {
        Optional<Connector> given = Optional.of(request.connector).filter(_ -> request.isConnectionGiven);
        return switch (duty) {
            case INDEX ->
                Index.follower(
                        new Index.Request(
                                unlessFollowed("index"),
                                given,
                                List.of(),
                                Math.min(
                                        Index.USUAL_MEMORY_BYTES,
                                        Runtime.getRuntime().maxMemory() / 4)),
                        budgets,
                        metrics,
                        own);
            case WAL ->
                Replay.follower(
                        new ReplayPredictor.Request(
                                unlessFollowed("wal"), given, Optional.empty(), OptionalLong.empty()),
                        budgets,
                        metrics,
                        own);
            case WARM -> keeper(own);
            case HISTORY ->
                History.recorder(
                        new History.Sources(
                                state::claim,
                                new Recorder.Options(
                                        this::connect,
                                        () -> request.data
                                                .filter(DataDirectory::isStopping)
                                                .isPresent(),
                                        request.paidLimit,
                                        request.paidLimit.isEmpty() && request.limit.equals(LoadLimit.UNLIMITED),
                                        Optional.of(metrics).filter(_ -> request.servesMetrics),
                                        own),
                                () -> new Prefetched(
                                        total("pgahead_index_saved_seconds"),
                                        (long) total("pgahead_index_blocks_prefetched"),
                                        (long) total("pgahead_wal_blocks_prefetched")),
                                events),
                        metrics);
        };
    }

    private DataDirectory unlessFollowed(String job) throws IOException {
        DataDirectory data = request.data.orElseThrow();
        if (ServerProcesses.hasFollower(job, data.path(), SystemFiles.REAL)) {
            log.say("another process does the work of " + job
                    + " follow for this cluster already; stop that, or give --without " + job);
        }
        return data;
    }

    private Service keeper(FollowerLog own) {
        CacheKeeper keeper = new CacheKeeper(
                request.data
                        .<Cache>map(data -> new PageCacheOfHost(data, this::connect, budgets))
                        .orElseGet(() -> new BuffersThroughSql(this::connect)),
                state,
                request.saveEvery,
                request.limit,
                duties.contains(Duty.HISTORY) ? events::add : _ -> {},
                Clock.SYSTEM,
                own);
        new StatusMetrics<>(metrics, "pgahead_warm_", keeper::status)
                .gauge(
                        "snapshot_timestamp_seconds",
                        "When the snapshot was saved; 0 while there is none",
                        CacheKeeper.Status::savedEpochSeconds)
                .gauge("loading", "1 while the snapshot is being loaded", status -> status.loading() ? 1 : 0)
                .counter("loaded_bytes_total", "What has been loaded", CacheKeeper.Status::loadedBytes)
                .counter(
                        "saves_failed_total",
                        "Saves that failed; keeping a warmer snapshot is no failure",
                        CacheKeeper.Status::failures);
        Service service = new Service(own);
        service.add("pgahead-warm", keeper::run);
        return service;
    }

    /** A connection that will never work is the user's mistake. The server may just be down, though. */
    private void checkConnection() {
        if (request.isConnectionGiven) {
            try (Session session = connect()) {
                if (duties.contains(Duty.HISTORY)) {
                    new LiveServer(session).requireMonitoring();
                }
            } catch (IOException down) {
                // Each duty that needs the server says so.
            }
        }
    }

    private void claimState() {
        request.data.ifPresent(state::requireOutside);
        try {
            state.claim();
        } catch (IOException passing) {
            // The duties that write there say so, and try again. Prefetching needs no disk space.
        }
        log.say(
                duties.contains(Duty.HISTORY)
                        ? "to see what has happened, run: pgahead watch --history "
                                + ShellWord.of(state.path().toString())
                        : "the snapshot is kept in " + state.path());
    }

    /** Each attempt at a server that is starting leaves a line in its log, so its lock file is asked first. */
    private Session connect() throws IOException {
        DataDirectory data = request.data.orElse(null);
        if (data == null) {
            return request.connector.open();
        }
        if (PostmasterPid.in(data.path()).filter(PostmasterPid::takesQueries).isEmpty()) {
            throw new Retries.ServerDown();
        }
        try {
            return LiveServer.connectTo(data, request.connector);
        } catch (BadInputException refused) {
            throw request.isConnectionGiven
                    ? refused
                    : new BadInputException(
                            refused.getMessage() + ". Give the agent -d, with a role in pg_monitor", refused);
        }
    }

    /** Of one of the followers' counters, so that history and Prometheus agree. 0 for a follower that is left out. */
    private double total(String counter) {
        return metrics.scrape(name -> name.startsWith(counter)).stream()
                .flatMap(snapshot -> snapshot.getDataPoints().stream())
                .mapToDouble(point -> ((CounterSnapshot.CounterDataPointSnapshot) point).getValue())
                .sum();
    }

    private static Map<String, Long> byName(Map<Duty, Service> parts, Function<Service, Long> figure) {
        return parts.entrySet().stream()
                .collect(Collectors.toMap(part -> part.getKey().toString(), part -> figure.apply(part.getValue())));
    }
}
