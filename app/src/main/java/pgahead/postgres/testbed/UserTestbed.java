package pgahead.postgres.testbed;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.Query;
import pgahead.util.Io;
import pgahead.util.Units;
import tools.jackson.databind.JsonNode;

/** What a running server and a copy of one have in common: the user's queries, run by a {@link GuardedSession}. */
public abstract class UserTestbed implements UsersServer {
    /** A quick repeat is made again, and the best counts: on a busy host, one that loses its processor takes several times as long. */
    private static final int MAX_REPEATS = 3;

    private static final double ENOUGH_REPEATS_MS = 50;

    record QueryPlan(Query query, Plan plan) {}

    final GuardedSession session;
    private final UserPlans plans;
    private final Optional<Prefetching> prefetching;
    private final Duration timeout;
    private final Set<QueryPlan> timedOut = new HashSet<>();
    private final Map<Query, Call> lastFinished = new HashMap<>();
    private final Map<Query, Boolean> lastTurnWasCold = new HashMap<>();

    /** A plan that reaches the timeout is never run again. */
    UserTestbed(GuardedSession session, Optional<Prefetching> prefetching, Duration timeout) {
        this.prefetching = prefetching;
        this.session = session;
        this.timeout = timeout;
        plans = new UserPlans(session, timeout);
    }

    /** One turn under a plan that has not timed out. */
    abstract Timing turn(Query query, Settings settings, Duration limit) throws IOException;

    @Override
    public final Plan plan(Query query, Settings settings) throws IOException {
        return plans.of(query, settings);
    }

    @Override
    public final Object essence(Query query, Settings settings) throws IOException {
        return plans.essence(query, settings);
    }

    @Override
    public final boolean hidesQueries(Query query) {
        return plans.hidesQueries(query);
    }

    @Override
    public final boolean canPin() {
        return true;
    }

    @Override
    public final boolean canFollow() throws IOException {
        return prefetching.isPresent() && prefetching.get().start();
    }

    @Override
    public final Optional<SentTypes> sentTypesOf(Query query) {
        return plans.sentTypesOf(query);
    }

    @Override
    public final Optional<StoredPin> storedFormOf(Query query, Settings serverWide, Map<String, String> pin)
            throws IOException {
        return new PinForms(session, plans, query, serverWide, pin).find();
    }

    @Override
    public final long bytesOf(Query query, List<String> tables) throws IOException {
        return session.lookUp(query, open -> QueryContext.bytesOf(open, tables));
    }

    @Override
    public final QueryContext contextOf(Query query, Plan plan) throws IOException {
        return session.lookUp(query, open -> QueryContext.of(open, query.calls().getFirst(), plan));
    }

    @Override
    public final Timing time(Query query, Settings settings, Duration coldLimit, Duration limit) throws IOException {
        QueryPlan key = new QueryPlan(query, plan(query, settings));
        if (!timedOut.contains(key)) {
            Timing timing = turn(query, settings, coldLimit);
            lastTurnWasCold.put(query, timing.comparableCold());
            if (coldLimit.compareTo(timeout) < 0 || !timing.cutShort()) {
                return timing;
            }
            timedOut.add(key);
            // Where only some plans time out, that is the finding, and dropping the query would hide it.
            if (!lastFinished.containsKey(query) && key.plan().equals(plan(query, Settings.NONE))) {
                throw new UnfitQuery("it did not finish within --timeout (" + Units.plain(timeout.toMillis() / 1e3)
                        + " s), and was not run again");
            }
        }
        Timing.Run cutShort = Timing.Run.cutShort(timeout, false);
        return new Timing(
                Optional.of(cutShort.ms()),
                cutShort.ms(),
                true,
                List.of(cutShort),
                lastTurnWasCold.getOrDefault(query, false));
    }

    /** With values that have been used already, so that no first read is spoilt. */
    @Override
    public final RowCheck compareRows(Query query, List<Settings> candidates, Duration limit) throws IOException {
        List<Settings> finishing = new ArrayList<>();
        for (Settings candidate : candidates) {
            if (!timedOut.contains(new QueryPlan(query, plan(query, candidate)))) {
                finishing.add(candidate);
            }
        }
        Call call = lastFinished.get(query);
        return call == null || finishing.isEmpty()
                ? RowCheck.of(Rows.UNCHECKED)
                : plans.compareRows(
                        query,
                        call,
                        finishing,
                        Collections.min(List.of(timeout, limit.multipliedBy(candidates.size() + 1L))));
    }

    final Timing.Run run(Query query, Call call, Settings settings, Duration limit, boolean first) throws IOException {
        Io.Supplier<Optional<JsonNode>> running =
                () -> session.run(query, call, settings.only(Setting::isPerSession), limit);
        // A repeat reads nothing.
        Optional<JsonNode> report =
                settings.followed() && first ? prefetching.orElseThrow().during(running) : running.get();
        report.ifPresent(_ -> lastFinished.put(query, call));
        return report.map(finished -> Timing.Run.of(finished, first)).orElse(Timing.Run.cutShort(limit, first));
    }

    /** A first run that can be compared with others', and a repeat with the same values unless it was cut short. */
    final Timing withRepeat(Timing.Run first, Query query, Call call, Settings settings, Duration limit)
            throws IOException {
        Timing.Run best =
                first.isCutShort() ? Timing.Run.cutShort(limit, false) : run(query, call, settings, limit, false);
        for (int repeats = 1;
                repeats < MAX_REPEATS && !best.isCutShort() && repeats * best.ms() < ENOUGH_REPEATS_MS;
                repeats++) {
            Timing.Run next = run(query, call, settings, limit, false);
            best = next.ms() < best.ms() ? next : best;
        }
        return new Timing(Optional.of(first.ms()), best.ms(), best.isCutShort(), List.of(first, best), true);
    }
}
