package pgahead.postgres.workload;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgahead.postgres.client.SqlSplitter;

/** Calls each statement of a file by the {@code -- name:} comment above it, or else by its line. */
final class StatementNames {
    /** The format of sqlc and HugSQL, whose words after the name, such as {@code :many}, are for those tools. */
    private static final Pattern NAME_COMMENT =
            Pattern.compile("(?i)--\\s*(?:name\\s*:|:name\\s)\\s*([^\\s:].*?)(?:\\s+:.*)?");

    private static final int LONGEST_NAME = 60;

    private StatementNames() {}

    /** One for each statement, all different. */
    static List<String> of(String text, List<SqlSplitter.Statement> statements) {
        List<String> lines = text.lines().map(String::strip).toList();
        List<String> names = new ArrayList<>();
        Map<String, Integer> usesByName = new HashMap<>();
        for (SqlSplitter.Statement statement : statements) {
            Optional<String> given =
                    statement.sql().startsWith("\\") ? Optional.empty() : nameAbove(lines, statement.line());
            String name = given.orElse("line " + statement.line());
            String unique = name;
            while (names.contains(unique)) {
                unique = name + " (" + (usesByName.merge(name, 1, Integer::sum) + 1) + ")";
            }
            names.add(unique);
        }
        return names;
    }

    /** Looks past blank lines, other comments, and the commands that set the statement's variables. */
    private static Optional<String> nameAbove(List<String> lines, int line) {
        return lines.subList(0, line - 1).reversed().stream()
                .takeWhile(above -> above.isEmpty() || above.startsWith("--") || above.startsWith("\\set"))
                .map(NAME_COMMENT::matcher)
                .filter(Matcher::matches)
                .map(comment -> comment.group(1))
                .filter(name -> name.length() <= LONGEST_NAME)
                .findFirst();
    }
}
