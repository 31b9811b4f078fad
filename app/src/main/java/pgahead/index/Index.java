package pgahead.index;

import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import pgahead.host.SystemFiles;
import pgahead.index.backends.Backends;
import pgahead.index.backends.Lookout;
import pgahead.index.backends.ServerNames;
import pgahead.index.backends.Sight;
import pgahead.index.catalog.Schemas;
import pgahead.index.follow.IndexStatus;
import pgahead.index.follow.ScanPredictor;
import pgahead.index.hnsw.HnswIndexes;
import pgahead.index.learn.LearnedIndexes;
import pgahead.index.learn.Learner;
import pgahead.index.rehearsal.LoadingRehearsal;
import pgahead.index.rehearsal.Rehearsal;
import pgahead.pagecache.ClusterPages;
import pgahead.postgres.client.Connector;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.RelationFile;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.live.Catalog;
import pgahead.postgres.testbed.Prefetching;
import pgahead.prefetch.Predictor;
import pgahead.prefetch.PrefetchService;
import pgahead.prefetch.budget.Budgets;
import pgahead.stream.engine.Clock;
import pgahead.util.BadInputException;
import pgahead.util.FollowerLog;
import pgahead.util.LoadLimit;
import pgahead.util.Service;
import pgahead.util.StatusMetrics;
import pgahead.util.Units;

/** The entry to {@code index follow}. */
public final class Index {
    /**
     * What to follow, and within what.
     *
     * @param relations among which are the indexes to learn at the start
     */
    public record Request(
            DataDirectory data, Optional<Connector> connector, List<Catalog.Relation> relations, long memoryBytes) {}

    public static final long USUAL_MEMORY_BYTES = 64 * Units.MB;

    private Index() {}

    /** Checks the request, and returns the follower, which has yet to be started. */
    public static Service follower(Request request, Budgets budgets, PrometheusRegistry metrics, FollowerLog log)
            throws IOException {
        return follower(request, budgets, metrics, log, (predictor, _) -> predictor);
    }

    /** One that says nothing, for timing queries with it and without. */
    public static Prefetching onDemand(DataDirectory data) {
        return new OnDemand(gated -> follower(
                new Request(
                        data,
                        Optional.empty(),
                        List.of(),
                        Math.min(USUAL_MEMORY_BYTES, Runtime.getRuntime().maxMemory() / 4)),
                new Budgets(LoadLimit.UNLIMITED),
                new PrometheusRegistry(),
                new FollowerLog(_ -> {}, Duration.ofDays(1), Clock.SYSTEM),
                gated::gate));
    }

    private static Service follower(
            Request request,
            Budgets budgets,
            PrometheusRegistry metrics,
            FollowerLog log,
            BiFunction<Predictor, Backends, Predictor> gate)
            throws IOException {
        if (request.memoryBytes() > Runtime.getRuntime().maxMemory() / 2) {
            throw new BadInputException(
                    "--memory may be at most " + Units.size(Runtime.getRuntime().maxMemory() / 2)
                            + " here, which is half of Java's heap; set PGAHEAD_JAVA_OPTIONS=-Xmx... for more");
        }
        Clock clock = Clock.SYSTEM;
        ClusterFiles cluster = ClusterFiles.of(request.data());
        ServerNames names = new ServerNames(request.data(), request.connector(), log);
        names.checkConnection();
        names.add(request.relations().stream()
                .filter(relation -> !relation.kind().isEmpty())
                .toList());
        LearnedIndexes learned = new LearnedIndexes(request.memoryBytes(), clock);
        Schemas schemas = new Schemas(cluster, new ClusterPages(cluster, budgets), log, clock);
        Learner learner = new Learner(
                new ClusterPages(cluster, budgets),
                learned,
                index -> schemas.nameOf(index).orElseGet(() -> names.lookUp(index)),
                budgets::workFor,
                log,
                clock);
        Function<RelationFile, String> knownName =
                relation -> schemas.nameOf(relation).orElseGet(() -> names.known(relation));
        Lookout lookout = new Lookout(request.data(), cluster, SystemFiles.REAL, names, log, clock);
        ScanPredictor predictor = new ScanPredictor(
                new ScanPredictor.Parts(
                        cluster,
                        lookout,
                        new ClusterPages(cluster, budgets),
                        budgets,
                        schemas::of,
                        List.of(new HnswIndexes(log::once, knownName)),
                        learned,
                        learner::ask,
                        knownName),
                log,
                clock);
        Service service = new Service(log);
        service.add(ServerProcesses.followerName("index", cluster.dataDirectory()), () -> {
            log.once("prefetching for queries in " + cluster.dataDirectory() + " (PostgreSQL " + cluster.version()
                    + ")");
            new Rehearsal(cluster).play();
            LoadingRehearsal.play(cluster);
            // The disk is heard from the start, so that the first scan knows what it does without pgahead.
            budgets.of(cluster.dataDirectory().resolve("base/1"));
            PrefetchService.follow(gate.apply(predictor, lookout), budgets, log);
            log.say("stopped; in all, " + predictor.status().inAll());
        });
        service.add("pgahead-catalog", schemas::run);
        service.add(
                "pgahead-learner",
                () -> learner.run(
                        request.relations().stream().map(Catalog.Relation::file).toList()));
        register(new StatusMetrics<>(metrics, "pgahead_index_", predictor::status), service, learned, learner);
        return service;
    }

    /** Dashboards rely on these names. */
    private static void register(
            StatusMetrics<IndexStatus> metrics, Service service, LearnedIndexes learned, Learner learner) {
        metrics.state(Sight.class, IndexStatus::sight, service)
                .gauge("active_scans", "Scans that are being followed", IndexStatus::activeScans)
                .counter("scans_total", "Scans that were prefetched for, and have ended", IndexStatus::scans)
                .counter("blocks_prefetched_total", "Blocks read ahead of scans", IndexStatus::prefetched)
                .counter("blocks_used_total", "Those that their scans went on to read", IndexStatus::used)
                .counter("blocks_unused_total", "Those that their scans did not read", IndexStatus::unused)
                .counter("requests_total", "Reads, after merging", IndexStatus::requests)
                .counter("requests_failed_total", "Reads that failed", IndexStatus::failed)
                .counter(
                        "saved_seconds_total",
                        "An estimate of the waiting that scans were spared",
                        IndexStatus::savedSeconds)
                .counters(
                        "saved_by_kind_seconds_total",
                        "The same, by what the pages were read for",
                        "kind",
                        status -> labelled(status.savedByPurpose()))
                .counters(
                        "waited_seconds_total",
                        "An estimate of the waiting for single pages that is left",
                        "reason",
                        status -> labelled(status.waitedByReason()))
                .counter("saturation_pauses_total", "Pauses for a saturated disk", IndexStatus::pauses)
                .gauge("learned_indexes", "Indexes that are known", _ -> learned.count())
                .gauge("memory_bytes", "The memory that they take", _ -> (double) learned.bytes())
                .gauge("memory_budget_bytes", "The most that they may take", _ -> (double) learned.budgetBytes())
                .counter("learning_read_bytes_total", "Bytes of indexes read to learn them", _ ->
                        (double) learner.bytesRead());
    }

    private static Map<String, Double> labelled(Map<? extends Enum<?>, Double> seconds) {
        Map<String, Double> labelled = new TreeMap<>();
        seconds.forEach((key, value) -> labelled.put(key.name().toLowerCase(Locale.ROOT), value));
        return labelled;
    }
}
