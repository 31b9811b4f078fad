package pgahead.postgres.live;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.datadir.RelationFile;
import pgahead.util.BadInputException;
import pgahead.wal.Fork;

/** The names of relations. A connection sees those of its own database, and the shared ones. */
public final class Catalog {
    /** A relation that has files, known by the first of them. */
    public record Relation(RelationFile file, String name, String kind, boolean system) {}

    private static final Duration STATEMENT_TIME = Duration.ofMinutes(2);

    private static final String DESCRIBE = """
            SELECT CASE c.reltablespace WHEN 0 THEN d.dattablespace ELSE c.reltablespace END AS tablespace,
                   CASE WHEN c.relisshared THEN 0 ELSE d.oid END AS database,
                   pg_catalog.pg_relation_filenode(c.oid) AS file,
                   pg_catalog.format('%s.%I', named.relnamespace::pg_catalog.regnamespace, named.relname) AS name,
                   CASE WHEN named.oid <> c.oid THEN CASE c.relkind WHEN 't' THEN 'toast' ELSE 'toast index' END
                        WHEN c.relkind = 'i' THEN 'index' WHEN c.relkind = 'S' THEN 'sequence' ELSE 'table' END AS kind,
                   c.oid
            FROM pg_catalog.pg_class c
            JOIN pg_catalog.pg_database d ON d.datname = pg_catalog.current_database()
            LEFT JOIN pg_catalog.pg_index i ON i.indexrelid = c.oid
            LEFT JOIN pg_catalog.pg_class owner ON owner.reltoastrelid = coalesce(i.indrelid, c.oid)
            JOIN pg_catalog.pg_class named ON named.oid = coalesce(owner.oid, c.oid)
            WHERE c.relpersistence <> 't' AND pg_catalog.pg_relation_filenode(c.oid) IS NOT NULL
            """;

    /** Indexes come first: every look-up passes through them, so they matter most if memory runs out. */
    private static final String FAMILY = """
            WITH RECURSIVE parts (oid) AS (
                SELECT ?::pg_catalog.oid
                UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN parts ON inhparent = parts.oid
            ), heaps AS (
                SELECT oid FROM parts UNION SELECT reltoastrelid FROM pg_catalog.pg_class JOIN parts USING (oid)
            )
            """ + DESCRIBE + """
            AND (c.oid IN (SELECT oid FROM heaps) OR i.indrelid IN (SELECT oid FROM heaps))
            ORDER BY c.relkind <> 'i', c.oid""";

    private final Session session;

    public Catalog(Session session) throws IOException {
        this.session = session;
        session.awaitAnswersFor(STATEMENT_TIME);
    }

    /** Reads {@code 1663/5/16384}, as {@code warm status} and {@code wal inspect} name a relation without a connection. */
    public static Optional<Relation> located(String text) {
        if (!text.matches("\\d{1,10}/\\d{1,10}/\\d{1,10}")) {
            return Optional.empty();
        }
        long[] ids = Stream.of(text.split("/", -1)).mapToLong(Long::parseLong).toArray();
        return Optional.of(unnamed(new RelationFile(ids[0], ids[1], ids[2], Fork.MAIN, 0)));
    }

    public static Relation unnamed(RelationFile file) {
        return new Relation(file, file.locator(), "", file.looksLikeCatalog());
    }

    public List<Relation> all() throws IOException {
        return relations(session.rows(DESCRIBE));
    }

    /** A relation with its partitions, their TOAST tables and all their indexes. The name is read as SQL reads one. */
    public List<Relation> familyOf(String name) throws IOException {
        Optional<String> oid;
        try {
            oid = session.rows("SELECT pg_catalog.to_regclass(?)::pg_catalog.oid AS oid", List.of(name))
                    .getFirst()
                    .optional("oid");
        } catch (SqlFailure refused) {
            refused.throwIfConnectionLost();
            throw new BadInputException("cannot look up the relation " + name + ": " + refused.getMessage(), refused);
        }
        if (oid.isEmpty()) {
            throw new BadInputException("database " + session.value("SELECT pg_catalog.current_database()")
                    + " has no relation " + name + "; a name with capitals or spaces needs double quotes, as in SQL");
        }
        List<Relation> family = relations(session.rows(FAMILY, List.of(oid.get())));
        if (family.isEmpty()) {
            throw new BadInputException(name + " has no files; name a table, an index or a materialised view");
        }
        return family;
    }

    /** The relation in this file, with its indexes. None if it is in another database. */
    public List<Relation> withIndexes(RelationFile file) throws IOException {
        return relations(session.rows(
                DESCRIBE
                        + " AND pg_catalog.pg_filenode_relation(?::pg_catalog.oid, ?::pg_catalog.oid) IN (c.oid, i.indrelid) AND d.oid = ?::pg_catalog.oid",
                Stream.of(file.tablespace(), file.fileNumber(), file.database())
                        .map(String::valueOf)
                        .toList()));
    }

    private static List<Relation> relations(List<Row> rows) {
        return rows.stream()
                .map(row -> new Relation(
                        new RelationFile(
                                row.whole("tablespace"), row.whole("database"), row.whole("file"), Fork.MAIN, 0),
                        row.text("name"),
                        row.text("kind"),
                        row.whole("oid") < RelationFile.FIRST_USER_OID))
                .toList();
    }

    /** The schema of an extension, quoted; empty if it is not installed in this database. */
    public static Optional<String> schemaOf(String extension, Session session) throws IOException {
        return session
                .rows(
                        "SELECT extnamespace::pg_catalog.regnamespace AS schema FROM pg_catalog.pg_extension WHERE extname = ?",
                        List.of(extension))
                .stream()
                .map(row -> row.text("schema"))
                .findFirst();
    }
}
