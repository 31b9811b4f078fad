package pgahead.postgres.testbed;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;
import pgahead.measure.Samples;
import pgahead.postgres.client.Plan;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.Suite;
import pgahead.util.Units;

/** A loaded scratch cluster. Cold means restarted, with its tables and indexes evicted and that verified. */
public final class ScratchTestbed implements Testbed {
    /** For the catalogs and the WAL. */
    public static final long CLUSTER_BYTES = 128 * Units.MB;

    /**
     * A backend may pin shared_buffers divided by the process slots, and reads no further ahead. With few slots, the
     * default 128 MB allows it as much as a real server's memory would. The rest keeps other work out of the times.
     */
    private static final String CONFIGURATION = """
            max_wal_senders = 0
            wal_level = minimal
            max_wal_size = 32MB
            min_wal_size = 32MB
            fsync = off
            autovacuum = off
            jit = off
            work_mem = 64MB
            log_min_error_statement = panic
            """;

    private static final int SPARE_CONNECTIONS = 8;
    private static final double ENOUGH_WARM_MS = 25;
    private static final int MAX_WARM_RUNS = 25;

    private final ScratchCluster cluster;
    private final String configuration;
    private final RelationFiles files;
    private final Map<List<String>, Set<List<String>>> rowsByStatements = new HashMap<>();
    private @Nullable Session planner;
    private boolean verified = true;

    private ScratchTestbed(ScratchCluster cluster, String configuration, RelationFiles files) {
        this.cluster = cluster;
        this.configuration = configuration;
        this.files = files;
    }

    public static ScratchTestbed load(ScratchCluster cluster, Suite suite, DoubleConsumer progress) throws IOException {
        List<Query> queries = suite.queries().all();
        int clients = queries.stream()
                .mapToInt(query -> query.statements().size())
                .max()
                .orElse(1);
        // The built-in queries show what one backend does.
        boolean parallel = queries.stream().anyMatch(query -> query.kind() == Query.Kind.TPCH);
        String configuration = CONFIGURATION + "max_connections = " + (clients + SPARE_CONNECTIONS) + "\n"
                + (parallel ? "" : "max_parallel_workers_per_gather = 0\n");
        cluster.start(configuration);
        RelationFiles files;
        try (Session session = cluster.connect()) {
            suite.load(session, progress);
            files = RelationFiles.of(session, cluster.dataDirectory());
        }
        cluster.stop();
        RelationFiles.sync(files.all());
        return new ScratchTestbed(cluster, configuration, files);
    }

    public long dataBytes() {
        return files.bytes();
    }

    /** Drops the tables and indexes from the page cache, though not from shared buffers. */
    public void evict() throws IOException {
        verified = verified && RelationFiles.evict(files.all());
    }

    /** False once a run that was meant to be cold may not have been. */
    public boolean isVerified() {
        return verified;
    }

    @Override
    public Optional<String> refusal(Settings settings) throws IOException {
        try {
            restart(settings);
            return Optional.empty();
        } catch (InterruptedIOException removed) {
            throw removed;
        } catch (IOException refused) {
            return Optional.of(String.valueOf(refused.getMessage()));
        }
    }

    @Override
    public Plan plan(Query query, Settings settings) throws IOException {
        if (planner == null) {
            restart(settings.only(_ -> false));
            planner = cluster.connect();
        }
        planner.execute("RESET ALL");
        planner.set(settings.only(Setting::isPerSession).byName());
        planner.set(query.switches());
        return Plan.of(planner, query.sql());
    }

    @Override
    public Timing time(Query query, Settings settings, Duration coldLimit, Duration limit) throws IOException {
        try (Clients clients = new Clients(query)) {
            Clients.Outcome cold = runCold(clients, query, settings, coldLimit);
            clients.limit(limit);
            // ANALYZE samples other pages each time.
            if (cold.sortedRows().isEmpty() || query.kind() == Query.Kind.MAINTENANCE) {
                warmUp(clients, query, settings);
            }
            Samples warm = new Samples();
            boolean finished = true;
            for (double spentMs = 0; spentMs < ENOUGH_WARM_MS && warm.count() < MAX_WARM_RUNS; ) {
                Clients.Outcome repeat = noteRows(query, clients.run());
                finished &= repeat.sortedRows().isPresent();
                warm.add(repeat.ms());
                spentMs += repeat.ms();
            }
            return new Timing(
                    Optional.of(cold.ms()),
                    warm.quantile(0),
                    !finished || cold.sortedRows().isEmpty(),
                    List.of(),
                    true);
        }
    }

    /** A cold run with no repeats. */
    public double coldMs(Query query, Settings settings, Duration limit) throws IOException {
        try (Clients clients = new Clients(query)) {
            return runCold(clients, query, settings, limit).ms();
        }
    }

    /** A run with nothing in shared buffers and all in the page cache, where handing reads to workers costs most. */
    public double pageCachedMs(Query query, Settings settings) throws IOException {
        try (Clients clients = new Clients(query)) {
            restart(settings);
            clients.connect(cluster, settings);
            files.load(planUnder(query, settings).relations());
            return noteRows(query, clients.run()).ms();
        }
    }

    /** Every run so far counts, those of the search too. */
    @Override
    public RowCheck compareRows(Query query, List<Settings> candidates, Duration limit) {
        int versions =
                rowsByStatements.getOrDefault(query.statements(), Set.of()).size();
        return RowCheck.of(versions == 0 ? Rows.UNCHECKED : versions == 1 ? Rows.SAME : Rows.DIFFERENT);
    }

    private Clients.Outcome runCold(Clients clients, Query query, Settings settings, Duration limit)
            throws IOException {
        restart(settings);
        clients.connect(cluster, settings);
        clients.limit(limit);
        evict();
        return noteRows(query, clients.run());
    }

    /** For where the cold run has not left in the cache all that a repeat reads. */
    private void warmUp(Clients clients, Query query, Settings settings) throws IOException {
        files.load(planUnder(query.plannable(), settings).relations());
        clients.run();
    }

    private Plan planUnder(Query query, Settings settings) throws IOException {
        planner = planner == null ? cluster.connect() : planner;
        return plan(query, settings);
    }

    private Clients.Outcome noteRows(Query query, Clients.Outcome outcome) {
        outcome.sortedRows()
                .ifPresent(rows -> rowsByStatements
                        .computeIfAbsent(query.statements(), _ -> new HashSet<>())
                        .add(rows));
        return outcome;
    }

    private void restart(Settings settings) throws IOException {
        if (planner != null) {
            planner.close();
            planner = null;
        }
        StringBuilder lines = new StringBuilder(configuration);
        settings.only(setting -> !setting.isPerSession())
                .byName()
                .forEach((name, value) -> lines.append(name + " = " + value + "\n"));
        cluster.start(lines.toString());
    }
}
