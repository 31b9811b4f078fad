package pgahead.postgres.testbed;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.Query;

/** The plans of the user's queries, each made once, and only for a query that has been vetted. */
final class UserPlans {
    /** All that decides how fast a query runs; two sets of settings with the same are the same to it. */
    record Essence(Plan plan, Settings settings) {}

    private record Planned(Query query, Settings settings) {}

    /** Other values may get other plans, and these few stand for all. */
    private static final int PLANNED_CALLS = 3;

    private final GuardedSession session;
    private final Duration timeout;
    private final Map<Query, SentTypes> sentTypes = new HashMap<>();
    private final Map<Query, Boolean> hidesQueries = new HashMap<>();
    private final Map<Planned, Plan> plans = new HashMap<>();

    UserPlans(GuardedSession session, Duration timeout) {
        this.session = session;
        this.timeout = timeout;
    }

    Optional<SentTypes> sentTypesOf(Query query) {
        return Optional.ofNullable(sentTypes.get(query));
    }

    Plan of(Query query, Settings settings) throws IOException {
        if (!hidesQueries.containsKey(query)) {
            hidesQueries.put(query, session.vet(query));
            SentTypes.find(session, query, timeout).ifPresent(found -> sentTypes.put(query, found));
        }
        Planned key = new Planned(query, settings.only(UserPlans::isForPlanner).followed(false));
        Plan plan = plans.get(key);
        if (plan == null) {
            List<Plan> each = new ArrayList<>();
            for (Call call : query.calls().stream().limit(PLANNED_CALLS).toList()) {
                each.add(Plan.of(session.plan(query, call, key.settings())));
            }
            plan = Plan.union(each);
            plans.put(key, plan);
        }
        return plan;
    }

    boolean hidesQueries(Query query) {
        return hidesQueries.getOrDefault(query, false);
    }

    Essence essence(Query query, Settings settings) throws IOException {
        Plan plan = of(query, settings);
        boolean hidden = hidesQueries(query);
        return new Essence(
                plan,
                settings.pinned(hidden ? settings.pin() : Map.of())
                        .only(setting -> hidden
                                || (plan.mayReadAhead()
                                        && !isForPlanner(setting)
                                        && setting != Setting.MAINTENANCE_IO_CONCURRENCY)));
    }

    /** Under the first of the candidates twice, and then once for each other plan. */
    Testbed.RowCheck compareRows(Query query, Call call, List<Settings> candidates, Duration limit) throws IOException {
        Map<Plan, Settings> byPlan = new LinkedHashMap<>();
        for (Settings candidate : candidates) {
            byPlan.putIfAbsent(of(query, candidate), candidate.only(Setting::isPerSession));
        }
        List<Settings> order = new ArrayList<>(byPlan.values());
        order.addFirst(order.getFirst());
        Testbed.Rows rows = compare(session.digests(query, call, order, limit));
        Optional<String> withTies = WithTies.of(call.sql()).filter(_ -> rows == Testbed.Rows.DIFFERENT);
        return new Testbed.RowCheck(
                rows,
                withTies.isPresent()
                        && compare(session.digests(query, call.with(withTies.get(), call.parameters()), order, limit))
                                == Testbed.Rows.SAME);
    }

    private static Testbed.Rows compare(List<String> digests) {
        return digests.isEmpty()
                ? Testbed.Rows.UNCHECKED
                : !digests.get(0).equals(digests.get(1))
                        ? Testbed.Rows.UNSTABLE
                        : Set.copyOf(digests).size() == 1 ? Testbed.Rows.SAME : Testbed.Rows.DIFFERENT;
    }

    private static boolean isForPlanner(Setting setting) {
        return setting == Setting.RANDOM_PAGE_COST || setting == Setting.EFFECTIVE_CACHE_SIZE;
    }
}
