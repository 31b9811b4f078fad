package pgahead.tune.probe;

import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import pgahead.common.BadInputException;
import pgahead.common.Units;
import pgahead.sql.Session;
import pgahead.sql.SqlFailure;

/** The table whose pages are read. The name is quoted as SQL needs it. */
public record ProbedTable(String name, long pages, double rowsPerPage) {
    private static final long LEAST_BYTES = 32 * Units.MB;
    private static final String TABLES = """
            SELECT pg_catalog.format('%I.%I', nspname, relname), pg_catalog.pg_relation_size(c.oid) / 8192,
                   CASE WHEN relpages > 0 AND reltuples > 0 THEN reltuples / relpages ELSE 20 END,
                   pg_catalog.has_table_privilege(c.oid, 'SELECT') AND pg_catalog.has_schema_privilege(n.oid, 'USAGE'),
                   relkind IN ('r', 'm') AND relpersistence <> 't' AND relam = 2 AND NOT pg_catalog.row_security_active(c.oid),
                   pg_catalog.quote_ident(current_user)
            FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
            """;

    /** Without a name, the largest that the role may read. The name is as in SQL, or failing that, exactly a table's. */
    public static ProbedTable choose(Session session, Optional<String> wanted) throws IOException {
        List<List<String>> tables = wanted.isPresent()
                ? named(session, wanted.get())
                : session.rows(
                        TABLES
                                + " WHERE relkind IN ('r', 'm') AND relpersistence <> 't' AND c.oid >= 16384 ORDER BY relpages DESC LIMIT 20");
        List<List<String>> plain = tables.stream()
                .filter(row -> row.get(4).equals("t"))
                .sorted(Comparator.<List<String>>comparingLong(row -> Long.parseLong(row.get(1)))
                        .reversed())
                .toList();
        List<List<String>> large = plain.stream()
                .filter(row -> Long.parseLong(row.get(1)) * Units.BLOCK_BYTES >= LEAST_BYTES)
                .toList();
        if (large.isEmpty()) {
            throw new BadInputException("measuring through SQL needs a plain table or partition of "
                    + Units.size(LEAST_BYTES) + " or more, without row security, and "
                    + wanted.map(name -> name + (tables.isEmpty() ? " does not exist" : " is not one"))
                            .orElse("this database has none; name another with -d"));
        }
        List<String> table = large.stream()
                .filter(row -> row.get(3).equals("t"))
                .findFirst()
                .orElseThrow(() -> new BadInputException(
                        "measuring through SQL needs a large table that this role may read: GRANT SELECT ON "
                                + large.getFirst().getFirst() + " TO "
                                + large.getFirst().get(5) + ", with USAGE on its schema"));
        return new ProbedTable(table.getFirst(), Long.parseLong(table.get(1)), Double.parseDouble(table.get(2)));
    }

    private static List<List<String>> named(Session session, String name) throws IOException {
        try {
            List<List<String>> found = session.rows(TABLES + " WHERE c.oid = pg_catalog.to_regclass(?)", List.of(name));
            if (!found.isEmpty()) {
                return found;
            }
        } catch (SqlFailure notSql) {
            notSql.throwIfConnectionLost();
        }
        return session.rows(TABLES + " WHERE ? IN (relname::text, nspname || '.' || relname)", List.of(name));
    }
}
