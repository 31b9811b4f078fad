package pgahead.util;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes and times in PostgreSQL's units, and numbers for people. Nothing here depends on the locale. */
public final class Units {
    public static final long KB = 1024;
    public static final long MB = 1024 * KB;
    public static final long GB = 1024 * MB;
    /** PostgreSQL's page. */
    public static final int BLOCK_BYTES = 8192;

    private static final Pattern QUANTITY = Pattern.compile("(\\d{1,18}(?:\\.\\d{1,9})?|\\.\\d{1,9})\\s*([a-z]*)");
    private static final Map<String, Long> BYTES_PER_UNIT =
            Map.of("b", 1L, "kb", KB, "mb", MB, "gb", GB, "tb", 1024 * GB);
    private static final Map<String, Long> NANOS_PER_UNIT = Map.of(
            "us", 1_000L,
            "ms", 1_000_000L,
            "s", 1_000_000_000L,
            "min", 60_000_000_000L,
            "h", 3_600_000_000_000L,
            "d", 86_400_000_000_000L);

    private Units() {}

    public static long parseBytes(String text) {
        return parse(text, BYTES_PER_UNIT, "a size such as 512MB (units: B, kB, MB, GB, TB)");
    }

    public static Duration parseTime(String text) {
        return Duration.ofNanos(parse(text, NANOS_PER_UNIT, "a time such as 20s (units: us, ms, s, min, h, d)"));
    }

    /** In the largest unit that divides it, as {@code postgresql.conf} takes it. */
    public static String exactSize(long bytes) {
        if (bytes % GB == 0 && bytes > 0) {
            return bytes / GB + "GB";
        }
        if (bytes % MB == 0 && bytes > 0) {
            return bytes / MB + "MB";
        }
        return bytes % KB == 0 ? bytes / KB + "kB" : bytes + "B";
    }

    /** Rounded, for messages. */
    public static String size(long bytes) {
        if (bytes >= GB) {
            return format("%.1f GB", (double) bytes / GB);
        }
        return bytes >= MB ? bytes / MB + " MB" : bytes / KB + " kB";
    }

    /** To about three digits, with thousands separated. */
    public static String number(double value) {
        return format(value >= 99.95 ? "%,.0f" : value >= 9.995 ? "%.1f" : "%.2f", value);
    }

    public static String duration(double ms) {
        return ms < 1000 ? number(ms) + " ms" : number(ms / 1000) + " s";
    }

    /** A length of time that may be days. */
    public static String span(double seconds) {
        return seconds < 180
                ? format("%.0f s", seconds)
                : seconds < 3 * 3600
                        ? format("%.0f min", seconds / 60)
                        : seconds < 72 * 3600
                                ? format("%.0f h", seconds / 3600)
                                : format("%.0f days", seconds / 86_400);
    }

    /** Drops the digits that no measurement supports, which would only clutter a result. */
    public static double significant(double value) {
        return BigDecimal.valueOf(value).round(new MathContext(5)).doubleValue();
    }

    /** As a setting takes it: 4, not 4.0. */
    public static String plain(double value) {
        return BigDecimal.valueOf(significant(value)).stripTrailingZeros().toPlainString();
    }

    public static String times(double ratio) {
        return format(ratio >= 9.95 ? "%.0f×" : "%.1f×", ratio);
    }

    /** With all the digits that it has, such as 0.5%. */
    public static String exactPercent(double share) {
        return BigDecimal.valueOf(share).movePointRight(2).stripTrailingZeros().toPlainString() + "%";
    }

    public static String percent(double share) {
        return format("%.0f%%", 100 * share);
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
    public static String format(String format, Object... arguments) {
        return String.format(Locale.ROOT, format, arguments);
    }

    private static long parse(String text, Map<String, Long> units, String expected) {
        Matcher quantity = QUANTITY.matcher(text.strip().toLowerCase(Locale.ROOT));
        Long unit = quantity.matches() ? units.get(quantity.group(2)) : null;
        if (unit == null) {
            throw new BadInputException("'" + text + "' is not " + expected);
        }
        BigDecimal value = new BigDecimal(quantity.group(1)).multiply(BigDecimal.valueOf(unit));
        if (value.compareTo(BigDecimal.valueOf(Long.MAX_VALUE / 4)) > 0) {
            throw new BadInputException("'" + text + "' is too large");
        }
        return value.longValue();
    }

    /** Phrases in a sentence, as "a, b, and c". */
    public static String series(List<String> phrases) {
        return phrases.size() < 2
                ? String.join("", phrases)
                : String.join(", ", phrases.subList(0, phrases.size() - 1)) + ", and " + phrases.getLast();
    }
}
