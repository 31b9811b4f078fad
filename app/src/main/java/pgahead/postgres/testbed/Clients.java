package pgahead.postgres.testbed;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Query;
import pgahead.util.Threads;

/** The sessions that run one query, each its own statement and all at once. */
final class Clients implements AutoCloseable {
    /** Without rows if it was cut short. */
    record Outcome(double ms, Optional<List<String>> sortedRows) {}

    private final Query query;
    private final List<Session> sessions = new ArrayList<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();

    Clients(Query query) {
        this.query = query;
    }

    /** Plans each statement once, so that no run pays for a new backend's first look at the catalogs. */
    void connect(ScratchCluster cluster, Settings settings) throws IOException {
        for (String statement : query.plannable().statements()) {
            sessions.add(cluster.connect());
            sessions.getLast().set(settings.only(Setting::isPerSession).byName());
            sessions.getLast().set(query.switches());
            sessions.getLast().execute("EXPLAIN " + statement);
        }
    }

    void limit(Duration time) throws IOException {
        for (Session session : sessions) {
            session.set(Map.of("statement_timeout", Math.max(1, time.toMillis()) + "ms"));
        }
    }

    /** The time until the last has finished. */
    Outcome run() throws IOException {
        long startNanos = System.nanoTime();
        try {
            List<Row> rows = sessions.size() == 1 ? sessions.getFirst().rows(query.sql()) : runAll();
            double ms = (System.nanoTime() - startNanos) / 1e6;
            return new Outcome(
                    ms,
                    Optional.of(rows.stream()
                            .map(row -> row.shown().toString())
                            .sorted()
                            .toList()));
        } catch (SqlFailure failure) {
            if (!failure.isTimeout()) {
                throw failure;
            }
            return new Outcome((System.nanoTime() - startNanos) / 1e6, Optional.empty());
        }
    }

    @Override
    public void close() {
        sessions.forEach(Session::close);
        threads.close();
    }

    private List<Row> runAll() throws IOException {
        List<Callable<List<Row>>> tasks = IntStream.range(0, sessions.size())
                .<Callable<List<Row>>>mapToObj(client ->
                        () -> sessions.get(client).rows(query.statements().get(client)))
                .toList();
        return Threads.all(threads, tasks).stream().flatMap(List::stream).toList();
    }
}
