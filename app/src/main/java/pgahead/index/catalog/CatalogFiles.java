package pgahead.index.catalog;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import pgahead.index.rows.Bytes;
import pgahead.index.rows.Column;
import pgahead.index.rows.HeapPage;
import pgahead.index.rows.Row;
import pgahead.pagecache.RelationPages;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.Units;
import pgahead.wal.Fork;

/**
 * Reads one database's schema from its catalog's files, so that no connection is needed. They lack what the server has yet to write, and
 * do not always say which version of a row is current. Either can only make a guess wrong.
 */
final class CatalogFiles {
    private record Version<T>(T value, long freshness) {}

    /** A catalog's row, by its columns' names. One that this version lacks is 0, or empty. */
    private record Named(Row row, List<String> names) {
        long number(String name) {
            return names.contains(name) ? row.value(names.indexOf(name)).number() : 0;
        }

        byte[] bytes(String name) {
            return names.contains(name) ? row.value(names.indexOf(name)).bytes() : new byte[0];
        }

        String text(String name) {
            return new String(bytes(name), StandardCharsets.UTF_8);
        }

        /** An {@code int2vector} has an array's header before its numbers. */
        List<Integer> vector(String name) {
            byte[] bytes = bytes(name);
            return IntStream.iterate(20, offset -> offset + Short.BYTES <= bytes.length, offset -> offset + Short.BYTES)
                    .mapToObj(offset -> (int) Bytes.signed(bytes, offset, Short.BYTES))
                    .toList();
        }
    }

    private record Relation(RelationFile file, String name, long namespace, char kind, long method, long toastOid) {}

    private record Attribute(Column column, String name) {}

    /** About a million columns, which take some 60 MB while they are read. */
    static final long MAX_ATTRIBUTE_BYTES = 160 * Units.MB;

    private static final long PG_ATTRIBUTE = 1249;
    private static final long PG_CLASS = 1259;
    private static final long PG_INDEX = 2610;
    private static final long PG_NAMESPACE = 2615;
    private static final long HEAP_METHOD = 2;
    private static final long BTREE_METHOD = 403;
    private static final long FILE_MAP_MAGIC = 0x592717;
    private static final int MAX_COLUMNS = 1600;

    private final ClusterFiles cluster;
    private final RelationPages pages;
    private final long tablespace;
    private final long database;
    private final Map<Long, List<Version<Attribute>>> attributes = new HashMap<>();
    private final List<RelationFile> sources = new ArrayList<>();

    CatalogFiles(ClusterFiles cluster, RelationPages pages, long tablespace, long database) {
        this.cluster = cluster;
        this.pages = pages;
        this.tablespace = tablespace;
        this.database = database;
    }

    /** The files that were read, which change when the schema does. */
    List<RelationFile> sources() {
        return sources;
    }

    /** Empty if it is too large. */
    Optional<Schema> read() throws IOException {
        byte[] fileMap;
        try (InputStream input = Files.newInputStream(cluster.fileMapOf(tablespace, database))) {
            fileMap = input.readNBytes(Units.BLOCK_BYTES);
        }
        RelationFile attributesFile = mapped(fileMap, PG_ATTRIBUTE);
        if (pages.extentOf(attributesFile).blocks() * Units.BLOCK_BYTES > MAX_ATTRIBUTE_BYTES) {
            sources.add(attributesFile);
            return Optional.empty();
        }
        readAttributes(attributesFile);
        Map<Long, Relation> relations = rowsOf(
                PG_CLASS,
                mapped(fileMap, PG_CLASS),
                "oid",
                row -> new Relation(
                        fileAt(row.number("reltablespace"), row.number("relfilenode")),
                        row.text("relname"),
                        row.number("relnamespace"),
                        (char) row.number("relkind"),
                        row.number("relam"),
                        row.number("reltoastrelid")));
        Relation indexes = relations.get(PG_INDEX);
        Relation namespaces = relations.get(PG_NAMESPACE);
        if (indexes == null || namespaces == null) {
            throw new IOException("the catalog of database " + database + " is not in a known format");
        }
        relations.keySet().removeIf(oid -> oid < RelationFile.FIRST_USER_OID);
        return Optional.of(schemaOf(
                relations,
                rowsOf(PG_INDEX, indexes.file(), "indexrelid", row -> row),
                rowsOf(PG_NAMESPACE, namespaces.file(), "oid", row -> row.text("nspname"))));
    }

    private Schema schemaOf(Map<Long, Relation> relations, Map<Long, Named> indexes, Map<Long, String> namespaces) {
        Map<Long, List<Btree>> btreesByTable = new HashMap<>();
        indexes.forEach((oid, row) -> Optional.ofNullable(relations.get(oid))
                .filter(index -> index.kind() == 'i' && index.method() == BTREE_METHOD)
                .flatMap(index -> btreeOf(index.file(), columnsOf(oid), row))
                .ifPresent(btreesByTable.computeIfAbsent(row.number("indrelid"), _ -> new ArrayList<>())::add));
        Map<RelationFile, Table> tables = new HashMap<>();
        Map<RelationFile, String> names = new HashMap<>();
        relations.forEach((oid, relation) -> {
            names.put(relation.file(), namespaces.getOrDefault(relation.namespace(), "?") + "." + relation.name());
            if (relation.method() == HEAP_METHOD && relation.file().fileNumber() != 0) {
                List<Btree> btrees = List.copyOf(btreesByTable.getOrDefault(oid, List.of()));
                Table table = new Table(
                        relation.file(), oid, relation.toastOid(), relation.kind() == 't', columnsOf(oid), btrees);
                tables.put(table.file(), table);
                btrees.forEach(index -> tables.put(index.file(), table));
            }
        });
        Map<RelationFile, RelationFile> tablesOfOtherIndexes = new HashMap<>();
        indexes.forEach((oid, row) -> {
            Relation index = relations.get(oid);
            Relation table = relations.get(row.number("indrelid"));
            if (index != null && table != null && index.method() != BTREE_METHOD) {
                tablesOfOtherIndexes.put(index.file(), table.file());
            }
        });
        return new Schema(tables, tablesOfOtherIndexes, names);
    }

    private static Optional<Btree> btreeOf(RelationFile file, List<Column> columns, Named row) {
        List<Integer> tableColumns = row.vector("indkey").stream()
                .map(number -> Math.clamp(number - 1, -1, MAX_COLUMNS))
                .toList();
        List<Btree.Order> keys = row.vector("indoption").stream()
                .map(options -> new Btree.Order((options & 1) != 0, (options & 2) != 0))
                .toList();
        return keys.isEmpty() || keys.size() > columns.size() || tableColumns.size() != columns.size()
                ? Optional.empty()
                : Optional.of(new Btree(
                        file,
                        columns,
                        tableColumns,
                        keys,
                        row.number("indisunique") != 0,
                        row.bytes("indpred").length > 0));
    }

    /** Its own layout cannot be looked up, so that of its first columns is known here for each version. */
    private void readAttributes(RelationFile file) throws IOException {
        int version = cluster.version();
        Column oid = Column.of(26, 4, 'i');
        Column smallint = Column.of(21, 2, 's');
        List<Column> layout = List.of(
                oid,
                Column.of(19, 64, 'c'),
                oid,
                version < 16 ? Column.of(17, 6, 'c') : smallint,
                smallint,
                Column.of(17, version < 14 ? 14 : version < 16 ? 13 : version < 18 ? 11 : 7, 'c'),
                Column.of(18, 1, 'c'));
        Map<Attribute, Attribute> shared = new HashMap<>();
        forEachRow(file, layout, found -> {
            Row row = found.value();
            long relation = row.value(0).number();
            long number = row.value(4).number();
            byte[] targetAndLength = row.value(3).bytes();
            long length = targetAndLength.length == 6
                    ? Bytes.signed(targetAndLength, 4, 2)
                    : row.value(3).number();
            if (number > 0 && number <= MAX_COLUMNS) {
                Attribute attribute = new Attribute(
                        Column.of(row.value(2).number(), (int) length, (char)
                                row.value(6).number()),
                        relation < RelationFile.FIRST_USER_OID
                                ? new String(row.value(1).bytes(), StandardCharsets.UTF_8)
                                : "");
                List<Version<Attribute>> own = attributes.computeIfAbsent(relation, _ -> new ArrayList<>());
                while (own.size() < number) {
                    own.add(new Version<>(attribute, -1));
                }
                if (own.get((int) number - 1).freshness() <= found.freshness()) {
                    own.set(
                            (int) number - 1,
                            new Version<>(shared.computeIfAbsent(attribute, same -> same), found.freshness()));
                }
            }
        });
    }

    private List<Column> columnsOf(long relation) {
        return attributes.getOrDefault(relation, List.of()).stream()
                .takeWhile(found -> found.freshness() >= 0)
                .map(found -> found.value().column())
                .toList();
    }

    private <T> Map<Long, T> rowsOf(long catalog, RelationFile file, String key, Function<Named, T> parse)
            throws IOException {
        List<String> names = attributes.getOrDefault(catalog, List.of()).stream()
                .map(found -> found.value().name())
                .toList();
        Map<Long, Long> freshness = new HashMap<>();
        Map<Long, T> current = new HashMap<>();
        forEachRow(file, columnsOf(catalog), found -> {
            Named row = new Named(found.value(), names);
            if (freshness.merge(row.number(key), found.freshness(), Math::max) == found.freshness()) {
                current.put(row.number(key), parse.apply(row));
            }
        });
        return current;
    }

    private void forEachRow(RelationFile file, List<Column> columns, Consumer<Version<Row>> visitor)
            throws IOException {
        sources.add(file);
        pages.scan(file, (block, bytes) -> {
            HeapPage page = new HeapPage(bytes, block, columns);
            page.rows().forEach(row -> visitor.accept(new Version<>(row, page.freshness(row))));
            return !Thread.currentThread().isInterrupted();
        });
    }

    /** The map is a mark and a count, then pairs of an OID and a file's number. */
    private RelationFile mapped(byte[] fileMap, long oid) throws IOException {
        for (int offset = 8; offset + 8 <= fileMap.length && Bytes.u32(fileMap, 0) == FILE_MAP_MAGIC; offset += 8) {
            if (Bytes.u32(fileMap, offset) == oid) {
                return fileAt(0, Bytes.u32(fileMap, offset + 4));
            }
        }
        throw new IOException(cluster.fileMapOf(tablespace, database) + " is not in a known format");
    }

    private RelationFile fileAt(long ownTablespace, long fileNumber) {
        return new RelationFile(ownTablespace == 0 ? tablespace : ownTablespace, database, fileNumber, Fork.MAIN, 0);
    }
}
