package pgahead.postgres.workload;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import pgahead.util.Printable;

/**
 * A query with one set of values.
 *
 * @param parameters for {@code $1} and so on, each empty for NULL; none if the values are in the text
 */
public record Call(String sql, List<Optional<String>> parameters) {
    public static Call of(String sql) {
        return new Call(sql, List.of());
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
