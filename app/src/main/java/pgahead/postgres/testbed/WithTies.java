package pgahead.postgres.testbed;

import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import pgahead.postgres.client.SqlLexer;

/**
 * A top ten may hold any of the rows that sort alike at its end, and two plans may pick different ones. With all of those rows it has
 * only one right answer, so plans can be compared on that.
 */
final class WithTies {
    /** Over a query's tokens, each as one letter: see {@link #letterOf}. */
    private static final Pattern LIMIT = Pattern.compile("Ln(?:OnR?)?|OnR?Ln|(?:OnR?)?FXn?RY");

    private WithTies() {}

    /** Each LIMIT after an ORDER BY takes its ties too, and the rows that its OFFSET skips. Empty if there is none. */
    static Optional<String> of(String sql) {
        List<SqlLexer.Token> tokens = SqlLexer.tokens(sql);
        String letters = tokens.stream().map(WithTies::letterOf).collect(Collectors.joining());
        StringBuilder rewritten = new StringBuilder(sql);
        for (MatchResult limit : LIMIT.matcher(letters).results().toList().reversed()) {
            boolean endsItsQuery = limit.end() == letters.length() || letters.charAt(limit.end()) == ')';
            if (endsItsQuery && followsOrderBy(letters, limit.start())) {
                List<SqlLexer.Token> clause = tokens.subList(limit.start(), limit.end());
                String rows = clause.stream()
                        .filter(token -> letterOf(token).equals("n"))
                        .map(token -> token.text() + "::bigint")
                        .collect(Collectors.joining(" + "));
                // FETCH FIRST ROW ONLY means one.
                String count = limit.group().contains("XR") ? (rows.isEmpty() ? "1" : rows + " + 1") : rows;
                rewritten.replace(
                        clause.getFirst().start(),
                        clause.getLast().end(),
                        "FETCH FIRST (" + count + ") ROWS WITH TIES");
            }
        }
        return Optional.of(rewritten.toString()).filter(changed -> !changed.equals(sql));
    }

    private static boolean followsOrderBy(String letters, int from) {
        int depth = 0;
        for (int index = from - 1; index >= 0 && depth >= 0; index--) {
            char letter = letters.charAt(index);
            if (letter == 'S' && depth == 0) {
                return true;
            }
            depth += letter == ')' ? 1 : letter == '(' ? -1 : 0;
        }
        return false;
    }

    private static String letterOf(SqlLexer.Token token) {
        return switch (token.kind()) {
            case NUMBER, PARAMETER -> "n";
            case WORD, PUNCTUATION ->
                switch (token.name()) {
                    case "order" -> "S";
                    case "limit" -> "L";
                    case "offset" -> "O";
                    case "fetch" -> "F";
                    case "first", "next" -> "X";
                    case "row", "rows" -> "R";
                    case "only" -> "Y";
                    case "(", ")" -> token.text();
                    default -> ".";
                };
            default -> ".";
        };
    }
}
