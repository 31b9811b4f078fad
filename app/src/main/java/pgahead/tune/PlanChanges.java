package pgahead.tune;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.client.Plan;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.client.SqlSplitter;
import pgahead.postgres.live.Catalog;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.workload.StatementText;
import pgahead.postgres.workload.ValueFreeError;
import pgahead.util.Units;

/**
 * Which of the queries that take most time would be planned otherwise under a new {@code random_page_cost}. None is run.
 *
 * @param checked how many had a generic plan that this role may see
 * @param limitation why some or all were not checked
 * @param unplanned the queries that could not be planned; empty if none could be looked at
 */
public record PlanChanges(
        @JsonProperty("checked") int checked,
        @JsonProperty("changes") List<Change> changes,
        @JsonProperty("limitation") Optional<String> limitation,
        @JsonProperty("unplanned") Optional<List<Unplanned>> unplanned) {
    /** The query's constants are placeholders, as pg_stat_statements keeps it. */
    public record Change(
            @JsonProperty("query_id") String queryId,
            @JsonProperty("query") String query,
            @JsonProperty("share_of_time") double shareOfTime,
            @JsonProperty("change") String change) {}

    public record Unplanned(
            @JsonProperty("query_id") String queryId,
            @JsonProperty("query") String query,
            @JsonProperty("share_of_time") double shareOfTime,
            @JsonProperty("cause") String cause) {}

    private static final int TOP = 20;
    private static final Duration PLANNING_TIME = Duration.ofSeconds(5);
    private static final String PREPARED = "pgahead_generic";

    public static PlanChanges between(LiveServer server, String before, String after) throws IOException {
        Session session = server.session();
        Optional<String> schema = Catalog.schemaOf("pg_stat_statements", session);
        if (schema.isEmpty() || server.setting("pg_stat_statements.max").isEmpty()) {
            return unchecked("pg_stat_statements is not installed and loaded in this database");
        }
        List<Row> top;
        try {
            top = session.rows(
                    "SELECT queryid, query, total_exec_time / greatest(pg_catalog.sum(total_exec_time) OVER (), 1e-9) AS share, pg_catalog.pg_get_userbyid(userid) AS author,"
                            + " pg_catalog.current_setting('is_superuser')::bool AND EXISTS (SELECT FROM pg_catalog.pg_roles WHERE oid = userid) AS may_become FROM "
                            + schema.get()
                            + ".pg_stat_statements WHERE dbid = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())"
                            + " AND query ~* '^(\\s|--[^\\n]*\\n|/\\*.*?\\*/|\\()*(select|with|update|delete|merge)\\M' AND query !~ 'pg_catalog\\.'"
                            + " ORDER BY total_exec_time DESC LIMIT " + TOP);
        } catch (SqlFailure failure) {
            failure.throwIfConnectionLost();
            return unchecked("pg_stat_statements could not be read: " + failure.getMessage());
        }
        List<Change> changes = new ArrayList<>();
        List<Unplanned> unplanned = new ArrayList<>();
        Set<String> types = session.rows("SELECT typname FROM pg_catalog.pg_type WHERE typtype <> 'c'").stream()
                .map(row -> row.text("typname"))
                .collect(Collectors.toSet());
        Map<String, String> parents = new HashMap<>();
        session.rows(
                        "SELECT relname, pg_catalog.pg_partition_root(oid) AS root FROM pg_catalog.pg_class WHERE relispartition AND relkind IN ('r', 'f')")
                .forEach(row -> parents.put(row.text("relname"), row.text("root")));
        for (Row row : top) {
            String id = row.optional("queryid").orElse("");
            String query = row.text("query");
            // Planning can call functions, so a superuser plans another's query as that other.
            Optional<String> author = row.optional("author").filter(_ -> row.is("may_become"));
            String sql = NormalisedQuery.preparable(query, types);
            // The server replaces constants, but keeps comments.
            String shown = new StatementText(query).withoutValues();
            double share = Units.significant(row.decimal("share"));
            try {
                byParent(genericPlan(session, sql, after, author), parents)
                        .changeFrom(byParent(genericPlan(session, sql, before, author), parents))
                        .ifPresent(change -> changes.add(new Change(id, shown, share, withoutRepeats(change))));
            } catch (SqlFailure failure) {
                failure.throwIfConnectionLost();
                unplanned.add(new Unplanned(
                        id, shown, share, ValueFreeError.orCondition(failure.state(), failure.said(), query)));
            }
        }
        return new PlanChanges(
                top.size() - unplanned.size(),
                changes,
                unplanned.isEmpty() ? Optional.empty() : Optional.of(unplanned.size() + " more could not be planned"),
                Optional.of(unplanned));
    }

    private static PlanChanges unchecked(String why) {
        return new PlanChanges(0, List.of(), Optional.of(why), Optional.empty());
    }

    /** Names a partition by its table, so that a change to many partitions is told once. */
    private static Plan byParent(Plan plan, Map<String, String> parents) {
        List<String> steps = plan.steps().stream()
                .map(step -> {
                    String[] sides = step.split(" on ", 2);
                    String parent = parents.get(sides[sides.length - 1]);
                    return parent == null ? step : sides[0] + " on partitions of " + parent;
                })
                .toList();
        return new Plan(plan.shape(), steps, plan.relations());
    }

    private static String withoutRepeats(String change) {
        return Stream.of(change.split(" -> ", -1))
                .map(side -> Stream.of(side.split(", ", -1)).distinct().collect(Collectors.joining(", ")))
                .collect(Collectors.joining(" -> "));
    }

    /** EXPLAIN (GENERIC_PLAN) needs 16; a prepared statement gives the same on every version. */
    private static Plan genericPlan(Session session, String query, String randomPageCost, Optional<String> author)
            throws IOException {
        return session.rolledBack(true, PLANNING_TIME, () -> {
            session.setLocal(Map.of(
                    "plan_cache_mode",
                    "force_generic_plan",
                    // The parameters are NULL, which would prune every partition from the plan.
                    "enable_partition_pruning",
                    "off",
                    Setting.RANDOM_PAGE_COST.settingName(),
                    randomPageCost));
            session.setLocal(author.map(role -> Map.of("role", role)).orElse(Map.of()));
            return session.withPrepared(PREPARED, List.of(), SqlSplitter.firstStatement(query), () -> {
                int parameters = Integer.parseInt(session.value(
                        "SELECT pg_catalog.cardinality(parameter_types) FROM pg_catalog.pg_prepared_statements WHERE name = '"
                                + PREPARED + "'"));
                return Plan.of(
                        session,
                        "EXECUTE " + PREPARED
                                + (parameters == 0
                                        ? ""
                                        : "(" + String.join(", ", Collections.nCopies(parameters, "NULL")) + ")"));
            });
        });
    }
}
