package pgahead.watch;

import com.google.common.collect.Streams;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.live.Database;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.Wait;
import pgahead.postgres.settings.SettingValues;
import pgahead.postgres.workload.TableNames;
import pgahead.watch.Relations.Relation;

/** Which tables one query reads, by OID: those that it names, those behind its views, and from 18 on those of its reads. */
final class QueryTables {
    private static final double LEAST_FILE_SHARE = 0.02;

    private final QueryTally query;
    private final Observation seen;
    private final Surroundings server;
    private final Relations catalog;
    private final Set<Long> tablesOfFiles;

    /** With their views, and without their partitions. */
    private final Set<Relation> named = new LinkedHashSet<>();

    private boolean ambiguous;

    QueryTables(QueryTally query, Observation seen, Surroundings server) {
        this.query = query;
        this.seen = seen;
        this.server = server;
        catalog = server.relationsOf(query.database);
        tablesOfFiles = query.files.keys().stream()
                .flatMap(file -> ownerOf(file).stream())
                .map(FileNames.Owner::table)
                .collect(Collectors.toSet());
        for (TableNames.Name name : query.tableNames) {
            List<Relation> candidates = catalog.named(name);
            List<Relation> meant = candidates.size() > 1 ? meantAmong(candidates) : candidates;
            ambiguous |= meant.isEmpty() && !candidates.isEmpty();
            meant.forEach(relation -> named.addAll(catalog.withViewsParts(relation)));
        }
    }

    /** From the reads themselves where the version shows them, and otherwise its tables that were read. */
    List<WatchResult.Relation> relations() {
        Seconds<WatchResult.Relation> read = query.files.groupedBy(file -> ownerOf(file)
                .map(FileNames.Owner::relation)
                .orElse(new WatchResult.Relation(
                        Optional.empty(), "file " + file.database() + "/" + file.number(), false)));
        return read.total() > 0
                ? read.keys().stream()
                        .filter(relation -> read.shareOf(relation) >= LEAST_FILE_SHARE)
                        .toList()
                : tables().filter(table -> blocksRead(countsOf(table)) > 0)
                        .sorted(Comparator.comparing(Relation::shown))
                        .map(table -> new WatchResult.Relation(Optional.of(table.oid()), table.shown(), false))
                        .toList();
    }

    /** Those that a diagnosis needs, if only the {@code counted} tables have counts. */
    Stream<Long> oids(Set<Long> counted) {
        return Streams.concat(
                named.stream().map(Relation::oid),
                tablesOfFiles.stream(),
                parts().map(Relation::oid).filter(counted::contains),
                parts().filter(part -> !part.hnswFiles().isEmpty()).limit(1).map(Relation::oid));
    }

    /** Of the reads that were seen. */
    double toastShare() {
        return Seconds.share(
                query.files.where(file ->
                        ownerOf(file).filter(owner -> owner.relation().toast()).isPresent()),
                query.files.total());
    }

    /** A query that makes most of the reads and names no table, as one on a function does, is judged by all. */
    Counters.Table counts() {
        boolean judgedByAll = query.database == server.database()
                && named.isEmpty()
                && !ambiguous
                && 2 * query.readSeconds() > seen.waits.where(Wait::isRead);
        return (judgedByAll ? seen.counters().tables().values().stream() : parts().map(this::ownCountsOf))
                .reduce(Counters.Table.NONE, Counters.Table::plus);
    }

    boolean joins() {
        return query.text.words().contains("join")
                || named.stream().anyMatch(Relation::joins)
                || (named.isEmpty()
                        ? query.tableNames.size() > 1
                        : tablesOfNames().size() > 1)
                || tablesOfReads().size() > 1;
    }

    /** By its reads where those were seen. Otherwise it must have a table with such an index, and {@code mayUseOne}. */
    boolean readsHnswIndex(boolean mayUseOne) {
        Set<Long> files = Stream.concat(
                        parts(), tablesOfFiles.stream().flatMap(table -> catalog.withOid(table).stream()))
                .flatMap(table -> table.hnswFiles().stream())
                .collect(Collectors.toSet());
        return query.files.total() > 0
                ? 2 * query.files.where(file -> files.contains(file.number())) > query.files.total()
                : mayUseOne && !files.isEmpty();
    }

    /** Where it is not known which tablespace it reads most, the highest value that it may have, so that none is blamed in vain. */
    SettingAtFault setting(String name) {
        return tablespaces()
                .map(tablespace -> server.settings().inForce(name, query.role, query.database, tablespace))
                .max(Comparator.comparingDouble(QueryTables::numberOf))
                .orElseThrow();
    }

    static double numberOf(SettingAtFault setting) {
        return SettingValues.number(setting.value().orElse(""), "").orElse(0);
    }

    /** Those that it reads most. */
    Stream<Long> tablespaces() {
        if (query.files.total() > 0) {
            return query.files.groupedBy(Look.File::tablespace).keys().stream().limit(1);
        }
        long usual = Optional.ofNullable(server.databases().get(query.database))
                .map(Database::defaultTablespace)
                .orElse(0L);
        Map<Long, Double> blocks = parts().filter(part -> !part.view())
                .collect(Collectors.groupingBy(
                        part -> part.tablespace() == 0 ? usual : part.tablespace(),
                        Collectors.summingDouble(part -> blocksRead(ownCountsOf(part)))));
        double most = blocks.values().stream().max(Double::compare).orElse(0.0);
        return blocks.isEmpty()
                ? Stream.concat(Stream.of(usual), server.settings().tablespaces().keySet().stream())
                : blocks.entrySet().stream()
                        .filter(entry -> entry.getValue() >= most)
                        .map(Map.Entry::getKey);
    }

    /** Of relations of one name in several schemas. A session may have set its own {@code search_path}, so what was read counts first. */
    private List<Relation> meantAmong(List<Relation> candidates) {
        List<Relation> read = candidates.stream()
                .filter(candidate ->
                        catalog.withAllParts(candidate).stream().anyMatch(part -> tablesOfFiles.contains(part.oid())))
                .limit(1)
                .toList();
        if (!read.isEmpty()) {
            return read;
        }
        List<Relation> used = candidates.stream()
                .filter(candidate -> !countsOf(candidate).equals(Counters.Table.NONE))
                .toList();
        List<Relation> onPath = server.schemasOf(query.role, query.database).stream()
                .flatMap(schema -> candidates.stream()
                        .filter(candidate -> candidate.schema().equals(schema)))
                .limit(1)
                .toList();
        if (!onPath.isEmpty() && (used.isEmpty() || used.containsAll(onPath))) {
            return onPath;
        }
        return used.size() == 1 ? used : List.of();
    }

    private Stream<Relation> tables() {
        return named.stream().filter(relation -> !relation.view());
    }

    private Set<Long> tablesOfNames() {
        return tables().map(table -> catalog.rootOf(table.oid())).collect(Collectors.toSet());
    }

    /** The catalogs that planning reads are no tables of the query's. */
    private Set<Long> tablesOfReads() {
        return tablesOfFiles.stream()
                .filter(table -> catalog.withOid(table).isPresent())
                .map(catalog::rootOf)
                .collect(Collectors.toSet());
    }

    private Stream<Relation> parts() {
        return tables().flatMap(table -> catalog.withAllParts(table).stream()).distinct();
    }

    private Counters.Table countsOf(Relation relation) {
        return catalog.withAllParts(relation).stream()
                .map(this::ownCountsOf)
                .reduce(Counters.Table.NONE, Counters.Table::plus);
    }

    private Counters.Table ownCountsOf(Relation relation) {
        return seen.counters().tables().getOrDefault(relation.oid(), Counters.Table.NONE);
    }

    private Optional<FileNames.Owner> ownerOf(Look.File file) {
        return Optional.ofNullable(server.fileOwners().get(file));
    }

    private static double blocksRead(Counters.Table counts) {
        return counts.heapBlocks() + counts.toastBlocks();
    }
}
