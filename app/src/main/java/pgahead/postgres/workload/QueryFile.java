package pgahead.postgres.workload;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgahead.postgres.client.SqlLexer;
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

    /** Each of these passes runs queries on the server. */
    private static final int PASSES_WITH_RESULTS = 30;

    private static final Pattern SETS_FROM_RESULTS = Pattern.compile("(?i)\\\\(gset|aset)\\b");

    /** Each name begins with the prefix. The weight is how often this file runs for each time that another does. The queries still show their values. */
    static QueryFile read(Path file, String prefix, double weight, Map<String, String> defined, ScriptServer server) {
        String text = readText(file);
        boolean forPgbench = PgbenchScript.isOne(file, text);
        // In pgbench, a backslash at the end of a line continues its command.
        List<SqlSplitter.Statement> statements = forPgbench
                ? SqlSplitter.splitAsPgbench(joinContinuedCommands(text))
                : SqlSplitter.split(joinContinuedCommands(text));
        if (statements.size() > MAX_STATEMENTS) {
            throw new BadInputException(
                    file + " has " + statements.size() + " statements; it must have from 1 to " + MAX_STATEMENTS);
        }
        List<String> names = StatementNames.of(text, statements);
        Map<String, Set<Call>> callsByName = new LinkedHashMap<>();
        Map<String, String> reasonByName = new LinkedHashMap<>();
        Map<String, Integer> sentByName = new HashMap<>();
        long passes = !forPgbench
                ? 1
                : Math.clamp(
                        MAX_DRAWN_BYTES / Math.max(1, text.length()),
                        1,
                        SETS_FROM_RESULTS.matcher(text).find() ? PASSES_WITH_RESULTS : PASSES);
        BiConsumer<Integer, Call> sent = (at, call) -> {
            callsByName
                    .computeIfAbsent(prefix + names.get(at), _ -> new LinkedHashSet<>())
                    .add(call);
            sentByName.merge(prefix + names.get(at), 1, Integer::sum);
        };
        BiConsumer<Integer, String> refused = (at, reason) -> reasonByName.putIfAbsent(prefix + names.get(at), reason);
        SplittableRandom random = new SplittableRandom();
        for (long pass = 0; pass < passes; pass++) {
            ScriptVariables variables = new ScriptVariables(random, forPgbench, defined, server);
            if (forPgbench) {
                new PgbenchScript(statements, variables, server)
                        .pass(statement -> callOf(statement, variables), sent, refused);
            } else {
                passAsPsql(statements, variables, sent, refused);
            }
        }
        reasonByName.keySet().removeAll(callsByName.keySet());
        return new QueryFile(
                callsByName.entrySet().stream()
                        .map(entry -> queryOf(
                                entry.getKey(),
                                List.copyOf(entry.getValue()),
                                weight * sentByName.getOrDefault(entry.getKey(), 0) / (double) passes))
                        .toList(),
                reasonByName.entrySet().stream()
                        .map(entry -> new LeftOut(entry.getKey(), entry.getValue()))
                        .toList());
    }

    private static void passAsPsql(
            List<SqlSplitter.Statement> statements,
            ScriptVariables variables,
            BiConsumer<Integer, Call> sent,
            BiConsumer<Integer, String> refused) {
        for (int at = 0; at < statements.size(); at++) {
            try {
                if (!variables.assign(statements.get(at))) {
                    sent.accept(at, callOf(statements.get(at), variables));
                }
            } catch (IllegalArgumentException refusal) {
                refused.accept(at, String.valueOf(refusal.getMessage()));
            }
        }
    }

    private static Call callOf(SqlSplitter.Statement statement, ScriptVariables variables) {
        String sql = Wrappers.ofCopy(SqlLexer.tokens(statement.sql()))
                .orElseGet(() -> StatementText.withoutExplain(statement.sql()));
        StatementText text = new StatementText(sql);
        statement
                .flaw()
                .or(text::whyNoQuery)
                .or(() -> Optional.of("it is not whole: its brackets do not match, or it ends in mid-clause")
                        .filter(_ -> !text.isWhole()))
                .ifPresent(reason -> {
                    throw new IllegalArgumentException(reason);
                });
        String whole = variables.substitute(sql);
        // A variable's text may come from the server's rows.
        StatementText sent = new StatementText(whole);
        if (!whole.equals(sql) && (!sent.isWhole() || sent.hasSemicolon())) {
            throw new IllegalArgumentException("with its variables put in, it is not one whole statement");
        }
        return Call.of(whole);
    }

    private static Query queryOf(String name, List<Call> calls, double weight) {
        return Query.ofUser(
                name,
                calls.getFirst().sql(),
                new QueryUse(calls, false, weight, Optional.empty(), QueryUse.Source.FILE));
    }

    /** Lines keep their numbers, since the line ends that are taken out follow the command. */
    private static String joinContinuedCommands(String text) {
        return Pattern.compile("(?im)^[ \\t]*\\\\(?:set|if|elif)\\b(?:.*\\\\\\R)++.*")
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
