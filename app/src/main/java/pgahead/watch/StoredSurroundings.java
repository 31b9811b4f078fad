package pgahead.watch;

import com.google.common.collect.Maps;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.live.Database;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.ServerIdentity;
import pgahead.watch.disk.DiskLimit;
import pgahead.watch.memory.Savings;

/** Those of the {@link Surroundings} that some queries' diagnosis needs. The rest can be large, and some settings hold secrets. */
@RecordBuilder
record StoredSurroundings(
        ServerIdentity identity,
        int version,
        Map<String, String> settings,
        Map<String, String> shownSettings,
        List<SettingOf> overrides,
        Map<Long, String> roles,
        Map<Long, SessionSettings.Tablespace> tablespaces,
        long database,
        Map<Long, Database> databases,
        Optional<List<Relations.Relation>> relations,
        List<OwnedFile> files,
        Optional<DiskLimit> paidLimit,
        Map<Long, String> deviceByTablespace,
        Map<String, Double> burstIopsByDevice,
        boolean managed,
        Follower follower) {
    record SettingOf(SessionSettings.Holder holder, String value) {}

    record OwnedFile(Look.File file, FileNames.Owner owner) {}

    static StoredSurroundings of(
            Surroundings server, Observation seen, List<QueryTally> queries, Observation.Sums sums) {
        Set<Long> databases = Stream.concat(
                        Stream.of(0L, server.database()),
                        Stream.concat(
                                queries.stream().map(query -> query.database),
                                sums.counters().statements().stream()
                                        .map(statement -> statement.key().database())))
                .collect(Collectors.toSet());
        Set<Long> roles = Stream.concat(Stream.of(0L), queries.stream().map(query -> query.role))
                .collect(Collectors.toSet());
        Set<Long> tables = queries.stream()
                .flatMap(query -> new QueryTables(query, seen, server)
                        .oids(sums.counters().tables().keySet()))
                .collect(Collectors.toSet());
        Map<String, String> settings = new HashMap<>(server.settings().own());
        settings.computeIfPresent("restore_command", (_, command) -> command.isEmpty() ? "" : "set");
        return StoredSurroundingsBuilder.builder()
                .identity(server.identity())
                .version(server.version())
                .settings(settings)
                .shownSettings(server.shownSettings())
                .overrides(server.settings().overrides().entrySet().stream()
                        .filter(entry -> roles.contains(entry.getKey().role())
                                && databases.contains(entry.getKey().database()))
                        .map(entry -> new SettingOf(entry.getKey(), entry.getValue()))
                        .toList())
                .roles(Maps.filterKeys(server.settings().roles(), roles::contains))
                .tablespaces(server.settings().tablespaces())
                .database(server.database())
                .databases(Maps.filterKeys(server.databases(), databases::contains))
                .relations(server.relations().map(all -> all.only(tables)))
                .files(sums.queries().stream()
                        .flatMap(query -> query.files().stream())
                        .map(Seconds.Part::key)
                        .distinct()
                        .flatMap(
                                file -> Optional.ofNullable(server.fileOwners().get(file))
                                        .map(owner -> new OwnedFile(file, owner))
                                        .stream())
                        .toList())
                .paidLimit(server.paidLimit())
                .deviceByTablespace(server.deviceByTablespace())
                .burstIopsByDevice(server.burstIopsByDevice())
                .managed(server.managed())
                .follower(server.follower())
                .build();
    }

    /** The last one's settings, with all that any of them knew of relations, roles and databases. There must be one. */
    static Surroundings latestOf(List<StoredSurroundings> all) {
        Map<SessionSettings.Holder, String> overrides = new HashMap<>();
        Map<Long, String> roles = new HashMap<>();
        Map<Long, Database> databases = new HashMap<>();
        Map<Long, Relations.Relation> relations = new HashMap<>();
        Map<Look.File, FileNames.Owner> owners = new HashMap<>();
        Map<String, Double> burstIops = new HashMap<>();
        StoredSurroundings last = all.getLast();
        for (StoredSurroundings next : all) {
            next.overrides.forEach(setting -> overrides.put(setting.holder, setting.value));
            roles.putAll(next.roles);
            databases.putAll(next.databases);
            next.relations
                    .filter(_ -> next.database == last.database)
                    .ifPresent(known -> known.forEach(relation -> relations.merge(
                            relation.oid(),
                            relation,
                            (earlier, later) ->
                                    later.withParts(Stream.concat(earlier.parts().stream(), later.parts().stream())))));
            next.files.forEach(file -> owners.put(file.file, file.owner));
            burstIops.putAll(next.burstIopsByDevice);
        }
        return SurroundingsBuilder.builder()
                .identity(last.identity)
                .version(last.version)
                .settings(new SessionSettings(last.settings, overrides, roles, last.tablespaces))
                .shownSettings(last.shownSettings)
                .database(last.database)
                .databases(databases)
                .relations(last.relations.map(_ -> new Relations(List.copyOf(relations.values()))))
                .fileOwners(owners)
                .paidLimit(last.paidLimit)
                .deviceByTablespace(last.deviceByTablespace)
                .burstIopsByDevice(burstIops)
                .savings(Savings.NOT_SEEN)
                .managed(last.managed)
                // An agent that is stopped ends its follower before its last minute.
                .follower(
                        all.stream().anyMatch(each -> each.follower == Follower.RUNNING)
                                ? Follower.RUNNING
                                : last.follower)
                .build();
    }
}
