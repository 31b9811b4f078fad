package pgahead.watch;

import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.postgres.client.Row;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.Manager;
import pgahead.postgres.live.ServerIdentity;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.SettingValues;
import pgahead.tune.profile.StorageProfile;

/**
 * What is known of the server apart from its activity.
 *
 * @param settings by name, in each one's own unit, as this session has them
 * @param databases their names by number
 * @param concurrencyOverrides {@code effective_io_concurrency} by role and database, as in {@code 10/0}, where 0 is any
 * @param relationNames by file, as {@link Look.Read} gives it
 * @param shownSettings those that pgahead advises on, as SHOW gives them
 * @param allowsFollower whether a program could run on its host and fill the page cache for it
 */
record Surroundings(
        ServerIdentity identity,
        int version,
        Map<String, String> settings,
        Map<String, String> shownSettings,
        long database,
        Map<Long, String> databases,
        Map<String, Integer> concurrencyOverrides,
        Map<String, String> relationNames,
        Optional<StorageProfile> disk,
        boolean allowsFollower) {
    private static final List<String> FURTHER_SETTINGS = List.of(
            "seq_page_cost",
            "log_min_duration_statement",
            "log_min_duration_sample",
            "recovery_min_apply_delay",
            "max_standby_streaming_delay",
            "hot_standby_feedback",
            "restore_command",
            "track_activities");

    static Surroundings of(LiveServer server, long database, Optional<StorageProfile> disk) throws IOException {
        Map<String, String> settings = new HashMap<>();
        Map<String, String> shown = new LinkedHashMap<>();
        server.advisedSettings().forEach(setting -> shown.put(setting.name(), setting.value()));
        Stream.concat(shown.keySet().stream(), FURTHER_SETTINGS.stream())
                .forEach(name -> settings.put(name, server.raw(name)));
        Map<Long, String> databases = new HashMap<>();
        server.session()
                .rows("SELECT oid, datname FROM pg_catalog.pg_database")
                .forEach(row -> databases.put(row.whole("oid"), row.text("datname")));
        Map<String, Integer> overrides = new HashMap<>();
        for (Row row : server.session()
                .rows(
                        "SELECT setrole || '/' || setdatabase AS holder, pg_catalog.split_part(assignment, '=', 2) AS value"
                                + " FROM pg_catalog.pg_db_role_setting, pg_catalog.unnest(setconfig) AS assignment WHERE assignment LIKE 'effective_io_concurrency=%'")) {
            SettingValues.number(row.text("value"), "")
                    .ifPresent(value -> overrides.put(row.text("holder"), (int) value));
        }
        return new Surroundings(
                server.identity(),
                server.version(),
                settings,
                shown,
                database,
                databases,
                overrides,
                Map.of(),
                disk,
                Manager.of(server).filter(Manager.SERVICE::equals).isEmpty()
                        && !SettingValues.isDirectForData(server.raw("debug_io_direct")));
    }

    Surroundings withRelationNames(Map<String, String> names) {
        return new Surroundings(
                identity,
                version,
                settings,
                shownSettings,
                database,
                databases,
                concurrencyOverrides,
                names,
                disk,
                allowsFollower);
    }

    /** Empty if the version lacks it. */
    String setting(String name) {
        return settings.getOrDefault(name, "");
    }

    double number(String name) {
        return SettingValues.number(setting(name), "").orElse(0);
    }

    /** A session may have set another value still, which no view shows. */
    int concurrencyOf(long role, long inDatabase) {
        return Stream.of(role + "/" + inDatabase, role + "/0", "0/" + inDatabase, "0/0")
                .map(concurrencyOverrides::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse((int) number(Setting.EFFECTIVE_IO_CONCURRENCY.settingName()));
    }

    boolean logsStatements() {
        return number("log_min_duration_statement") >= 0 || number("log_min_duration_sample") >= 0;
    }
}
