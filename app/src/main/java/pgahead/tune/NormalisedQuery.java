package pgahead.tune;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** pg_stat_statements puts placeholders even where SQL allows only a constant. This makes such a statement valid again. */
final class NormalisedQuery {
    /** The standard's names for types that the catalog knows by others. */
    private static final Set<String> STANDARD_TYPES = Set.of("""
            bigint boolean character dec decimal double float int integer real smallint""".split("\\s", -1));

    private static final String NAME = "(?:\"[^\"]+\"|[\\p{L}_][\\p{L}\\w]*+)";
    private static final String FIELD = "(?:year|month|day|hour|minute|second)\\b";
    private static final Pattern INTERVAL = Pattern.compile(
            "(?i)\\binterval\\s*(\\$\\d+)(\\s+" + FIELD + "(?:\\s+to\\s+" + FIELD + ")?(?:\\s*\\(\\d+\\))?)");
    private static final Pattern TYPED_LITERAL = Pattern.compile(
            "(?i)(?<![\\p{L}\\w$])((?:" + NAME + "\\.)?(" + NAME
                    + ")(?:\\s+(?:precision|varying))?(?:\\s*\\([\\d\\s,]+\\))?(?:\\s+with(?:out)?\\s+time\\s+zone)?)\\s*(\\$\\d+)");
    private static final Pattern EXTRACT =
            Pattern.compile("(?i)\\b(extract\\s*\\(\\s*)(?:\\$\\d+|\\w+|'\\w+')(?=\\s+from\\b)");
    private static final Pattern ARITHMETIC = Pattern.compile("(\\$\\d++)(?:\\s*[-+*/%]\\s*\\$\\d++(?!\\s*::))+");
    private static final Pattern PLACEHOLDER = Pattern.compile("(?<![\\p{L}\\w$])\\$\\d+");

    private NormalisedQuery() {}

    /** The types are the names in {@code pg_type}; they tell {@code date $1} from {@code LIMIT $1}. */
    static String preparable(String query, Set<String> types) {
        // Every type has this field, and the choice does not change the estimates. GROUP BY keeps the field as it was
        // written, and must still match the select list.
        String sql = EXTRACT.matcher(query).replaceAll("$1epoch");
        sql = INTERVAL.matcher(sql).replaceAll("CAST($1 AS interval$2)");
        sql = TYPED_LITERAL.matcher(sql).replaceAll(found -> Matcher.quoteReplacement(cast(found, types)));
        // The server cannot choose an operator for two unknown types, and the result is only another unknown value.
        sql = ARITHMETIC.matcher(sql).replaceAll("$1");
        // The server refuses a gap in the numbers, since it cannot tell that parameter's type.
        Map<String, Integer> numbers = new HashMap<>();
        return PLACEHOLDER
                .matcher(sql)
                .replaceAll(found -> "\\$" + numbers.computeIfAbsent(found.group(), _ -> numbers.size() + 1));
    }

    private static String cast(MatchResult literal, Set<String> types) {
        String written = literal.group(2);
        String name = written.startsWith("\"") ? written.replace("\"", "") : written.toLowerCase(Locale.ROOT);
        return types.contains(name) || STANDARD_TYPES.contains(name)
                ? "CAST(" + literal.group(3) + " AS " + literal.group(1) + ")"
                : literal.group();
    }
}
