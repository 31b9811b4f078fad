package pgahead.postgres.workload;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgahead.postgres.client.SqlSplitter;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/** A file of the user's queries, separated by semicolons as for psql. */
public record QueryFile(List<Query> queries, List<LeftOut> leftOut) {
    /** A statement that was not timed. Its name gives its line. */
    public record LeftOut(
            @JsonProperty("name") String name,
            @JsonProperty("reason") String reason) {}

    private static final long MAX_BYTES = Units.MB;
    private static final int MAX_STATEMENTS = 200;
    private static final Pattern FIRST_WORD = Pattern.compile("[a-z]*", Pattern.CASE_INSENSITIVE);
    private static final Set<String> READING = Set.of("SELECT", "WITH", "VALUES", "TABLE");
    private static final Set<String> WRITING = Set.of("""
            INSERT UPDATE DELETE MERGE TRUNCATE CREATE DROP ALTER GRANT REVOKE VACUUM REFRESH REINDEX CLUSTER""".split("\\s", -1));

    public static QueryFile read(Path file) {
        String text = InputFiles.readText(file, MAX_BYTES);
        if (text.indexOf('\0') >= 0 || text.indexOf('\uFFFD') >= 0) {
            long line = text.substring(0, text.replace('\0', '\uFFFD').indexOf('\uFFFD') + 1)
                    .lines()
                    .count();
            throw new BadInputException(
                    file + ", line " + line + ": this is not UTF-8 or UTF-16 text; save it as UTF-8");
        }
        List<SqlSplitter.Statement> statements = SqlSplitter.split(text);
        if (statements.isEmpty() || statements.size() > MAX_STATEMENTS) {
            throw new BadInputException(
                    file + " has " + statements.size() + " statements; it must have from 1 to " + MAX_STATEMENTS);
        }
        List<Query> queries = new ArrayList<>();
        List<LeftOut> leftOut = new ArrayList<>();
        Map<Integer, Integer> statementsByLine = new HashMap<>();
        for (SqlSplitter.Statement statement : statements) {
            int onLine = statementsByLine.merge(statement.line(), 1, Integer::sum);
            String name = "line " + statement.line() + (onLine > 1 ? " (" + onLine + ")" : "");
            statement
                    .flaw()
                    .or(() -> whyNoQuery(statement.sql()))
                    .ifPresentOrElse(
                            reason -> leftOut.add(new LeftOut(name, reason)),
                            () -> queries.add(Query.of(name, Query.Kind.USERS, statement.sql())));
        }
        return new QueryFile(queries, leftOut);
    }

    /** Only a first sorting: it is the read-only transaction that stops a write. */
    private static Optional<String> whyNoQuery(String sql) {
        Matcher word = FIRST_WORD.matcher(sql);
        String first = word.lookingAt() ? word.group().toUpperCase(Locale.ROOT) : "";
        if (sql.startsWith("(") || READING.contains(first)) {
            return Optional.empty();
        }
        if (first.equals("SET")) {
            return Optional.of("SET is not run; give settings in PGOPTIONS, as in -c search_path=app");
        }
        return Optional.of(
                WRITING.contains(first)
                        ? first + " writes, and is not run"
                        : "it is not a query (SELECT, WITH, VALUES or TABLE)");
    }
}
