package pgahead.index.rows;

/**
 * How a column's values are stored and ordered.
 *
 * @param lengthBytes as {@code attlen}: -1 for a value with a header, and -2 for one that ends in a zero
 * @param isBuiltIn whether its kind is known. That of any other type is guessed from its length
 */
public record Column(int lengthBytes, int alignmentBytes, Kind kind, boolean isBuiltIn) {
    public enum Kind {
        /** Integers, dates, times and timestamps. */
        SIGNED,
        UNSIGNED,
        FLOAT,
        NUMERIC,
        /** Ordered byte by byte, as uuid and bytea are. */
        BINARY,
        TEXT,
        /** {@code char(n)} and {@code name}, whose padding does not count. */
        PADDED_TEXT
    }

    /** From {@code atttypid}, {@code attlen} and {@code attalign}. */
    public static Column of(long typeOid, int lengthBytes, char alignment) {
        boolean isWord = lengthBytes > 0 && lengthBytes <= Long.BYTES && Integer.bitCount(lengthBytes) == 1;
        Kind guess = isWord ? Kind.SIGNED : lengthBytes > 0 ? Kind.BINARY : Kind.TEXT;
        Kind known = switch ((int) typeOid) {
            case 16, 20, 21, 23, 790, 1082, 1083, 1114, 1184 -> guess;
            case 18, 26 -> isWord ? Kind.UNSIGNED : null;
            case 700, 701 -> isWord && lengthBytes >= Float.BYTES ? Kind.FLOAT : null;
            case 1700 -> Kind.NUMERIC;
            case 17, 22, 2950 -> Kind.BINARY;
            case 25, 1043, 2275 -> Kind.TEXT;
            case 19, 1042 -> Kind.PADDED_TEXT;
            default -> null;
        };
        return new Column(
                lengthBytes, 1 << Math.max(0, "csid".indexOf(alignment)), known == null ? guess : known, known != null);
    }

    /** Its order then depends on a collation. */
    public boolean isText() {
        return kind == Kind.TEXT || kind == Kind.PADDED_TEXT;
    }
}
