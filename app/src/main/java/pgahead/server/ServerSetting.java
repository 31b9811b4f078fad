package pgahead.server;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.Stream;
import pgahead.common.Units;
import pgahead.postgres.settings.SettingValues;
import pgahead.sql.Session;

/**
 * A row of {@code pg_settings}, as this session sees it.
 *
 * @param raw the value in the setting's own unit, where {@code value} is as SHOW gives it
 * @param origin the server's word for the source, such as {@code configuration file}
 * @param source {@code file:line} where there is one that the role may see, else the origin
 */
public record ServerSetting(
        String name,
        String value,
        String raw,
        String unit,
        String type,
        Optional<Double> min,
        Optional<Double> max,
        List<String> choices,
        String builtIn,
        boolean needsRestart,
        boolean pendingRestart,
        String origin,
        String source) {

    private static final Set<String> TRUE = Set.of("on", "true", "yes", "1", "t", "tr", "tru", "y", "ye");
    private static final Set<String> FALSE = Set.of("off", "of", "false", "no", "0", "f", "fa", "fal", "fals", "n");

    static Map<String, ServerSetting> readAll(Session session) throws IOException {
        Map<String, ServerSetting> settings = new HashMap<>();
        for (List<String> row : session.rows("""
                SELECT pg_catalog.lower(name), pg_catalog.current_setting(name), setting, unit, vartype, min_val, max_val,
                       pg_catalog.array_to_string(enumvals, ','), boot_val, context, pending_restart, source, coalesce(sourcefile || ':' || sourceline, source)
                FROM pg_catalog.pg_settings""")) {
            settings.put(
                    row.getFirst(),
                    new ServerSetting(
                            row.get(0),
                            row.get(1),
                            row.get(2),
                            row.get(3),
                            row.get(4),
                            number(row.get(5)),
                            number(row.get(6)),
                            row.get(7).isEmpty()
                                    ? List.of()
                                    : List.of(row.get(7).split(",", -1)),
                            row.get(8),
                            row.get(9).equals("postmaster"),
                            row.get(10).equals("t"),
                            row.get(11),
                            row.get(12)));
        }
        return settings;
    }

    /** If not, the session's value hides what the files say. */
    public boolean followsFiles() {
        return List.of("default", "environment variable", "configuration file").contains(origin);
    }

    /** By the role, the database or the connection, so that other sessions may have another value. */
    public boolean hasSessionOverride() {
        return List.of("global", "database", "user", "database user", "client", "session")
                .contains(origin);
    }

    /** Whether a value, however it is written, is the one in force. */
    public boolean is(String text) {
        return same(text, raw);
    }

    public boolean same(String one, String other) {
        if (min.isPresent()) {
            OptionalDouble first = SettingValues.number(one, unit);
            OptionalDouble second = SettingValues.number(other, unit);
            // The server rounds an integer, and shows a real to six digits.
            return first.isPresent()
                    && second.isPresent()
                    && Math.abs(first.getAsDouble() - second.getAsDouble())
                            <= (type.equals("integer") ? 0.5 : 1e-5 * Math.abs(second.getAsDouble()));
        }
        List<String> both = Stream.of(one, other)
                .map(text -> text.toLowerCase(Locale.ROOT).replace(" ", ""))
                .toList();
        return both.getFirst().equals(both.getLast())
                || (!type.equals("string") && (TRUE.containsAll(both) || FALSE.containsAll(both)));
    }

    public boolean accepts(String text) {
        return min.isEmpty()
                ? choices.contains(text)
                : SettingValues.number(text, unit).stream()
                        .anyMatch(number -> number >= min.get() && number <= max.orElseThrow());
    }

    /** Such as "from 1 to 32". */
    public String allowed() {
        return min.isEmpty()
                ? "one of " + String.join(", ", choices)
                : "from " + Units.plain(min.get())
                        + (max.orElseThrow() < Integer.MAX_VALUE ? " to " + Units.plain(max.get()) : " up")
                        + (unit.isEmpty() ? "" : ", in " + unit);
    }

    private static Optional<Double> number(String text) {
        return text.isEmpty() ? Optional.empty() : Optional.of(Double.valueOf(text));
    }
}
