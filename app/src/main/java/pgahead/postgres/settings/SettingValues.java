package pgahead.postgres.settings;

import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgahead.util.BadInputException;
import pgahead.util.Units;

/** Values as {@code postgresql.conf} writes them. */
public final class SettingValues {
    private static final Pattern NUMBER = Pattern.compile(
            "([+-]?)(0x\\p{XDigit}{1,15}|0[0-7]{1,20}(?![\\d.e])|(?:\\d{1,20}\\.?\\d{0,20}|\\.\\d{1,20})(?:e[+-]?\\d{1,3})?)\\s*([a-z]*)",
            Pattern.CASE_INSENSITIVE);
    private static final Set<String> TIME_UNITS = Set.of("us", "ms", "s", "min", "h", "d");

    private SettingValues() {}

    /** In the setting's own unit, such as {@code 8kB} or none; empty if it is no number, or has the wrong kind of unit. */
    public static OptionalDouble number(String text, String unit) {
        Matcher parts = NUMBER.matcher(text.strip());
        if (!parts.matches()) {
            return OptionalDouble.empty();
        }
        String digits = parts.group(1) + parts.group(2);
        double value =
                parts.group(2).matches("(?i)0x.*|0[0-7]+") ? (double) Long.decode(digits) : Double.parseDouble(digits);
        try {
            return OptionalDouble.of(
                    parts.group(3).isEmpty() ? value : value * size(parts.group(3), unit) / size(unit, unit));
        } catch (BadInputException wrongUnit) {
            return OptionalDouble.empty();
        }
    }

    /** As the server shows it, so that equal values are equal strings; empty if the setting cannot have it. */
    public static Optional<String> canonical(Setting setting, String text) {
        if (!setting.choices().isEmpty()) {
            return Optional.of(text.strip()
                            .toLowerCase(Locale.ROOT)
                            .replaceFirst("^(true|yes|1)$", "on")
                            .replaceFirst("^(false|no|0)$", "off"))
                    .filter(setting.choices()::contains);
        }
        OptionalDouble number = number(text, setting.unitBytes() > 0 ? setting.unitBytes() + "B" : "");
        if (number.isEmpty() || number.getAsDouble() < 0 || number.getAsDouble() > Integer.MAX_VALUE) {
            return Optional.empty();
        }
        long whole = Math.round(number.getAsDouble());
        return Optional.of(
                setting == Setting.RANDOM_PAGE_COST
                        ? Units.plain(number.getAsDouble())
                        : setting.unitBytes() > 0
                                ? Units.exactSize(whole * setting.unitBytes())
                                : String.valueOf(whole));
    }

    private static double size(String unit, String ofKind) {
        String one = unit.matches("\\d.*") ? unit : "1" + unit;
        return (double) (TIME_UNITS.contains(ofKind) ? Units.parseTime(one).toNanos() : Units.parseBytes(one));
    }

    /** Whether this value of {@code debug_io_direct} has tables and indexes read past the page cache. */
    public static boolean isDirectForData(String debugIoDirect) {
        return debugIoDirect.matches("(?i).*\\bdata\\b.*");
    }
}
