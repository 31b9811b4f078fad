package pgahead.postgres.live;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Map;

/**
 * Gets text from a server as its bytes. The server refuses a whole result if it cannot convert one value to UTF-8, and it holds such
 * values: anything in a SQL_ASCII database, other databases' queries and names in their own encodings, and text cut in mid-character.
 */
public final class AnyEncoding {
    /** Those of PostgreSQL's names that Java does not know, or takes for another. */
    private static final Map<String, String> JAVA_NAMES = Map.of(
            "LATIN6", "ISO-8859-10",
            "LATIN7", "ISO-8859-13",
            "LATIN8", "ISO-8859-14",
            "KOI8R", "KOI8-R",
            "KOI8U", "KOI8-U",
            "WIN866", "IBM866",
            "EUC_JIS_2004", "EUC-JP");

    private AnyEncoding() {}

    /** SQL for a column that {@link #text} reads. Unlike {@code convert_to} and {@code replace}, these functions look at no character. */
    public static String column(String expression) {
        return "pg_catalog.encode(pg_catalog.byteain(pg_catalog.textout(pg_catalog.quote_literal((" + expression
                + ")::pg_catalog.text))), 'hex')";
    }

    /** Bytes that are no character become U+FFFD. */
    public static String text(String column, Charset charset) {
        String literal = new String(HexFormat.of().parseHex(column, 0, column.length() - 2), charset);
        return literal.substring(literal.indexOf('\'') + 1).replace("''", "'");
    }

    /** By PostgreSQL's name. SQL_ASCII promises nothing, and is read as UTF-8. */
    public static Charset charset(String encoding) {
        return Charset.forName(
                JAVA_NAMES.getOrDefault(
                        encoding, encoding.replace("WIN", "windows-").replace("ISO_8859_", "ISO-8859-")),
                StandardCharsets.UTF_8);
    }
}
