package pgahead.postgres.workload;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.client.SqlLexer.Kind;
import pgahead.postgres.client.SqlLexer.Token;

/** What can be told from a statement's text alone. */
public final class StatementText {
    private static final Set<String> READING = Set.of("select", "with", "values", "table");
    private static final Set<String> WRITING = Set.of("""
            insert update delete merge truncate create drop alter
            grant revoke vacuum refresh reindex cluster""".split("\\s", -1));
    private static final Set<String> EXPLAIN_WORDS = Set.of("analyze", "analyse", "verbose");
    private static final int MAX_PARAMETER_DIGITS = 5;

    private final String sql;
    private final List<Token> tokens;

    public StatementText(String sql) {
        this.sql = sql;
        tokens = SqlLexer.tokens(sql);
    }

    /** The query that an EXPLAIN is about, or else the statement itself. */
    static String withoutExplain(String sql) {
        List<Token> tokens = SqlLexer.tokens(sql);
        if (tokens.size() < 3 || !tokens.getFirst().is("explain")) {
            return sql;
        }
        int first = 1;
        if (tokens.get(1).is("(")
                && tokens.get(2).isName()
                && !READING.contains(tokens.get(2).name())) {
            while (first < tokens.size() && !tokens.get(first - 1).is(")")) {
                first++;
            }
        }
        while (first < tokens.size() && EXPLAIN_WORDS.contains(tokens.get(first).name())) {
            first++;
        }
        return first < tokens.size() ? sql.substring(tokens.get(first).start()) : sql;
    }

    /** Only a first sorting: it is the read-only transaction that stops a write. */
    Optional<String> whyNoQuery() {
        String first = tokens.isEmpty() ? "" : tokens.getFirst().name();
        if (first.equals("(") || READING.contains(first)) {
            return Optional.empty();
        }
        if (first.equals("set")) {
            return Optional.of("SET is not run; give settings in PGOPTIONS, as in -c search_path=app");
        }
        return Optional.of(
                WRITING.contains(first)
                        ? first.toUpperCase(Locale.ROOT) + " writes, and is not run"
                        : "it is not a query (SELECT, WITH, VALUES or TABLE)");
    }

    /** Whether every quote and parenthesis is closed, and none that was not opened. */
    public boolean isWhole() {
        int depth = 0;
        for (Token token : tokens) {
            depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
            if (depth < 0 || token.kind() == Kind.UNCLOSED || token.kind() == Kind.BACKSLASH) {
                return false;
            }
        }
        return depth == 0
                && !tokens.isEmpty()
                && (tokens.getLast().kind() != Kind.OPERATOR || tokens.getLast().is("*"));
    }

    boolean hasSemicolon() {
        return tokens.stream().anyMatch(token -> token.is(";"));
    }

    /** The highest {@code $n}. */
    int parameterCount() {
        int count = 0;
        for (Token token : tokens) {
            if (token.kind() == Kind.PARAMETER && token.end() - token.start() <= 1 + MAX_PARAMETER_DIGITS) {
                count = Math.max(count, Integer.parseInt(sql, token.start() + 1, token.end(), 10));
            }
        }
        return count;
    }

    /** The same for statements that differ only in their values, the lengths of their lists, letter case, blanks and comments. */
    public String shape() {
        StringBuilder shape = new StringBuilder(sql.length());
        for (int index = 0; index < tokens.size(); index++) {
            Token token = tokens.get(index);
            boolean leadsValue = (token.is(",") || token.is("-"))
                    && index + 1 < tokens.size()
                    && (isValue(tokens.get(index + 1)) || tokens.get(index + 1).is("-"));
            boolean afterValue = shape.length() > 1 && shape.charAt(shape.length() - 2) == '\0';
            if (isValue(token)) {
                shape.append(afterValue ? "" : "\0 ");
            } else if (!token.is(";") && !(leadsValue && (afterValue || token.is("-")))) {
                shape.append(token.isName() ? token.name() : token.text()).append(' ');
            }
        }
        return shape.toString();
    }

    /** On one line, with placeholders for its constants and without its comments, which may both hold what a report must not. */
    public String withoutValues() {
        StringBuilder shown = new StringBuilder();
        int number = parameterCount();
        int end = tokens.isEmpty() ? 0 : tokens.getFirst().start();
        for (Token token : tokens) {
            boolean constant = token.kind() == Kind.NUMBER
                    || token.kind() == Kind.STRING
                    || token.kind() == Kind.UNCLOSED
                    || token.kind() == Kind.BACKSLASH;
            shown.append(token.start() > end ? " " : "").append(constant ? "$" + ++number : token.text());
            end = token.end();
        }
        return shown.toString();
    }

    /** The first name after a FROM that is not in parentheses, or failing that after any. */
    public Optional<String> mainTable() {
        Optional<String> nested = Optional.empty();
        int depth = 0;
        for (int index = 0; index + 1 < tokens.size(); index++) {
            depth += tokens.get(index).is("(") ? 1 : tokens.get(index).is(")") ? -1 : 0;
            if (tokens.get(index).is("from") && tokens.get(index + 1).isName()) {
                boolean qualified =
                        index + 3 < tokens.size() && tokens.get(index + 2).is(".");
                Optional<String> name =
                        Optional.of(tokens.get(index + (qualified ? 3 : 1)).name());
                if (depth == 0) {
                    return name;
                }
                nested = nested.or(() -> name);
            }
        }
        return nested;
    }

    /** Its keywords, and the names of its tables, columns and functions. */
    public Set<String> words() {
        return tokens.stream().filter(Token::isName).map(Token::name).collect(Collectors.toSet());
    }

    private static boolean isValue(Token token) {
        return switch (token.kind()) {
            case NUMBER, STRING, PARAMETER -> true;
            case WORD -> token.is("null") || token.is("true") || token.is("false");
            default -> false;
        };
    }
}
