package pgahead.postgres.workload;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import pgahead.util.Printable;

/**
 * A query with one set of values. Two are equal if they send the same, whatever a log says of them.
 *
 * @param parameters for {@code $1} and so on, each empty for NULL; none if the values are in the text
 * @param loggedMs how long this very call took the application; empty for a file's, and for values that were made up
 * @param role who ran it, where a log tells
 * @param settings those that its session had set, where a log tells. They are values, as a tenant's number is
 * @param isCursor whether it was declared as one, for which the planner favours a quick start
 */
public record Call(
        String sql,
        List<Optional<String>> parameters,
        Optional<Double> loggedMs,
        Optional<String> role,
        Map<String, String> settings,
        boolean isCursor) {
    public Call(String sql, List<Optional<String>> parameters) {
        this(sql, parameters, Optional.empty(), Optional.empty(), Map.of(), false);
    }

    public static Call of(String sql) {
        return new Call(sql, List.of());
    }

    /** Another, in the same session. */
    public Call with(String otherSql, List<Optional<String>> otherParameters) {
        return new Call(otherSql, otherParameters, Optional.empty(), role, settings, isCursor);
    }

    /** All that decides what its names stand for. */
    public List<Object> scope() {
        return List.of(role, settings.getOrDefault("search_path", ""));
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Call call
                && sql.equals(call.sql)
                && parameters.equals(call.parameters)
                && settings.equals(call.settings);
    }

    @Override
    public int hashCode() {
        return Objects.hash(sql, parameters, settings);
    }

    /** For a reader, with the parameters in a comment. */
    String shown() {
        return sql
                + IntStream.range(0, parameters.size())
                        .mapToObj(index -> "\n-- $" + (index + 1) + " = "
                                + parameters
                                        .get(index)
                                        .map(value -> "'" + Printable.of(value).replace("'", "''") + "'")
                                        .orElse("NULL"))
                        .collect(Collectors.joining());
    }
}
