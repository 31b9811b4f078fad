package pgahead.postgres.client;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** A row of a query's result, read by column name. Only {@link #optional} takes a NULL. */
public final class Row {
    private final Map<String, Integer> columns;
    private final List<Optional<String>> values;

    Row(Map<String, Integer> columns, List<Optional<String>> values) {
        this.columns = columns;
        this.values = values;
    }

    public Optional<String> optional(String column) {
        return values.get(Objects.requireNonNull(columns.get(column), column));
    }

    public String text(String column) {
        return optional(column).orElseThrow(() -> new IllegalStateException(column + " is NULL"));
    }

    public long whole(String column) {
        return Long.parseLong(text(column));
    }

    public double decimal(String column) {
        return Double.parseDouble(text(column));
    }

    public boolean is(String column) {
        return text(column).equals("t");
    }

    /** As psql shows them, with NULL as nothing. */
    public List<String> shown() {
        return values.stream().map(value -> value.orElse("")).toList();
    }

    /** Without its NULLs. */
    public Map<String, String> byColumn() {
        Map<String, String> all = new HashMap<>();
        columns.keySet().forEach(column -> optional(column).ifPresent(value -> all.put(column, value)));
        return all;
    }
}
