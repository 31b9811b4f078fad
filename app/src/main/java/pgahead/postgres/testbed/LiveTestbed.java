package pgahead.postgres.testbed;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import pgahead.postgres.client.Plan;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Query;
import pgahead.util.Units;
import tools.jackson.databind.JsonNode;

/** The user's server. Everything runs in a read-only transaction that is rolled back, with settings local to it. */
public final class LiveTestbed implements Testbed {
    private static final Duration PLANNING_TIME = Duration.ofSeconds(30);
    /** From this share of its blocks on, a run counts as one that read, or by the reverse as cached. */
    private static final double MOSTLY = 0.95;

    private record QueryPlan(Query query, Plan plan) {}

    private final Session session;
    private final Set<Query> vetted = new HashSet<>();
    private final Map<QueryPlan, Timing.Run> firstRuns = new HashMap<>();

    public LiveTestbed(Session session) {
        this.session = session;
    }

    @Override
    public boolean controlsCache() {
        return false;
    }

    @Override
    public Optional<String> refusal(Settings settings) {
        return Optional.empty();
    }

    @Override
    public Plan plan(Query query, Settings settings) throws IOException {
        return session.rolledBack(true, PLANNING_TIME, () -> {
            session.setLocal(settings.byName());
            if (!vetted.contains(query)) {
                // EXPLAIN ANALYZE would carry out a SELECT INTO even here. A cursor takes only what merely reads.
                session.execute("DECLARE pgahead NO SCROLL CURSOR FOR " + query.sql());
                vetted.add(query);
            }
            return Plan.of(session, query.sql());
        });
    }

    @Override
    public Timing time(Query query, Settings settings, Duration coldLimit, Duration limit) throws IOException {
        QueryPlan key = new QueryPlan(query, plan(query, settings));
        Timing.Run first = firstRuns.get(key);
        // A first run that a deadline cut short does not count as one.
        if (first == null || (first.cache().equals("unknown") && first.ms() != limit.toMillis())) {
            first = run(query, settings, limit, true);
            firstRuns.put(key, first);
        }
        boolean hadToRead = !first.cache().equals("cached");
        Timing.Run repeat = run(query, settings, limit, false);
        return new Timing(
                Optional.of(first.ms()).filter(_ -> hadToRead),
                repeat.ms(),
                repeat.cache().equals("unknown"),
                List.of(first, repeat));
    }

    /** In one snapshot, so that others' writes make no difference; and in the server, so that no rows travel. */
    @Override
    public Rows compareRows(Query query, List<Settings> candidates, Duration limit) throws IOException {
        Map<Plan, Settings> byPlan = new LinkedHashMap<>();
        for (Settings candidate : candidates) {
            byPlan.putIfAbsent(plan(query, candidate), candidate);
        }
        try {
            return session.rolledBack(true, limit, () -> {
                String expected = digest(query, candidates.getFirst());
                if (!digest(query, candidates.getFirst()).equals(expected)) {
                    return Rows.UNSTABLE;
                }
                for (Settings candidate : byPlan.values().stream().skip(1).toList()) {
                    if (!digest(query, candidate).equals(expected)) {
                        return Rows.DIFFERENT;
                    }
                }
                return Rows.SAME;
            });
        } catch (SqlFailure failure) {
            failure.throwIfConnectionLost();
            return Rows.UNCHECKED;
        }
    }

    private String digest(Query query, Settings settings) throws IOException {
        session.setLocal(settings.byName());
        return session.rows(
                        "SELECT pg_catalog.count(*), pg_catalog.sum(pg_catalog.hashtextextended(pgahead_row::text, 0)) FROM ("
                                + query.sql() + ") AS pgahead_row")
                .getFirst()
                .shown()
                .toString();
    }

    private Timing.Run run(Query query, Settings settings, Duration limit, boolean first) throws IOException {
        try {
            JsonNode report = session.rolledBack(true, limit, () -> {
                session.setLocal(settings.byName());
                return Plan.explain(session, "ANALYZE, BUFFERS, TIMING OFF", query.sql());
            });
            long hit = report.at("/Plan/Shared Hit Blocks").asLong(0);
            long read = report.at("/Plan/Shared Read Blocks").asLong(0);
            String cache = hit >= MOSTLY * (hit + read) ? "cached" : read >= MOSTLY * (hit + read) ? "read" : "mixed";
            double ms = report.path("Planning Time").asDouble()
                    + report.path("Execution Time").asDouble();
            // The server reports whole microseconds.
            return new Timing.Run(Units.significant(Math.max(ms, 0.001)), first, hit, read, cache);
        } catch (SqlFailure failure) {
            if (!failure.isTimeout()) {
                throw failure;
            }
            return new Timing.Run((double) limit.toMillis(), first, 0, 0, "unknown");
        }
    }
}
