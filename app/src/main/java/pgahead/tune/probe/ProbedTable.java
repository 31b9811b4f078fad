package pgahead.tune.probe;

import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.util.BadInputException;
import pgahead.util.Units;

/**
 * The table whose pages are read.
 *
 * @param name quoted as SQL needs it
 * @param writtenSinceVacuum whether a scan would find rows to mark, which dirties their pages
 */
public record ProbedTable(String name, long pages, double rowsPerPage, boolean writtenSinceVacuum) {
    private static final long LEAST_BYTES = 32 * Units.MB;
    private static final String TABLES = """
            SELECT pg_catalog.format('%I.%I', nspname, relname) AS name, pg_catalog.pg_relation_size(c.oid) / 8192 AS pages,
                   CASE WHEN relpages > 0 AND reltuples > 0 THEN reltuples / relpages ELSE 20 END AS rows_per_page,
                   pg_catalog.has_table_privilege(c.oid, 'SELECT') AND pg_catalog.has_schema_privilege(n.oid, 'USAGE') AS readable,
                   relkind IN ('r', 'm') AND relpersistence <> 't' AND relam = 2 AND NOT pg_catalog.row_security_active(c.oid) AS plain,
                   pg_catalog.pg_stat_get_dead_tuples(c.oid) + pg_catalog.pg_stat_get_ins_since_vacuum(c.oid) > 0
                       OR relallvisible < relpages - 1 AS written,
                   pg_catalog.quote_ident(current_user) AS role
            FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
            """;

    /** Without a name, the largest that the role may read. The name is as in SQL, or failing that, exactly a table's. */
    public static ProbedTable choose(Session session, Optional<String> wanted) throws IOException {
        List<Row> tables = wanted.isPresent()
                ? named(session, wanted.get())
                : session.rows(
                        TABLES
                                + " WHERE relkind IN ('r', 'm') AND relpersistence <> 't' AND c.oid >= 16384 ORDER BY relpages DESC LIMIT 20");
        List<Row> plain = tables.stream()
                .filter(row -> row.is("plain"))
                .sorted(Comparator.<Row>comparingLong(row -> row.whole("pages")).reversed())
                .toList();
        List<Row> large = plain.stream()
                .filter(row -> row.whole("pages") * Units.BLOCK_BYTES >= LEAST_BYTES)
                .toList();
        if (large.isEmpty()) {
            throw new BadInputException("measuring through SQL needs a plain table or partition of "
                    + Units.size(LEAST_BYTES) + " or more, without row security, and "
                    + wanted.map(name -> name + (tables.isEmpty() ? " does not exist" : " is not one"))
                            .orElse("this database has none; name another with -d"));
        }
        Row table = large.stream()
                .filter(row -> row.is("readable"))
                .findFirst()
                .orElseThrow(() -> new BadInputException(
                        "measuring through SQL needs a large table that this role may read: GRANT SELECT ON "
                                + large.getFirst().text("name") + " TO "
                                + large.getFirst().text("role") + ", with USAGE on its schema"));
        return new ProbedTable(
                table.text("name"), table.whole("pages"), table.decimal("rows_per_page"), table.is("written"));
    }

    private static List<Row> named(Session session, String name) throws IOException {
        try {
            List<Row> found = session.rows(TABLES + " WHERE c.oid = pg_catalog.to_regclass(?)", List.of(name));
            if (!found.isEmpty()) {
                return found;
            }
        } catch (SqlFailure notSql) {
            notSql.throwIfConnectionLost();
        }
        return session.rows(TABLES + " WHERE ? IN (relname::text, nspname || '.' || relname)", List.of(name));
    }
}
