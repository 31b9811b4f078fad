package pgahead.watch;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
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
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.settings.SettingValues;
import pgahead.tune.profile.StorageProfile;
import pgahead.watch.disk.DiskLimit;
import pgahead.watch.memory.Savings;

/**
 * What is known of the server apart from its activity.
 *
 * @param shownSettings those that pgahead advises on, as SHOW gives them
 * @param database the connected one, to which the relations and the files' owners belong
 * @param relations empty if there are too many
 * @param paidLimit what the user says that each volume may do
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
        Optional<DiskLimit> paidLimit,
        Map<Long, String> deviceByTablespace,
        Map<String, Double> burstIopsByDevice,
        Savings savings,
        boolean managed,
        Follower follower) {
    private static final int LONGEST_CHARACTER_BYTES = 4;

    static Surroundings of(LiveServer server) throws IOException {
        Map<String, String> shown = new LinkedHashMap<>();
        server.advisedSettings().forEach(setting -> shown.put(setting.name(), setting.value()));
        Map<Long, Database> databases = Database.readAll(server.session());
        Map.Entry<Long, Database> connected = databases.entrySet().stream()
                .filter(entry -> entry.getValue().connected())
                .findFirst()
                .orElseThrow();
        Charset charset = connected.getValue().charset();
        boolean managed = Manager.of(server).equals(Optional.of(Manager.SERVICE));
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
                .deviceByTablespace(Map.of())
                .burstIopsByDevice(Map.of())
                .savings(Savings.NOT_SEEN)
                .managed(managed)
                .follower(
                        managed || SettingValues.isDirectForData(server.raw("debug_io_direct"))
                                ? Follower.IMPOSSIBLE
                                : Follower.POSSIBLE)
                .build();
    }

    boolean allowsFollower() {
        return follower != Follower.IMPOSSIBLE;
    }

    /** Whether {@code pg_stat_activity} may have shown only the beginning of this text. */
    boolean mayHaveCut(String query) {
        return query.getBytes(StandardCharsets.UTF_8).length + LONGEST_CHARACTER_BYTES
                >= settings.number("track_activity_query_size");
    }

    /** The blocks that a scan may pin while it reads ahead. */
    double pinLimitBlocks() {
        return settings.number("shared_buffers")
                / ContextSetting.processSlots(version, setting -> settings.number(setting.settingName()));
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
