package pgahead.postgres.workload;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import pgahead.postgres.client.SqlLexer.Token;

/** Takes an item out of a shape if it only repeats the one before, so that lists of casts, rows and alternatives are alike at any length. */
final class RepeatedItems {
    private static final Set<String> AFTER_ITEM =
            Set.of(",", ")", "]", ";", "or", "order", "group", "limit", "for", "on", "returning");

    private final StringBuilder shape;

    /** For each depth of brackets, where its latest separator begins in the shape; negative before the first. */
    private final Deque<Integer> separators = new ArrayDeque<>(List.of(-1));

    RepeatedItems(StringBuilder shape) {
        this.shape = shape;
    }

    /** Before the token is added. */
    void before(Token token) {
        if (token.is(",") || token.is("or")) {
            separators.pop();
            separators.push(shape.length());
        } else if (token.is("(") || token.is("[")) {
            separators.push(-1);
        } else if ((token.is(")") || token.is("]")) && separators.size() > 1) {
            separators.pop();
        }
    }

    void after(Token token, Optional<Token> next) {
        int separator = separators.getFirst();
        if (separator < 0
                || token.is(",")
                || token.is("or")
                || next.filter(following -> !AFTER_ITEM.contains(following.name()))
                        .isPresent()) {
            return;
        }
        int start = shape.indexOf(" ", separator) + 1;
        int length = shape.length() - start;
        if (length > 0
                && length <= separator
                && shape.indexOf("\0", start) >= 0
                && shape.substring(start).equals(shape.substring(separator - length, separator))) {
            shape.setLength(separator);
        }
        separators.pop();
        separators.push(-1);
    }
}
