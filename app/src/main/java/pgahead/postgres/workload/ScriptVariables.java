package pgahead.postgres.workload;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.client.SqlLexer.Kind;
import pgahead.postgres.client.SqlLexer.Token;
import pgahead.postgres.client.SqlSplitter;

/** The variables of one pass through a pgbench or psql script. */
final class ScriptVariables {
    private static final Pattern SET =
            Pattern.compile("\\\\set\\s+(\\S+)\\s+(.+)", Pattern.DOTALL | Pattern.CASE_INSENSITIVE);

    private final Map<String, Number> values = new HashMap<>();
    private final Map<String, String> whyUnset = new HashMap<>();
    private final RandomGenerator random;

    ScriptVariables(RandomGenerator random) {
        this.random = random;
        values.put("client_id", 0L);
        whyUnset.put("scale", "pgbench takes it from -s, so add a line such as \\set scale 100");
    }

    /** Returns false if the statement is no {@code \set}. */
    boolean assign(SqlSplitter.Statement statement) {
        Matcher set = SET.matcher(statement.sql());
        if (set.matches()) {
            try {
                if (statement.flaw().filter(flaw -> flaw.contains("\\if")).isPresent()) {
                    throw new IllegalArgumentException(statement.flaw().get());
                }
                values.put(set.group(1), ScriptExpression.evaluate(set.group(2), values, random));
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
        for (int index = 0; index + 1 < tokens.size(); index++) {
            Token colon = tokens.get(index);
            Token name = tokens.get(index + 1);
            brackets += colon.is("[") ? 1 : colon.is("]") ? -1 : 0;
            if (colon.is(":") && name.kind() == Kind.WORD && name.start() == colon.end()) {
                Number value = values.get(name.text());
                if (value != null) {
                    out.append(sql, copied, colon.start()).append(value.doubleValue() < 0 ? "(" + value + ")" : value);
                    copied = name.end();
                } else if (brackets == 0) {
                    throw new IllegalArgumentException(":" + name.text() + " has no value; "
                            + whyUnset.getOrDefault(name.text(), "give it one with \\set"));
                }
            }
        }
        return out.append(sql, copied, sql.length()).toString();
    }
}
