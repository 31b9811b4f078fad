package pgahead.postgres.datadir;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One {@code name = value} of a configuration file. The name is in lower case, and the value has no quotes. */
record ConfigLine(String name, String value) {
    private static final Pattern BLANK = Pattern.compile("\\s*(#.*)?", Pattern.DOTALL);
    private static final Pattern ENTRY = Pattern.compile(
            "\\s*([\\w.$\\P{ASCII}]++)\\s*+=?\\s*+(?:'((?:[^'\\\\]++|\\\\.|'')*+)'|([^\\s#'=]++))\\s*(#.*)?",
            Pattern.DOTALL);
    private static final Pattern ESCAPE = Pattern.compile("''|\\\\([0-7]{1,3}|.)");

    static boolean isBlank(String line) {
        return BLANK.matcher(line).matches();
    }

    /** Empty for a blank line or one that is malformed. */
    static Optional<ConfigLine> parse(String line) {
        Matcher parts = ENTRY.matcher(line);
        if (!parts.matches()) {
            return Optional.empty();
        }
        String value = parts.group(2) == null
                ? parts.group(3)
                : ESCAPE.matcher(parts.group(2))
                        .replaceAll(escape -> Matcher.quoteReplacement(unescape(escape.group(1))));
        return Optional.of(new ConfigLine(parts.group(1).toLowerCase(Locale.ROOT), value));
    }

    String text() {
        return name + " = '" + value.replace("\\", "\\\\").replace("'", "''").replace("\n", "\\n") + "'";
    }

    private static String unescape(@Nullable String escaped) {
        if (escaped == null) {
            return "'";
        }
        return escaped.matches("[0-7]+")
                ? Character.toString(Integer.parseInt(escaped, 8))
                : "bfnrt".contains(escaped) ? ("\\" + escaped).translateEscapes() : escaped;
    }
}
