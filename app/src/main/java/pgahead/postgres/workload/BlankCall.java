package pgahead.postgres.workload;

import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.client.SqlLexer.Token;

/** A call with made-up values of the same kinds, and without comments. It has the original's query id, and may be stored and shown. */
public final class BlankCall {
    private static final Set<String> AFTER_BY_LIST = Set.of(
            "limit",
            "offset",
            "having",
            "fetch",
            "for",
            "rows",
            "range",
            "groups",
            "union",
            "except",
            "intersect",
            "window",
            "select");
    private static final Set<String> SIZED_TYPES = Set.of(
            "numeric",
            "decimal",
            "varchar",
            "char",
            "character",
            "varying",
            "timestamp",
            "timestamptz",
            "time",
            "bit",
            "vector",
            "halfvec");

    private BlankCall() {}

    /** {@code types} are its parameters'. With {@code withNulls}, text that is of no known kind becomes NULL, which any type takes. */
    public static Call of(Call call, List<String> types, boolean withNulls) {
        List<Token> tokens = SqlLexer.tokens(call.sql());
        StringJoiner sql = new StringJoiner(" ");
        // By the depth of parentheses: whether a lone number there is a column's place, or a type's size.
        BitSet hasNoValues = new BitSet();
        int depth = 0;
        for (int at = 0; at < tokens.size(); at++) {
            Token token = tokens.get(at);
            Token before = tokens.get(Math.max(0, at - 1));
            if (token.is("(") || token.is("[")) {
                hasNoValues.set(++depth, SIZED_TYPES.contains(before.name()));
            } else if (token.is(")") || token.is("]")) {
                depth = Math.max(0, depth - 1);
            } else if (token.is("by") || AFTER_BY_LIST.contains(token.name())) {
                hasNoValues.set(depth, token.is("by"));
            }
            boolean isPlace = hasNoValues.get(depth)
                    && token.end() - token.start() <= 4
                    && (before.is("by") || before.is(",") || before.is("("));
            sql.add(
                    switch (token.kind()) {
                        case NUMBER -> isPlace ? token.text() : numberLike(token.text());
                        case STRING ->
                            textLike(Wrappers.constantOf(List.of(token)).orElse(""), withNulls)
                                    .map(text -> "'" + text + "'")
                                    .orElse("NULL");
                        case PARAMETER ->
                            token.text() + "::"
                                    + types.get(Integer.parseInt(token.text().substring(1)) - 1);
                        default -> token.text();
                    });
        }
        return new Call(
                sql.toString(),
                call.parameters().stream()
                        .map(value -> value.flatMap(text -> textLike(text, withNulls)))
                        .toList());
    }

    private static String numberLike(String number) {
        return !number.matches("\\d{1,18}") ? "1.5" : Long.parseLong(number) > Integer.MAX_VALUE ? "10000000000" : "1";
    }

    private static Optional<String> textLike(String text, boolean withNulls) {
        return Optional.ofNullable(
                text.matches("-?[\\d.]+")
                        ? "1"
                        : text.matches("\\d{4}-\\d\\d-\\d\\d.*")
                                ? "2000-01-01"
                                : text.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")
                                        ? "00000000-0000-0000-0000-000000000000"
                                        : text.matches("\\d+ (second|minute|hour|day|week|month|year)s?")
                                                ? "1 day"
                                                : withNulls ? null : text.startsWith("{") ? "{}" : "t");
    }
}
