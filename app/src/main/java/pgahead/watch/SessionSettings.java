package pgahead.watch;

import com.google.common.collect.Streams;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.live.AnyEncoding;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.SettingValues;
import pgahead.util.Units;

/**
 * The settings that other sessions work with. A session may have set another value still, which no view shows.
 *
 * @param own by name, in each one's own unit, as pgahead's session has them
 * @param overrides by role and database, of which 0 is any
 * @param roles the names of those that have a schema of their name
 * @param tablespaces those that have options, by OID
 */
record SessionSettings(
        Map<String, String> own,
        Map<Holder, String> overrides,
        Map<Long, String> roles,
        Map<Long, Tablespace> tablespaces) {
    record Holder(long role, long database, String setting) {}

    record Tablespace(String name, Map<String, String> options) {}

    static final String SEQ_PAGE_COST = "seq_page_cost";

    private static final List<String> FURTHER_SETTINGS = List.of(
            "search_path",
            "log_min_duration_statement",
            "log_min_duration_sample",
            "recovery_min_apply_delay",
            "hot_standby_feedback",
            "restore_command",
            "track_activities",
            "track_activity_query_size");

    private static final String OVERRIDES = Units.format("""
            SELECT setrole, setdatabase, %s AS assignment FROM pg_catalog.pg_db_role_setting, pg_catalog.unnest(setconfig) AS assignment
            WHERE pg_catalog.split_part(assignment, '=', 1) IN ('effective_io_concurrency', 'maintenance_io_concurrency', 'random_page_cost', 'seq_page_cost', 'search_path')""", AnyEncoding.column("assignment"));

    private static final String ROLES = "SELECT r.oid, " + AnyEncoding.column("rolname")
            + " AS name FROM pg_catalog.pg_roles r JOIN pg_catalog.pg_namespace ON nspname = rolname";

    private static final String OPTIONS = "SELECT oid, " + AnyEncoding.column("spcname")
            + " AS name, assignment FROM pg_catalog.pg_tablespace, pg_catalog.unnest(spcoptions) AS assignment";

    static SessionSettings read(LiveServer server, Charset charset) throws IOException {
        Map<String, String> own = new HashMap<>();
        Streams.concat(
                        Stream.of(Setting.values()).map(Setting::settingName),
                        Stream.of(ContextSetting.values()).map(ContextSetting::settingName),
                        FURTHER_SETTINGS.stream())
                .forEach(name -> own.put(name, server.raw(name)));
        Map<Holder, String> overrides = new HashMap<>();
        for (Row row : server.refusals().anyRows("pg_db_role_setting", OVERRIDES)) {
            String[] sides = AnyEncoding.text(row.text("assignment"), charset).split("=", 2);
            overrides.put(new Holder(row.whole("setrole"), row.whole("setdatabase"), sides[0]), sides[1]);
        }
        Map<Long, String> roles = new HashMap<>();
        for (Row row : server.refusals().anyRows("pg_roles", ROLES)) {
            roles.put(row.whole("oid"), AnyEncoding.text(row.text("name"), charset));
        }
        Map<Long, Tablespace> tablespaces = new HashMap<>();
        for (Row row : server.refusals().anyRows("pg_tablespace", OPTIONS)) {
            String name = AnyEncoding.text(row.text("name"), charset);
            String[] sides = row.text("assignment").split("=", 2);
            tablespaces
                    .computeIfAbsent(row.whole("oid"), _ -> new Tablespace(name, new HashMap<>()))
                    .options
                    .put(sides[0], sides[1]);
        }
        return new SessionSettings(own, overrides, roles, tablespaces);
    }

    /** Empty if the version lacks it. */
    String get(String name) {
        return own.getOrDefault(name, "");
    }

    /** In the setting's own unit; 0 if the version lacks it. */
    double number(String name) {
        return SettingValues.number(get(name), "").orElse(0);
    }

    /** A tablespace's option holds over every session's value. */
    SettingAtFault inForce(String name, long role, long database, long tablespace) {
        Tablespace place = tablespaces.get(tablespace);
        return place != null && place.options.containsKey(name)
                ? new SettingAtFault(name, Optional.of(place.options.get(name)), Optional.of(place.name))
                : SettingAtFault.of(name, of(name, role, database));
    }

    /** The schemas in the order of {@code search_path}. */
    List<String> searchPath(long role, long database) {
        return SqlLexer.tokens(of("search_path", role, database)).stream()
                .filter(SqlLexer.Token::isName)
                .map(token -> token.name().equals("$user") ? roles.getOrDefault(role, "") : token.name())
                .toList();
    }

    private String of(String name, long role, long database) {
        return Stream.of(
                        new Holder(role, database, name),
                        new Holder(role, 0, name),
                        new Holder(0, database, name),
                        new Holder(0, 0, name))
                .map(overrides::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(get(name));
    }
}
