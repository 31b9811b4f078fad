package pgahead.postgres.testbed;

import com.google.common.collect.ImmutableMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The type that a parameter's logged values look like. */
final class ValueTypes {
    static final String UNKNOWN = "unknown";
    static final String TEXT = "text";

    private static final String CLOCK = "[-+]?\\d+:\\d\\d:\\d\\d(\\.\\d+)?";

    /** The first that fits every value counts. A number with a leading zero is a code. */
    private static final Map<String, String> PATTERNS = ImmutableMap.<String, String>builder()
            .put("integer", "-?(0|[1-9]\\d{0,8})")
            .put("bigint", "-?(0|[1-9]\\d{0,17})")
            .put("numeric", "-?(0|[1-9]\\d*)(\\.\\d+)?")
            .put("date", "\\d{4}-\\d\\d-\\d\\d")
            .put("timestamptz", "\\d{4}-\\d\\d-\\d\\d[ T]\\d[\\d:.+-]*Z?")
            .put("interval", "([-+]?[\\d.]+ (year|mon|day|hour|min|sec)s? ?){1,6}(" + CLOCK + ")?|" + CLOCK)
            .put("uuid", "\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")
            .put("bool", "[tf]")
            .put("bytea", "\\\\x\\p{XDigit}*")
            .put("jsonb", "(?s)(\\[\\s*)?\\{\\s*\"[^\"]*\"\\s*:.*[]}]")
            .buildOrThrow();

    private ValueTypes() {}

    /** Unknown if there are none, as when the parameter was always NULL. */
    static String of(List<String> values) {
        if (values.isEmpty()) {
            return UNKNOWN;
        }
        String type = ofScalars(values);
        return type.equals(TEXT) && values.stream().allMatch(value -> value.matches("(?s)\\{.*}"))
                ? ofScalars(values.stream().flatMap(ValueTypes::elementsOf).toList()) + "[]"
                : type;
    }

    private static String ofScalars(List<String> values) {
        return PATTERNS.entrySet().stream()
                .filter(type -> values.stream().allMatch(value -> value.matches(type.getValue())))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(TEXT);
    }

    /** This also cuts inside quotes, which only text has a reason to need. */
    private static Stream<String> elementsOf(String array) {
        return Stream.of(array.split("[{},\"]", -1)).filter(element -> !element.isEmpty() && !element.equals("NULL"));
    }
}
