package pgahead.postgres.live;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.settings.SettingValues;
import pgahead.util.Units;

/**
 * A row of {@code pg_settings}, as this session sees it.
 *
 * @param raw the value in the setting's own unit, where {@code value} is as SHOW gives it
 * @param origin the server's word for the source, such as {@code configuration file}
 * @param source {@code file:line} where there is one that the role may see, else the origin
 */
@RecordBuilder
public record ServerSetting(
        @JsonProperty("name") String name,
        @JsonProperty("value") String value,
        @JsonProperty("raw") String raw,
        @JsonProperty("unit") String unit,
        @JsonProperty("type") String type,
        @JsonProperty("min") Optional<Double> min,
        @JsonProperty("max") Optional<Double> max,
        @JsonProperty("choices") List<String> choices,
        @JsonProperty("built_in") String builtIn,
        @JsonProperty("needs_restart") boolean needsRestart,
        @JsonProperty("pending_restart") boolean pendingRestart,
        @JsonProperty("origin") String origin,
        @JsonProperty("source") String source) {

    private static final Set<String> TRUE = Set.of("on", "true", "yes", "1", "t", "tr", "tru", "y", "ye");
    private static final Set<String> FALSE = Set.of("off", "of", "false", "no", "0", "f", "fa", "fal", "fals", "n");

    private static final String ALL = Units.format(
            """
            SELECT pg_catalog.lower(name) AS name, %s AS shown, %s AS setting, unit, vartype, min_val, max_val,
                pg_catalog.array_to_string(enumvals, ',') AS choices, boot_val, context, pending_restart, source, %s AS place,
                pg_catalog.getdatabaseencoding() AS encoding
            FROM pg_catalog.pg_settings""",
            AnyEncoding.column("pg_catalog.current_setting(name)"),
            AnyEncoding.column("setting"),
            AnyEncoding.column("sourcefile || ':' || sourceline"));

    static Map<String, ServerSetting> readAll(Session session) throws IOException {
        Map<String, ServerSetting> settings = new HashMap<>();
        for (Row row : session.rows(ALL)) {
            Charset charset = AnyEncoding.charset(row.text("encoding"));
            Function<String, Optional<String>> text =
                    column -> row.optional(column).map(bytes -> AnyEncoding.text(bytes, charset));
            settings.put(
                    row.text("name"),
                    ServerSettingBuilder.builder()
                            .name(row.text("name"))
                            .value(text.apply("shown").orElse(""))
                            .raw(text.apply("setting").orElse(""))
                            .unit(row.optional("unit").orElse(""))
                            .type(row.text("vartype"))
                            .min(row.optional("min_val").map(Double::valueOf))
                            .max(row.optional("max_val").map(Double::valueOf))
                            .choices(row.optional("choices")
                                    .map(choices -> List.of(choices.split(",", -1)))
                                    .orElse(List.of()))
                            .builtIn(row.optional("boot_val").orElse(""))
                            .needsRestart(row.text("context").equals("postmaster"))
                            .pendingRestart(row.is("pending_restart"))
                            .origin(row.text("source"))
                            .source(text.apply("place").orElse(row.text("source")))
                            .build());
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
}
