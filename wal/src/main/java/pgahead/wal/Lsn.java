package pgahead.wal;

import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Log sequence numbers: byte positions in the log, held as unsigned longs. */
public final class Lsn {
    private static final Pattern TEXT = Pattern.compile("(\\p{XDigit}{1,8})/(\\p{XDigit}{1,8})");
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    private Lsn() {}

    /**
     * Reads an LSN such as {@code 16/B374D848}.
     *
     * @throws IllegalArgumentException for anything else
     */
    public static long parse(String text) {
        Matcher halves = TEXT.matcher(text.strip());
        if (!halves.matches()) {
            throw new IllegalArgumentException("'" + text + "' is not an LSN such as 16/B374D848");
        }
        return Long.parseLong(halves.group(1), 16) << 32 | Long.parseLong(halves.group(2), 16);
    }

    /** Writes an LSN as {@code pg_waldump} does, with eight digits after the stroke. */
    public static String format(long lsn) {
        return Long.toHexString(lsn >>> 32).toUpperCase(Locale.ROOT) + "/" + HEX.toHexDigits((int) lsn);
    }

    static boolean isBefore(long lsn, long other) {
        return Long.compareUnsigned(lsn, other) < 0;
    }
}
