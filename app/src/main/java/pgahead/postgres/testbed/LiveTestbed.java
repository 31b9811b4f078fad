package pgahead.postgres.testbed;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.Query;

/** The user's running server, whose cache is not ours to set. A first read is therefore one with values that no run has used. */
public final class LiveTestbed extends UserTestbed {
    /** A logged time that is this many times a run's was a wait for the disk, which that run has not had. */
    private static final double LOGGED_WAIT_RATIO = 4;

    private final Map<Query, UnusedValues> unused = new HashMap<>();
    private final Map<QueryPlan, Timing.Run> firstRuns = new HashMap<>();
    private final boolean hasColdRuns;

    public LiveTestbed(
            GuardedSession session, List<Query> queries, Optional<Prefetching> prefetching, Duration timeout) {
        super(session, prefetching, timeout);
        queries.forEach(query -> unused.put(query, new UnusedValues(query.use().orElseThrow())));
        hasColdRuns =
                queries.stream().anyMatch(query -> query.use().orElseThrow().hasValuesToSpare());
    }

    @Override
    public boolean isInUse() {
        return true;
    }

    @Override
    public boolean hasColdRuns() {
        return hasColdRuns;
    }

    @Override
    public Optional<String> refusal(Settings settings) {
        return Optional.empty();
    }

    @Override
    public boolean madeUpValuesFor(Query query) {
        return Objects.requireNonNull(unused.get(query)).areMadeUp();
    }

    @Override
    Timing turn(Query query, Settings settings, Duration limit) throws IOException {
        UnusedValues values = Objects.requireNonNull(unused.get(query));
        Optional<Call> call = values.next();
        if (call.isEmpty()) {
            return repeat(query, settings, limit);
        }
        Timing timing = withRepeat(run(query, call.get(), settings, limit, true), query, call.get(), settings, limit);
        boolean cachedByApplication = !timing.firstRunWaited()
                && query.use().orElseThrow().meanLoggedMs() > LOGGED_WAIT_RATIO * timing.warmMs();
        return cachedByApplication && values.turnToMadeUp() ? turn(query, settings, limit) : timing;
    }

    /** With values that every candidate shares. Each plan's first run is shown and not compared, since it warms the cache for the others. */
    private Timing repeat(Query query, Settings settings, Duration limit) throws IOException {
        Call call = query.calls().getFirst();
        QueryPlan key = new QueryPlan(query, plan(query, settings));
        Timing.Run first = firstRuns.get(key);
        if (first == null || first.isCutShort()) {
            first = run(query, call, settings, limit, true);
            firstRuns.put(key, first);
        }
        boolean hadToRead = !first.cache().equals("cached");
        Timing timing = withRepeat(first, query, call, settings, limit);
        return new Timing(
                timing.coldMs().filter(_ -> hadToRead), timing.warmMs(), timing.cutShort(), timing.runs(), false);
    }
}
