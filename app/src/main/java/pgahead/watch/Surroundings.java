package pgahead.watch;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import pgahead.postgres.live.Database;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.Manager;
import pgahead.postgres.live.ServerIdentity;
import pgahead.postgres.settings.SettingValues;
import pgahead.tune.profile.StorageProfile;

/**
 * What is known of the server apart from its activity.
 *
 * @param shownSettings those that pgahead advises on, as SHOW gives them
 * @param database the connected one, to which the relations and the files' owners belong
 * @param relations empty if there are too many
 * @param allowsFollower whether a program could run on its host and fill the page cache for it
 */
@RecordBuilder
record Surroundings(
        ServerIdentity identity,
        int version,
        SessionSettings settings,
        Map<String, String> shownSettings,
        long database,
        Map<Long, Database> databases,
        Optional<Relations> relations,
        Map<Look.File, FileNames.Owner> fileOwners,
        Optional<StorageProfile> disk,
        boolean allowsFollower) {
    static Surroundings of(LiveServer server, Optional<StorageProfile> disk) throws IOException {
        Map<String, String> shown = new LinkedHashMap<>();
        server.advisedSettings().forEach(setting -> shown.put(setting.name(), setting.value()));
        Map<Long, Database> databases = Database.readAll(server.session());
        Map.Entry<Long, Database> connected = databases.entrySet().stream()
                .filter(entry -> entry.getValue().connected())
                .findFirst()
                .orElseThrow();
        Charset charset = connected.getValue().charset();
        return SurroundingsBuilder.builder()
                .identity(server.identity())
                .version(server.version())
                .settings(SessionSettings.read(server, charset))
                .shownSettings(shown)
                .database(connected.getKey())
                .databases(databases)
                .relations(
                        server.is("pg_catalog.count(*) <= " + Limitation.MAX_RELATIONS + " FROM pg_catalog.pg_class")
                                ? Optional.of(Relations.read(server.refusals(), charset))
                                : Optional.empty())
                .fileOwners(Map.of())
                .disk(disk)
                .allowsFollower(
                        Manager.of(server).filter(Manager.SERVICE::equals).isEmpty()
                                && !SettingValues.isDirectForData(server.raw("debug_io_direct")))
                .build();
    }

    Charset charset() {
        return Objects.requireNonNull(databases.get(database)).charset();
    }

    /** Empty if the version lacks it. */
    String setting(String name) {
        return settings.get(name);
    }

    String databaseName(long oid) {
        return Optional.ofNullable(databases.get(oid)).map(Database::name).orElse("");
    }

    /** None are known of another database. */
    Relations relationsOf(long inDatabase) {
        return relations.filter(_ -> inDatabase == database).orElse(Relations.NONE);
    }

    /** Where a role's names without a schema are looked up. Roles that have the same mean the same tables by the same text. */
    List<String> schemasOf(long role, long inDatabase) {
        return settings.searchPath(role, inDatabase).stream()
                .filter(relationsOf(inDatabase)::hasSchema)
                .toList();
    }

    boolean logsStatements() {
        return List.of("log_min_duration_statement", "log_min_duration_sample").stream()
                .anyMatch(name -> SettingValues.number(setting(name), "").orElse(-1) >= 0);
    }

    /** Whether these counters or queries are of tables or databases that have been made since. */
    boolean isOutdatedBy(Observation seen, Counters growth) {
        return relations.stream()
                        .anyMatch(known -> growth.tables().keySet().stream()
                                .anyMatch(table -> known.withOid(table).isEmpty()))
                || seen.lastDatabases().stream().anyMatch(oid -> oid != 0 && !databases.containsKey(oid));
    }
}
