package pgahead.warm;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.cache.RelationFile;
import pgahead.common.BadInputException;
import pgahead.sql.Session;
import pgahead.sql.SqlFailure;
import pgahead.wal.Fork;

/** The names of relations. A connection sees those of its own database, and the shared ones. */
public final class Catalog {
    /** A relation that has files, known by the first of them. */
    public record Relation(RelationFile file, String name, String kind, boolean system) {}

    private static final Duration STATEMENT_TIME = Duration.ofMinutes(2);
    private static final long FIRST_USER_OID = 16_384;

    private static final String DESCRIBE = """
            SELECT CASE c.reltablespace WHEN 0 THEN d.dattablespace ELSE c.reltablespace END,
                   CASE WHEN c.relisshared THEN 0 ELSE d.oid END,
                   pg_catalog.pg_relation_filenode(c.oid),
                   pg_catalog.format('%s.%I', named.relnamespace::pg_catalog.regnamespace, named.relname),
                   CASE WHEN named.oid <> c.oid THEN CASE c.relkind WHEN 't' THEN 'toast' ELSE 'toast index' END
                        WHEN c.relkind = 'i' THEN 'index' WHEN c.relkind = 'S' THEN 'sequence' ELSE 'table' END,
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

    /** A catalog that has been rewritten no longer looks like one. */
    static Relation unnamed(RelationFile file) {
        return new Relation(file, file.locator(), "", file.fileNumber() < FIRST_USER_OID);
    }

    List<Relation> all() throws IOException {
        return relations(session.rows(DESCRIBE));
    }

    /** A relation with its partitions, their TOAST tables and all their indexes. The name is read as SQL reads one. */
    public List<Relation> familyOf(String name) throws IOException {
        String oid;
        try {
            oid = session.rows("SELECT pg_catalog.to_regclass(?)::pg_catalog.oid", List.of(name))
                    .getFirst()
                    .getFirst();
        } catch (SqlFailure refused) {
            refused.throwIfConnectionLost();
            throw new BadInputException("cannot look up the relation " + name + ": " + refused.getMessage(), refused);
        }
        if (oid.isEmpty()) {
            throw new BadInputException("database " + session.value("SELECT pg_catalog.current_database()")
                    + " has no relation " + name + "; a name with capitals or spaces needs double quotes, as in SQL");
        }
        List<Relation> family = relations(session.rows(FAMILY, List.of(oid)));
        if (family.isEmpty()) {
            throw new BadInputException(name + " has no files; name a table, an index or a materialised view");
        }
        return family;
    }

    private static List<Relation> relations(List<List<String>> rows) {
        return rows.stream()
                .map(row -> new Relation(
                        new RelationFile(
                                Long.parseLong(row.get(0)),
                                Long.parseLong(row.get(1)),
                                Long.parseLong(row.get(2)),
                                Fork.MAIN,
                                0),
                        row.get(3),
                        row.get(4),
                        Long.parseLong(row.get(5)) < FIRST_USER_OID))
                .toList();
    }
}
