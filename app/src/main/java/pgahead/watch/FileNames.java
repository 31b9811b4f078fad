package pgahead.watch;

import java.io.IOException;
import java.nio.charset.Charset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import pgahead.postgres.client.Row;
import pgahead.postgres.live.AnyEncoding;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.Refusals;
import pgahead.util.Units;

/** Finds whose the files are that reads were seen in. Those of another database stay unknown, since only a connection to it could tell. */
final class FileNames {
    /** The table is the one that an index or TOAST belongs to. */
    record Owner(WatchResult.Relation relation, long table) {}

    private static final String OWNERS = """
            SELECT tablespace, number, coalesce(owner.oid, c.oid) AS oid, %s AS name, heap.relkind = 't' AS toast, coalesce(owner.oid, heap.oid) AS table_oid
            FROM (VALUES %s) AS file (tablespace, number)
            JOIN pg_catalog.pg_class c ON c.oid = pg_catalog.pg_filenode_relation(tablespace::pg_catalog.oid, number::pg_catalog.oid)
            LEFT JOIN pg_catalog.pg_index i ON i.indexrelid = c.oid
            JOIN pg_catalog.pg_class heap ON heap.oid = coalesce(i.indrelid, c.oid)
            LEFT JOIN pg_catalog.pg_class owner ON owner.reltoastrelid = heap.oid""";

    private final Refusals server;
    private final long database;
    private final Charset charset;
    private final Map<Look.File, Optional<Owner>> owners = new HashMap<>();

    FileNames(Refusals server, long database, Charset charset) {
        this.server = server;
        this.database = database;
        this.charset = charset;
    }

    Map<Look.File, Owner> ownersOf(Set<Look.File> files) throws IOException {
        owners.keySet().retainAll(files);
        List<Look.File> fresh = files.stream()
                .filter(file -> file.database() == database && !owners.containsKey(file))
                .toList();
        if (!fresh.isEmpty()) {
            server.rows("pg_filenode_relation", sqlFor(fresh)).ifPresent(rows -> {
                fresh.forEach(file -> owners.put(file, Optional.empty()));
                rows.forEach(row -> owners.put(
                        new Look.File(row.whole("tablespace"), database, row.whole("number")),
                        Optional.of(ownerIn(row))));
            });
        }
        Map<Look.File, Owner> known = new HashMap<>();
        owners.forEach((file, owner) -> owner.ifPresent(found -> known.put(file, found)));
        return known;
    }

    private static String sqlFor(List<Look.File> files) {
        return Units.format(
                OWNERS,
                AnyEncoding.column("coalesce(owner.oid, c.oid)::pg_catalog.regclass"),
                files.stream()
                        .map(file -> "(" + file.tablespace() + ", " + file.number() + ")")
                        .collect(Collectors.joining(", ")));
    }

    private Owner ownerIn(Row row) {
        return new Owner(
                new WatchResult.Relation(
                        Optional.of(row.whole("oid")), AnyEncoding.text(row.text("name"), charset), row.is("toast")),
                row.whole("table_oid"));
    }
}
