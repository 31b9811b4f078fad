package pgahead.postgres.client;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * A plan without its estimates, so that two which do the same work are equal.
 *
 * @param shape the whole tree
 * @param steps its scans and joins, such as {@code Seq Scan on orders}
 * @param relations the tables and indexes that it reads
 */
public record Plan(String shape, List<String> steps, Set<String> relations) {
    private static final List<String> TELLING_FIELDS = List.of(
            "Node Type",
            "Join Type",
            "Strategy",
            "Parallel Aware",
            "Workers Planned",
            "Scan Direction",
            "Alias",
            "Index Name");

    public static Plan of(Session session, String sql) throws IOException {
        return of(explain(session, "COSTS OFF", sql).path("Plan"));
    }

    public static Plan of(JsonNode root) {
        List<String> steps = new ArrayList<>();
        Set<String> relations = new TreeSet<>();
        return new Plan(describe(root, steps, relations), steps, relations);
    }

    /** Of one query with several sets of values, which may each get a plan or a partition of their own. */
    public static Plan union(List<Plan> plans) {
        return plans.size() == 1
                ? plans.getFirst()
                : new Plan(
                        plans.stream().map(Plan::shape).collect(Collectors.joining()),
                        plans.stream()
                                .flatMap(plan -> plan.steps.stream())
                                .distinct()
                                .toList(),
                        plans.stream().flatMap(plan -> plan.relations.stream()).collect(Collectors.toSet()));
    }

    /** Whether any of its scans is of a kind that the settings for reading ahead act on, in some version. */
    public boolean mayReadAhead() {
        return steps.stream()
                .anyMatch(step -> step.matches("(?s)(Parallel )?(Seq|Bitmap Heap|Tid Range|Custom) Scan on .*"));
    }

    /** The tables that it reads whole, and the other does not. */
    public List<String> wholeTablesBeyond(Plan other) {
        List<String> others = other.wholeTables();
        return wholeTables().stream().filter(table -> !others.contains(table)).toList();
    }

    private List<String> wholeTables() {
        return steps.stream()
                .filter(step -> step.matches("(?s)(Parallel )?Seq Scan on .*"))
                .map(step -> step.split(" on ", 2)[1])
                .toList();
    }

    public static JsonNode explain(Session session, String options, String sql) throws IOException {
        return JsonMapper.shared()
                .readTree(session.value("EXPLAIN (" + options + ", FORMAT JSON) " + sql))
                .path(0);
    }

    public boolean scansAllOf(String table) {
        return steps.contains("Seq Scan on " + table);
    }

    /** In words; empty if they are the same. */
    public Optional<String> changeFrom(Plan before) {
        if (equals(before)) {
            return Optional.empty();
        }
        List<String> gone = before.stepsBeyond(this);
        List<String> come = stepsBeyond(before);
        if (gone.isEmpty() && come.isEmpty()) {
            return Optional.of("the same scans and joins, in another order or by other indexes");
        }
        // With nothing on one side, the steps that stay show what is added to, or left.
        boolean isOneSided = gone.isEmpty() || come.isEmpty();
        return Optional.of(String.join(", ", isOneSided ? before.steps : gone) + " -> "
                + String.join(", ", isOneSided ? steps : come));
    }

    private List<String> stepsBeyond(Plan other) {
        List<String> beyond = new ArrayList<>(steps);
        other.steps.forEach(beyond::remove);
        return beyond;
    }

    public String summary() {
        return String.join(", ", steps);
    }

    private static String describe(JsonNode node, List<String> steps, Set<String> relations) {
        String type = (node.path("Parallel Aware").asBoolean(false) ? "Parallel " : "")
                + node.path("Node Type").asString();
        if (node.has("Relation Name")) {
            steps.add(type + " on " + node.path("Relation Name").asString());
        } else if (node.has("Join Type")) {
            steps.add(type);
        }
        Stream.of("Relation Name", "Index Name")
                .filter(node::has)
                .forEach(field -> relations.add(node.path(field).asString()));
        StringBuilder shape = new StringBuilder("(");
        TELLING_FIELDS.forEach(field -> shape.append(node.path(field)).append(' '));
        node.path("Plans").forEach(child -> shape.append(describe(child, steps, relations)));
        return shape.append(')').toString();
    }
}
