package pgahead.postgres.workload;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import pgahead.postgres.client.SqlLexer.Kind;
import pgahead.postgres.client.SqlLexer.Token;

/** Finds the query inside DECLARE, PREPARE and COPY, and the values of EXECUTE. */
final class Wrappers {
    /** A cursor or a prepared statement. */
    record Named(String name, String sql) {}

    private static final int MAX_TYPE_TOKENS = 12;

    private Wrappers() {}

    /** {@code DECLARE name ... CURSOR ... FOR query}. */
    static Optional<Named> ofDeclare(List<Token> tokens) {
        int start = indexOf(tokens, "for", 2) + 1;
        return start > 0 && start < tokens.size()
                ? Optional.of(new Named(tokens.get(1).name(), textOf(tokens, start, tokens.size())))
                : Optional.empty();
    }

    /** {@code PREPARE name (types) AS query}. Each parameter gets its type as a cast. */
    static Optional<Named> ofPrepare(List<Token> tokens) {
        boolean hasTypes = tokens.size() > 2 && tokens.get(2).is("(");
        int as = hasTypes ? closingOf(tokens, 2) + 1 : 2;
        if (as < 2 || as + 1 >= tokens.size() || !tokens.get(as).is("as")) {
            return Optional.empty();
        }
        List<List<Token>> types = hasTypes ? items(tokens, 2) : List.of();
        List<Token> query = tokens.subList(as + 1, tokens.size());
        return Optional.of(new Named(tokens.get(1).name(), replaced(query, token -> {
            int place = token.kind() == Kind.PARAMETER && token.end() - token.start() < 6
                    ? Integer.parseInt(token.text().substring(1)) - 1
                    : -1;
            List<Token> type = place >= 0 && place < types.size() ? types.get(place) : List.of();
            return type.isEmpty()
                            || type.size() > MAX_TYPE_TOKENS
                            || type.getFirst().is("unknown")
                    ? token.text()
                    : token.text() + "::" + textOf(type, 0, type.size());
        })));
    }

    /** Of {@code EXECUTE name (values)}. Empty unless all are constants. */
    static Optional<List<Optional<String>>> valuesOfExecute(List<Token> tokens) {
        List<Optional<String>> values = new ArrayList<>();
        for (List<Token> item :
                tokens.size() > 2 && tokens.get(2).is("(") ? items(tokens, 2) : List.<List<Token>>of()) {
            int cast = indexOf(item, "::", 0);
            List<Token> value = cast < 0 ? item : item.subList(0, cast);
            boolean isNull = value.size() == 1 && value.getFirst().is("null");
            Optional<String> text = constantOf(value);
            if (!isNull && text.isEmpty()) {
                return Optional.empty();
            }
            values.add(isNull ? Optional.empty() : text);
        }
        return Optional.of(values);
    }

    /** {@code COPY (query) TO STDOUT}. A whole table has no other plan, and a file or a program is the server's. */
    static Optional<String> ofCopy(List<Token> tokens) {
        int end = tokens.size() > 3
                        && tokens.getFirst().is("copy")
                        && tokens.get(1).is("(")
                ? closingOf(tokens, 1)
                : -1;
        return end > 2
                        && end + 2 < tokens.size()
                        && tokens.get(end + 1).is("to")
                        && tokens.get(end + 2).is("stdout")
                ? Optional.of(textOf(tokens, 2, end))
                : Optional.empty();
    }

    /** A number, a truth value, or a string without escapes. */
    static Optional<String> constantOf(List<Token> tokens) {
        if (tokens.isEmpty() || tokens.size() > 2) {
            return Optional.empty();
        }
        Token last = tokens.getLast();
        String text = last.text();
        if (last.kind() == Kind.STRING
                && (tokens.size() == 1 || tokens.getFirst().kind() == Kind.WORD)) {
            return Optional.of(text)
                    .filter(_ -> text.startsWith("'") && text.indexOf('\n') < 0)
                    .map(_ -> text.substring(1, text.length() - 1).replace("''", "'"));
        }
        if (last.kind() == Kind.NUMBER
                && (tokens.size() == 1 || tokens.getFirst().is("-"))) {
            return Optional.of(tokens.size() == 1 ? text : "-" + text);
        }
        return Optional.of(last.name()).filter(_ -> tokens.size() == 1 && (last.is("true") || last.is("false")));
    }

    /** What the commas part in the parentheses that open there. */
    static List<List<Token>> items(List<Token> tokens, int opening) {
        List<List<Token>> items = new ArrayList<>();
        int closing = closingOf(tokens, opening);
        for (int at = opening + 1, start = at, depth = 0; at <= closing; at++) {
            if (at == closing || (depth == 0 && tokens.get(at).is(","))) {
                items.add(tokens.subList(start, at));
                start = at + 1;
            }
            depth += depthChange(tokens.get(at));
        }
        return items;
    }

    /** The tokens' text, with what lies between them, and each as {@code replacement} has it. */
    static String replaced(List<Token> tokens, Function<Token, String> replacement) {
        StringBuilder text = new StringBuilder();
        int copied = tokens.getFirst().start();
        for (Token token : tokens) {
            text.append(token.source(), copied, token.start()).append(replacement.apply(token));
            copied = token.end();
        }
        return text.toString();
    }

    /** Negative if they are never closed. */
    static int closingOf(List<Token> tokens, int opening) {
        for (int at = opening, depth = 0; at < tokens.size(); at++) {
            depth += depthChange(tokens.get(at));
            if (depth == 0) {
                return at;
            }
        }
        return -1;
    }

    private static int depthChange(Token token) {
        return token.is("(") || token.is("[") ? 1 : token.is(")") || token.is("]") ? -1 : 0;
    }

    private static int indexOf(List<Token> tokens, String word, int from) {
        return IntStream.range(from, tokens.size())
                .filter(at -> tokens.get(at).is(word))
                .findFirst()
                .orElse(-1);
    }

    private static String textOf(List<Token> tokens, int from, int to) {
        return tokens.get(from)
                .source()
                .substring(tokens.get(from).start(), tokens.get(to - 1).end());
    }
}
