package pgahead.postgres.testbed;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import pgahead.postgres.client.Plan;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlLexer;
import pgahead.postgres.workload.Call;
import pgahead.util.Units;
import tools.jackson.databind.json.JsonMapper;

/**
 * What the catalogs say of the tables that a query names or reads. They are matched by name, which may take in too many, so this
 * serves only to explain or to withhold a verdict.
 *
 * @param namesakes whether a table that it names is in several schemas
 * @param tablespaceSettings whether a tablespace's own page cost or concurrency overrides the session's
 * @param role that the query runs as here
 */
public record QueryContext(boolean rowSecurity, boolean namesakes, boolean tablespaceSettings, String role) {
    private static final String NAMED = """
            WITH named AS (
              SELECT * FROM pg_catalog.pg_class
              WHERE relname = ANY (ARRAY(SELECT pg_catalog.json_array_elements_text(?::pg_catalog.json))::pg_catalog.name[]))
            """;

    private static final String FACTS = """
            SELECT current_user AS role,
              EXISTS (SELECT FROM named WHERE relrowsecurity) AS row_security,
              EXISTS (SELECT FROM named WHERE relkind IN ('r', 'p', 'v', 'm') GROUP BY relname HAVING pg_catalog.count(*) > 1) AS namesakes,
              EXISTS (
                SELECT FROM named, pg_catalog.pg_database d, pg_catalog.pg_tablespace t, pg_catalog.unnest(t.spcoptions) AS option
                WHERE d.datname = pg_catalog.current_database()
                  AND t.oid = COALESCE(NULLIF(named.reltablespace, 0), d.dattablespace)
                  AND option ~ '^(random_page_cost|effective_io_concurrency)=') AS tablespace_settings
            """;

    static QueryContext of(Session session, Call call, Plan plan) throws IOException {
        List<String> names = Stream.concat(
                        plan.relations().stream(),
                        SqlLexer.tokens(call.sql()).stream()
                                .filter(SqlLexer.Token::isName)
                                .map(SqlLexer.Token::name))
                .distinct()
                .toList();
        Row row = ask(session, FACTS, names);
        return new QueryContext(
                row.is("row_security"), row.is("namesakes"), row.is("tablespace_settings"), row.text("role"));
    }

    static long bytesOf(Session session, List<String> tables) throws IOException {
        return Units.BLOCK_BYTES
                * ask(session, "SELECT COALESCE(pg_catalog.sum(relpages), 0) AS pages FROM named", tables)
                        .whole("pages");
    }

    private static Row ask(Session session, String sql, List<String> names) throws IOException {
        return session.rows(NAMED + sql, List.of(JsonMapper.shared().writeValueAsString(names)))
                .getFirst();
    }
}
