package pgahead.postgres.workload;

import com.google.common.base.Ascii;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.client.SqlLexer.Token;
import pgahead.util.Units;

/**
 * What a query is called by every command, as in {@code count of tickets where status, owner_id}. An ORM's queries begin with the same long
 * list of columns, so the name is made of what comes after it. It depends on the text alone, and holds no value.
 */
public final class QueryName {
    private static final int MAX_CHARACTERS = 44;
    private static final int TABLES_NAMED = 2;
    private static final Set<String> AGGREGATES = Set.of("count", "sum", "avg", "min", "max");
    private static final Set<String> WRITES = Set.of("insert", "update", "delete", "merge");
    private static final Set<String> UTILITIES = Set.of(
            "copy",
            "vacuum",
            "analyze",
            "cluster",
            "alter",
            "create",
            "drop",
            "truncate",
            "lock",
            "reindex",
            "refresh");
    private static final Set<String> COMPARISONS = Set.of("between", "in", "like", "ilike", "is", "not", "similar");
    private static final Set<String> BEFORE_CONDITION = Set.of("where", "and", "or", "not", "(");
    private static final Set<String> AFTER_CONDITIONS =
            Set.of("select", "group", "order", "having", "limit", "returning", "set", "join");

    private final String text;
    private final List<Token> tokens;

    private QueryName(String sql) {
        text = new StatementText(sql).withoutValues();
        tokens = SqlLexer.tokens(text);
    }

    /** Empty if the text names no table, as when it was cut short. */
    public static Optional<String> of(String sql) {
        return new QueryName(sql).name();
    }

    /** One for each statement. Different ones of the same name also get a mark that is made from their shape. */
    public static List<String> ofAll(List<String> statements) {
        List<String> names = statements.stream()
                .map(sql -> of(sql).orElseGet(() -> shortened(new StatementText(sql).withoutValues())))
                .toList();
        List<String> marks = statements.stream().map(QueryName::markOf).toList();
        return IntStream.range(0, names.size())
                .mapToObj(at -> IntStream.range(0, names.size())
                                .anyMatch(other -> names.get(other).equals(names.get(at))
                                        && !marks.get(other).equals(marks.get(at)))
                        ? names.get(at) + marks.get(at)
                        : names.get(at))
                .toList();
    }

    private static String markOf(String sql) {
        String shape = new StatementText(new StatementText(sql).withoutValues()).shape();
        return Units.format(" #%04x", Math.floorMod(shape.hashCode(), 65_521));
    }

    private Optional<String> name() {
        List<String> tables = TableNames.in(text).stream()
                .map(TableNames.Name::table)
                .filter(table -> !isDefinedHere(table))
                .distinct()
                .toList();
        if (tables.isEmpty()) {
            return Optional.empty();
        }
        List<String> conditions = conditionColumns();
        String name = verb()
                + String.join("+", tables.subList(0, Math.min(tables.size(), TABLES_NAMED)))
                + (tables.size() > TABLES_NAMED ? "+" + (tables.size() - TABLES_NAMED) : "")
                + (conditions.isEmpty()
                        ? columnOf("group").map(column -> " by " + column).orElse("")
                        : " where " + String.join(", ", conditions));
        String withOrder = name
                + columnOf("order")
                        .map(column -> conditions.contains(column) ? " ordered" : " order by " + column)
                        .orElse("");
        return Optional.of(shortened(withOrder.length() > MAX_CHARACTERS ? name : withOrder));
    }

    private static String shortened(String name) {
        return Ascii.truncate(name, MAX_CHARACTERS, "...");
    }

    private String verb() {
        if (UTILITIES.contains(wordAt(0))) {
            return wordAt(0).toUpperCase(Locale.ROOT) + " ";
        }
        for (int at = 0; at < tokens.size(); at++) {
            if (WRITES.contains(wordAt(at)) && (at == 0 || List.of("(", ")").contains(wordAt(at - 1)))) {
                return wordAt(at).toUpperCase(Locale.ROOT) + " ";
            }
        }
        return AGGREGATES.contains(wordAt(1)) && wordAt(2).equals("(") ? wordAt(1) + " of " : "";
    }

    /** By WITH. */
    private boolean isDefinedHere(String name) {
        return IntStream.range(1, tokens.size())
                .anyMatch(at -> wordAt(at).equals(name)
                        && List.of("with", "recursive", ",").contains(wordAt(at - 1))
                        && wordAt(at + 1).equals("as")
                        && List.of("(", "materialized", "not").contains(wordAt(at + 2)));
    }

    /** Those that a condition of a WHERE begins with, unless it joins two tables. */
    private List<String> conditionColumns() {
        Set<String> columns = new LinkedHashSet<>();
        boolean inWhere = false;
        for (int at = 0; at < tokens.size(); at++) {
            inWhere = wordAt(at).equals("where") || (inWhere && !AFTER_CONDITIONS.contains(wordAt(at)));
            int column = lastPartOfName(at + 1);
            if (inWhere && BEFORE_CONDITION.contains(wordAt(at)) && isColumn(column) && isCompared(column)) {
                columns.add(wordAt(column));
            }
        }
        return List.copyOf(columns);
    }

    private boolean isCompared(int column) {
        int next = column + 1;
        while (wordAt(next).equals(")") || wordAt(next).equals("::")) {
            next += wordAt(next).equals(")") ? 1 : 2;
        }
        boolean joins = wordAt(next).equals("=") && wordAt(next + 2).equals(".") && isColumn(lastPartOfName(next + 1));
        return !joins
                && next < tokens.size()
                && (tokens.get(next).kind() == SqlLexer.Kind.OPERATOR || COMPARISONS.contains(wordAt(next)));
    }

    /** The first of the last ORDER BY or GROUP BY. */
    private Optional<String> columnOf(String clause) {
        return IntStream.range(0, tokens.size())
                .filter(at -> wordAt(at).equals(clause) && wordAt(at + 1).equals("by"))
                .map(at -> lastPartOfName(at + 2))
                .filter(this::isColumn)
                .mapToObj(this::wordAt)
                .reduce((_, last) -> last);
    }

    private int lastPartOfName(int first) {
        return wordAt(first + 1).equals(".") ? lastPartOfName(first + 2) : first;
    }

    private boolean isColumn(int at) {
        return at < tokens.size()
                && tokens.get(at).isName()
                && !BEFORE_CONDITION.contains(wordAt(at))
                && !wordAt(at + 1).equals("(");
    }

    /** Empty past the end. */
    private String wordAt(int at) {
        return at >= tokens.size()
                ? ""
                : tokens.get(at).isName()
                        ? tokens.get(at).name()
                        : tokens.get(at).text();
    }
}
