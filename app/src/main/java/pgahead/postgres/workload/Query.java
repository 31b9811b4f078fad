package pgahead.postgres.workload;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Something to time.
 *
 * @param statements one for each client; they start together
 * @param switches session settings that fix the plan; with none, the plan is the planner's choice
 * @param use for one of the user's queries, which is run by its calls; its statement is then only what is shown
 */
public record Query(
        String name, Kind kind, List<String> statements, Map<String, String> switches, Optional<QueryUse> use) {
    public enum Kind {
        /** A bitmap scan of few pages, far apart. */
        SCATTERED,
        /** A bitmap scan of much of a table. */
        DENSE,
        FULL,
        INDEX,
        RANGE,
        JOIN,
        MAINTENANCE,
        CROWD,
        TPCH,
        USERS
    }

    public static Query of(String name, Kind kind, String sql) {
        return new Query(name, kind, List.of(sql), Map.of(), Optional.empty());
    }

    public static Query ofUser(String name, String shownSql, QueryUse use) {
        return new Query(name, Kind.USERS, List.of(shownSql), Map.of(), Optional.of(use));
    }

    /** See {@link QueryUse#weight}. */
    public double weight(double baselineMs) {
        return use.map(known -> known.weight(baselineMs)).orElse(1.0);
    }

    /** Of one of the user's queries; there is at least one. */
    public List<Call> calls() {
        return use.orElseThrow().calls();
    }

    /** The first client's. */
    public String sql() {
        return statements.getFirst();
    }

    public Query with(Map<String, String> newSwitches) {
        return new Query(name, kind, statements, newSwitches, use);
    }

    public boolean isPlannersChoice() {
        return switches.isEmpty() && statements.size() == 1;
    }

    /** A statement with a plan that reads the same tables, since ANALYZE has none. */
    public Query plannable() {
        return kind == Kind.MAINTENANCE ? of(name, kind, sql().replaceFirst("ANALYZE (\\w+).*", "TABLE $1")) : this;
    }

    /** Switches that turn off these of the planner's methods. */
    static Map<String, String> without(String... methods) {
        return Stream.of(methods).collect(Collectors.toMap(method -> "enable_" + method, _ -> "off"));
    }

    /** Many clients at once, each with a query of its own. */
    static Query crowd(int clients, String name, IntFunction<Query> queryOfClient) {
        return new Query(
                name + ", " + clients + " clients",
                Kind.CROWD,
                IntStream.range(0, clients)
                        .mapToObj(queryOfClient)
                        .map(Query::sql)
                        .toList(),
                queryOfClient.apply(0).switches(),
                Optional.empty());
    }
}
