package pgahead.postgres.workload;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.client.SqlLexer.Kind;
import pgahead.postgres.client.SqlLexer.Token;
import pgahead.postgres.client.SqlSplitter;

/** The variables of one pass through a pgbench or psql script. */
final class ScriptVariables {
    private static final Pattern SET =
            Pattern.compile("\\\\set\\s+(\\S+)\\s+(.+)", Pattern.DOTALL | Pattern.CASE_INSENSITIVE);
    /** As pgbench finds them, which is wherever they are. A run of colons is a cast. */
    private static final Pattern VARIABLE = Pattern.compile("(?<!:):([A-Za-z_\\P{ASCII}][\\w\\P{ASCII}]*)");
    /** pgbench writes a double with so many digits. */
    private static final MathContext DOUBLE_DIGITS = new MathContext(15, RoundingMode.HALF_EVEN);

    private static final Pattern NAME_AFTER_COMMAND = Pattern.compile("(?is)\\\\set\\w*\\s+(\\S+).*");

    private final Map<String, Object> values = new HashMap<>();
    private final Map<String, String> whyUnset = new HashMap<>();
    private final RandomGenerator random;
    private final boolean forPgbench;
    private final ScriptServer server;
    private Optional<String> lackingResult = Optional.empty();

    /** {@code forPgbench} is whether the script is known to be one for pgbench, and not for psql. */
    ScriptVariables(RandomGenerator random, boolean forPgbench, Map<String, String> defined, ScriptServer server) {
        this.random = random;
        this.forPgbench = forPgbench;
        this.server = server;
        values.put("client_id", 0L);
        if (forPgbench) {
            values.putAll(Map.of("default_seed", 0L, "random_seed", 0L));
        }
        values.putAll(defined);
    }

    void set(String name, String value) {
        values.put(name, value);
    }

    /** The variable of a {@code \set} or {@code \setshell} that is not run. One that the user has defined stays. */
    void unset(SqlSplitter.Statement statement, String why) {
        Matcher name = NAME_AFTER_COMMAND.matcher(statement.sql());
        if (name.matches() && !(values.get(name.group(1)) instanceof String)) {
            values.remove(name.group(1));
            whyUnset.put(name.group(1), why);
        }
    }

    /** Any name may now be that of a column which was not fetched. */
    void lackResult(String why) {
        lackingResult = Optional.of(why);
    }

    boolean holds(String condition) {
        return ScriptExpression.isTrue(ScriptExpression.evaluate(condition, this::required, random));
    }

    private Object required(String name) {
        return Optional.ofNullable(valueOf(name)).orElseThrow(() -> unset(name));
    }

    private @Nullable Object valueOf(String name) {
        return name.equals("scale") && forPgbench
                ? values.computeIfAbsent(name, _ -> server.scale())
                : values.get(name);
    }

    /** Returns false if the statement is no {@code \set}. */
    boolean assign(SqlSplitter.Statement statement) {
        Matcher set = SET.matcher(statement.sql());
        if (set.matches()) {
            try {
                if (statement.flaw().filter(flaw -> flaw.contains("\\if")).isPresent()) {
                    throw new IllegalArgumentException(statement.flaw().get());
                }
                values.put(set.group(1), ScriptExpression.evaluate(set.group(2), this::required, random));
            } catch (IllegalArgumentException failure) {
                values.remove(set.group(1));
                whyUnset.put(
                        set.group(1), "line " + statement.line() + " could not be worked out: " + failure.getMessage());
            }
        }
        return set.matches();
    }

    /** Throws IllegalArgumentException if a variable has no value. A colon in brackets may instead be an array's slice. */
    String substitute(String sql) {
        List<Token> tokens = SqlLexer.tokens(sql);
        StringBuilder out = new StringBuilder();
        int copied = 0;
        int brackets = 0;
        for (int index = 0; index < tokens.size(); index++) {
            Token token = tokens.get(index);
            Token name = tokens.get(Math.min(index + 1, tokens.size() - 1));
            brackets += token.is("[") ? 1 : token.is("]") ? -1 : 0;
            if (token.kind() == Kind.STRING || token.kind() == Kind.QUOTED_NAME) {
                out.append(sql, copied, token.start()).append(substituteInQuotes(token.text()));
                copied = token.end();
            } else if (token.is(":") && name.kind() == Kind.WORD && name.start() == token.end()) {
                Object value = valueOf(name.text());
                if (value != null) {
                    out.append(sql, copied, token.start())
                            .append(
                                    value instanceof Number number && number.doubleValue() < 0
                                            ? "(" + textOf(value) + ")"
                                            : textOf(value));
                    copied = name.end();
                } else if (brackets == 0) {
                    throw unset(name.text());
                }
            }
        }
        return out.append(sql, copied, sql.length()).toString();
    }

    /** pgbench replaces a variable even in quotes, and leaves a name that is no variable's. psql leaves both. */
    private String substituteInQuotes(String quoted) {
        return VARIABLE.matcher(quoted).replaceAll(found -> {
            String name = found.group(1);
            Object value = valueOf(name);
            if (value == null && forPgbench && whyUnset.containsKey(name)) {
                throw unset(name);
            }
            if (value == null && lackingResult.isPresent()) {
                throw new IllegalArgumentException("it may have a variable in quotes, and " + lackingResult.get());
            }
            if (value != null && !forPgbench) {
                throw new IllegalArgumentException(
                        "it has :" + name
                                + " in quotes, which pgbench replaces and psql does not; for pgbench's way, end the file's name in .pgbench");
            }
            return Matcher.quoteReplacement(value == null ? found.group() : textOf(value));
        });
    }

    private IllegalArgumentException unset(String name) {
        return new IllegalArgumentException(":" + name + " has no value; "
                + whyUnset.getOrDefault(name, lackingResult.orElse("give it one with \\set or --define")));
    }

    /** A whole double has no decimals, as in pgbench; with them it would be a numeric, for which an index may not serve. */
    private static String textOf(Object value) {
        return value instanceof Double decimal && Double.isFinite(decimal)
                ? new BigDecimal(decimal)
                        .round(DOUBLE_DIGITS)
                        .stripTrailingZeros()
                        .toPlainString()
                : value.toString();
    }
}
