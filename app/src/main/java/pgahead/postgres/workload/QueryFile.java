package pgahead.postgres.workload;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgahead.postgres.client.SqlSplitter;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/** A file of the user's queries, as for psql or pgbench. */
public record QueryFile(List<Query> queries, List<LeftOut> leftOut) {
    /** A statement that was not timed. Its name is that of its comment, or else its line. */
    public record LeftOut(
            @JsonProperty("name") String name,
            @JsonProperty("reason") String reason) {}

    static final long MAX_BYTES = Units.MB;
    static final int MAX_STATEMENTS = 200;

    /** How many sets of values are drawn for a script, unless that would make more text than {@link #MAX_DRAWN_BYTES}. */
    private static final int PASSES = 200;

    private static final long MAX_DRAWN_BYTES = 2 * Units.MB;

    private static final Pattern SETS_FROM_RESULTS = Pattern.compile("(?i)\\\\(gset|aset|setshell)\\b");

    /** Each name begins with the prefix. The weight is how often this file runs for each time that another does. The queries still show their values. */
    static QueryFile read(Path file, String prefix, double weight) {
        String text = readText(file);
        // In pgbench, a backslash at the end of a line continues its command.
        List<SqlSplitter.Statement> statements = SqlSplitter.split(joinContinuedCommands(text));
        if (statements.size() > MAX_STATEMENTS) {
            throw new BadInputException(
                    file + " has " + statements.size() + " statements; it must have from 1 to " + MAX_STATEMENTS);
        }
        List<String> names = StatementNames.of(text, statements);
        Map<String, Set<Call>> callsByName = new LinkedHashMap<>();
        Map<String, String> reasonByName = new LinkedHashMap<>();
        boolean drawsValues =
                statements.stream().anyMatch(statement -> statement.sql().matches("(?is)\\\\set\\b.*random.*"));
        boolean forPgbench = drawsValues || String.valueOf(file.getFileName()).matches("(?is).*\\.(pg)?bench");
        boolean setsFromResults = SETS_FROM_RESULTS.matcher(text).find();
        SplittableRandom random = new SplittableRandom();
        for (long pass = drawsValues ? Math.clamp(MAX_DRAWN_BYTES / text.length(), 1, PASSES) : 1; pass > 0; pass--) {
            ScriptVariables variables = new ScriptVariables(random, forPgbench, setsFromResults);
            for (int index = 0; index < statements.size(); index++) {
                SqlSplitter.Statement statement = statements.get(index);
                String name = prefix + names.get(index);
                if (!variables.assign(statement)) {
                    try {
                        Call call = callOf(statement, variables);
                        callsByName
                                .computeIfAbsent(name, _ -> new LinkedHashSet<>())
                                .add(call);
                    } catch (IllegalArgumentException refusal) {
                        reasonByName.putIfAbsent(name, String.valueOf(refusal.getMessage()));
                    }
                }
            }
        }
        reasonByName.keySet().removeAll(callsByName.keySet());
        return new QueryFile(
                callsByName.entrySet().stream()
                        .map(entry -> queryOf(entry.getKey(), List.copyOf(entry.getValue()), weight))
                        .toList(),
                reasonByName.entrySet().stream()
                        .map(entry -> new LeftOut(entry.getKey(), entry.getValue()))
                        .toList());
    }

    private static Call callOf(SqlSplitter.Statement statement, ScriptVariables variables) {
        String sql = StatementText.withoutExplain(statement.sql());
        StatementText text = new StatementText(sql);
        statement
                .flaw()
                .or(text::whyNoQuery)
                .or(() -> Optional.of("it is not whole: its brackets do not match, or it ends in mid-clause")
                        .filter(_ -> !text.isWhole()))
                .ifPresent(reason -> {
                    throw new IllegalArgumentException(reason);
                });
        return Call.of(variables.substitute(sql));
    }

    private static Query queryOf(String name, List<Call> calls, double weight) {
        return Query.ofUser(
                name,
                calls.getFirst().sql(),
                new QueryUse(calls, false, weight, Optional.empty(), QueryUse.Source.FILE));
    }

    /** Lines keep their numbers, since the line ends that are taken out follow the command. */
    private static String joinContinuedCommands(String text) {
        return Pattern.compile("(?im)^[ \\t]*\\\\set\\b(?:.*\\\\\\R)++.*")
                .matcher(text)
                .replaceAll(command -> {
                    String[] lines = command.group().split("\\\\\\R", -1);
                    return Matcher.quoteReplacement(String.join(" ", lines) + "\n".repeat(lines.length - 1));
                });
    }

    private static String readText(Path file) {
        String text = InputFiles.readText(file, MAX_BYTES);
        if (text.indexOf('\0') >= 0 || text.indexOf('\uFFFD') >= 0) {
            long line = text.substring(0, text.replace('\0', '\uFFFD').indexOf('\uFFFD') + 1)
                    .lines()
                    .count();
            throw new BadInputException(
                    file + ", line " + line + ": this is not UTF-8 or UTF-16 text; save it as UTF-8");
        }
        return text;
    }
}
