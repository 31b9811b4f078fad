package pgahead.postgres.live;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import pgahead.postgres.client.Row;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;

/** A value that a tablespace, database or role has of its own, or that the server was started with: the files do not change it. */
public record SettingOverride(
        @JsonProperty("name") String name,
        @JsonProperty("value") String value,
        @JsonProperty("by") String by,
        @JsonProperty("remedy") String remedy,
        @JsonProperty("tablespace") Optional<String> tablespace) {
    public static List<SettingOverride> on(LiveServer server) throws IOException {
        List<SettingOverride> found = new ArrayList<>();
        for (LiveServer.Tablespace tablespace : server.tablespaces()) {
            String quoted = server.session().identifier(tablespace.name());
            tablespace
                    .options()
                    .forEach((name, value) -> Setting.named(name)
                            .ifPresent(_ -> found.add(new SettingOverride(
                                    name,
                                    value,
                                    "tablespace " + quoted,
                                    "ALTER TABLESPACE " + quoted + " RESET (" + name + ")",
                                    Optional.of(tablespace.name())))));
        }
        for (Row row : server.session().rows("""
                SELECT pg_catalog.quote_ident(rolname) AS role, pg_catalog.quote_ident(datname) AS database, pg_catalog.unnest(setconfig) AS assignment
                FROM pg_catalog.pg_db_role_setting LEFT JOIN pg_catalog.pg_roles r ON r.oid = setrole LEFT JOIN pg_catalog.pg_database d ON d.oid = setdatabase
                ORDER BY 1, 2, 3""")) {
            String[] sides = row.text("assignment").split("=", 2);
            Optional<String> role = row.optional("role");
            Optional<String> database = row.optional("database");
            String holder = database.map(
                            name -> role.map(owner -> "ROLE " + owner + " IN ").orElse("") + "DATABASE " + name)
                    .orElse("ROLE " + role.orElse("ALL"));
            if (Setting.named(sides[0]).isPresent()) {
                found.add(new SettingOverride(
                        sides[0],
                        sides[1],
                        database.map(name -> role.map(owner -> "role " + owner + " in ")
                                                .orElse("") + "database " + name)
                                .orElse("role " + role.orElse("ALL")),
                        "ALTER " + holder + " RESET " + sides[0],
                        Optional.empty()));
            }
        }
        server.advisedSettings().stream()
                .filter(setting -> setting.origin().equals(InForce.COMMAND_LINE))
                .forEach(setting -> found.add(new SettingOverride(
                        setting.name(),
                        setting.value(),
                        "the server's command line",
                        "change how the server is started",
                        Optional.empty())));
        return found;
    }

    /** Those that would keep a change from taking effect, in words. */
    public static List<String> notes(List<SettingOverride> overrides, List<Advice> advice) {
        return overrides.stream()
                .filter(override -> override.masks(advice))
                .map(override -> override.name + " = " + override.value + " on " + override.by
                        + " masks the advice there. To lift that: " + override.remedy + ".")
                .toList();
    }

    /** A tablespace that has advice of its own is dealt with there. */
    private boolean masks(List<Advice> advice) {
        List<Advice> same =
                advice.stream().filter(next -> next.name().equals(name)).toList();
        return same.stream()
                        .anyMatch(next -> next.tablespace().isEmpty()
                                && next.changes()
                                && !next.value().equals(value))
                && same.stream()
                        .noneMatch(next ->
                                tablespace.isPresent() && next.tablespace().equals(tablespace));
    }
}
