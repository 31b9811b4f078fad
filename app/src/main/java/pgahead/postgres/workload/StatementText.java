package pgahead.postgres.workload;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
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
    private static final int MAX_FIRST_LINES = 300;
    private static final Pattern WITHOUT_TABLE = Pattern.compile("null|true|false|current_\\w+|local\\w+|\\w*user");
    /** Reserved words with which no query can end. */
    private static final Set<String> LEADING_ON = Set.of("""
            select from where and or not on join in as having when then else case union intersect except limit offset
            using like ilike distinct with left right inner outer cross lateral group order""".split("\\s", -1));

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
            return Optional.of("SET is not run; give settings with --set, as in --set search_path=app");
        }
        return Optional.of(
                WRITING.contains(first)
                        ? first.toUpperCase(Locale.ROOT) + " writes, and is not run"
                        : "it is not a query (SELECT, WITH, VALUES or TABLE)");
    }

    /** Whether every quote and bracket is closed, none that was not opened, and its last word does not call for more. */
    public boolean isWhole() {
        int depth = 0;
        for (Token token : tokens) {
            depth += token.is("(") || token.is("[") ? 1 : token.is(")") || token.is("]") ? -1 : 0;
            if (depth < 0 || token.kind() == Kind.UNCLOSED || token.kind() == Kind.BACKSLASH) {
                return false;
            }
        }
        return depth == 0 && !tokens.isEmpty() && !callsForMore();
    }

    private boolean callsForMore() {
        Token last = tokens.getLast();
        Token before = tokens.get(Math.max(0, tokens.size() - 2));
        if (last.kind() != Kind.WORD) {
            return (last.kind() == Kind.OPERATOR && !last.is("*")) || last.is(",") || last.is(".") || last.is("::");
        }
        // After AS or a dot, any word is a name.
        return whyNoQuery().isEmpty()
                && (LEADING_ON.contains(last.name()) || (last.is("by") && LEADING_ON.contains(before.name())))
                && !before.is("as")
                && !before.is(".");
    }

    /** Whether it ends in a column, though it names no table. */
    boolean lacksFrom() {
        if (tokens.size() < 2 || !tokens.getFirst().is("select")) {
            return false;
        }
        Token last = tokens.getLast();
        Token before = tokens.get(tokens.size() - 2);
        return (before.is("select") || before.is(",") || before.is("."))
                && (last.is("*")
                        || (last.isName() && !WITHOUT_TABLE.matcher(last.name()).matches()))
                && tokens.stream()
                        .noneMatch(token -> token.is("from") || token.is("by") || token.is("::") || token.is(")"));
    }

    /** In lower case, and empty if there is none. Unlike {@link #firstWord}, it may be a value. */
    String firstToken() {
        return tokens.isEmpty() ? "" : tokens.getFirst().name();
    }

    /** Whether it has nothing but blanks and comments, as when a pool tries its connection. */
    boolean isEmpty() {
        return tokens.isEmpty();
    }

    boolean endsInSemicolon() {
        return !tokens.isEmpty() && tokens.getLast().is(";");
    }

    /** Whether it would say something else under {@code standard_conforming_strings = off}. */
    boolean dependsOnStringSetting() {
        return tokens.stream().anyMatch(Token::dependsOnStringSetting);
    }

    /** Whether under {@code standard_conforming_strings = off}, what looks like a further statement could be in a string. */
    boolean maySplitElsewhere() {
        return tokens.stream()
                .limit(Math.max(0, tokens.size() - 1))
                .dropWhile(token -> !token.mayEndElsewhere())
                .anyMatch(token -> token.is(";"));
    }

    boolean hasSemicolon() {
        return tokens.stream().anyMatch(token -> token.is(";"));
    }

    /** With each {@code $n} replaced, by its place from 0. */
    public String withParameters(IntFunction<String> value) {
        return Wrappers.replaced(
                tokens,
                token -> token.kind() == Kind.PARAMETER
                        ? value.apply(Integer.parseInt(token.text().substring(1)) - 1)
                        : token.text());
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

    /**
     * The same for statements that differ only in their values, the lengths of their lists, letter case, blanks and comments.
     * It is a key, and not for showing: where it is uncertain how a string ends, it may hold a part of one.
     */
    public String shape() {
        return tokens.isEmpty() || ValueFreeText.beginsQuery(tokens.getFirst())
                ? shapeOf(tokens, _ -> {})
                : shapeOf(SqlLexer.tokens(withoutValues()), _ -> {});
    }

    /** The shapes that a query would have if a log had lost its lines from the second on, or the third, and so on. */
    List<String> shapesOfFirstLines() {
        List<String> shapes = new ArrayList<>();
        shapeOf(tokens, sofar -> {
            if (shapes.size() < MAX_FIRST_LINES) {
                shapes.add(sofar.toString());
            }
        });
        return shapes;
    }

    private static String shapeOf(List<Token> tokens, Consumer<CharSequence> atLineEnd) {
        StringBuilder shape = new StringBuilder();
        RepeatedItems lists = new RepeatedItems(shape);
        for (int index = 0; index < tokens.size(); index++) {
            Token token = tokens.get(index);
            boolean hasNext = index + 1 < tokens.size();
            boolean leadsValue = (token.is(",") || token.is("-"))
                    && hasNext
                    && (isValue(tokens.get(index + 1)) || tokens.get(index + 1).is("-"));
            boolean afterValue = shape.length() > 1 && shape.charAt(shape.length() - 2) == '\0';
            if (isValue(token)) {
                shape.append(afterValue ? "" : "\0 ");
            } else if (!token.is(";") && !(leadsValue && (afterValue || token.is("-")))) {
                lists.before(token);
                shape.append(token.isName() ? token.name() : token.text()).append(' ');
            }
            lists.after(token, hasNext ? Optional.of(tokens.get(index + 1)) : Optional.empty());
            if (hasNext
                    && token.source()
                                    .indexOf(
                                            '\n',
                                            token.end(),
                                            tokens.get(index + 1).start())
                            >= 0) {
                atLineEnd.accept(shape);
            }
        }
        return shape.toString();
    }

    /** On one line, and with nothing that may hold a value: see {@link ValueFreeText}. */
    public String withoutValues() {
        return valueFree().text();
    }

    /** In lower case, and empty if there is none. */
    public String firstWord() {
        return valueFree().tokens().stream().findFirst().map(Token::name).orElse("");
    }

    /** Its keywords, and the names of its tables, columns and functions, as far as {@link #withoutValues} shows them. */
    public Set<String> words() {
        return valueFree().tokens().stream()
                .filter(Token::isName)
                .map(Token::name)
                .collect(Collectors.toSet());
    }

    private ValueFreeText valueFree() {
        return new ValueFreeText(tokens, parameterCount());
    }

    private static boolean isValue(Token token) {
        return switch (token.kind()) {
            case NUMBER, STRING, PARAMETER -> true;
            case WORD -> token.is("null") || token.is("true") || token.is("false");
            default -> false;
        };
    }
}
