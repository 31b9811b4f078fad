package pgahead.postgres.testbed;

import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.CopiedCluster;

/** Keeps out the queries whose rows are not all here: they are on another server, or need a library that this one has not loaded. */
final class RelationCheck {
    private static final String FOREIGN = """
            SELECT ftrelid::pg_catalog.regclass AS name, srvname FROM pg_catalog.pg_foreign_table JOIN pg_catalog.pg_foreign_server s ON s.oid = ftserver
            WHERE ftrelid = ANY (?::text::oid[]) ORDER BY ftrelid LIMIT 1""";

    /** A library that is loaded has defined its settings. */
    private static final String CATALOGS = """
            SELECT pg_catalog.bool_or(relname = 'pg_dist_partition') IS TRUE AS citus,
                pg_catalog.bool_or(relname = 'hypertable' AND NOT EXISTS (SELECT FROM pg_catalog.pg_settings WHERE name LIKE 'timescaledb.%')) IS TRUE AS timescale
            FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
            WHERE (relname, nspname) IN (('pg_dist_partition', 'pg_catalog'), ('hypertable', '_timescaledb_catalog'))""";

    private static final String DISTRIBUTED =
            "SELECT logicalrelid AS name FROM pg_catalog.pg_dist_partition WHERE logicalrelid::oid = ANY (?::text::oid[]) LIMIT 1";

    private static final String HYPERTABLES = """
            SELECT c.oid::pg_catalog.regclass AS name FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
                JOIN _timescaledb_catalog.hypertable ON (schema_name, table_name) = (nspname, relname)
            WHERE c.oid = ANY (?::text::oid[]) LIMIT 1""";

    /** An extension has a hand in a table if it owns the table's schema or access method, a trigger's function, or its labels. */
    private static final String OF_UNLOADED_EXTENSIONS = """
            WITH unloaded AS (SELECT pg_catalog.unnest(pg_catalog.string_to_array(pg_catalog.current_setting(?, true), ',')) AS library),
            members AS (
                SELECT library, classid, objid FROM unloaded JOIN pg_catalog.pg_extension e ON extname = library
                    JOIN pg_catalog.pg_depend ON refclassid = e.tableoid AND refobjid = e.oid AND deptype = 'e'
                UNION SELECT library, p.tableoid, p.oid FROM unloaded JOIN pg_catalog.pg_proc p ON pg_catalog.regexp_replace(probin, '.*/', '') = library)
            SELECT c.oid::pg_catalog.regclass AS name, library FROM pg_catalog.pg_class c, LATERAL (
                SELECT library FROM members WHERE (classid, objid) IN (
                    VALUES ('pg_catalog.pg_namespace'::pg_catalog.regclass::oid, relnamespace), ('pg_catalog.pg_am'::pg_catalog.regclass::oid, relam)
                    UNION ALL SELECT 'pg_catalog.pg_proc'::pg_catalog.regclass::oid, tgfoid FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid)
                UNION ALL SELECT library FROM unloaded JOIN pg_catalog.pg_seclabel ON provider = library AND classoid = c.tableoid AND objoid = c.oid) AS hands
            WHERE c.oid = ANY (?::text::oid[]) ORDER BY c.oid LIMIT 1""";

    private RelationCheck() {}

    static void require(Session session, Reach reach) throws IOException {
        for (Reach.Function function : reach.functions()) {
            if (function.library().matches("(.*/)?dblink(\\.so)?")
                    || function.language().equals("plproxy")) {
                throw new UnfitQuery("it calls " + function.name() + "(), which reaches another server");
            }
        }
        List<String> relations = List.of(reach.relations());
        refuseAny(
                session.rows(FOREIGN, relations),
                table -> "the foreign table " + table.text("name") + " (server " + table.text("srvname")
                        + "), where a read-only transaction prevents no harm");
        Row catalogs = session.rows(CATALOGS).getFirst();
        if (catalogs.is("citus")) {
            refuseAny(
                    session.rows(DISTRIBUTED, relations),
                    table -> table.text("name") + ", whose rows Citus keeps on other servers");
        }
        if (catalogs.is("timescale")) {
            refuseAny(
                    session.rows(HYPERTABLES, relations),
                    table -> "the hypertable " + table.text("name") + needs("timescaledb"));
        }
        refuseAny(
                session.rows(OF_UNLOADED_EXTENSIONS, List.of(CopiedCluster.UNLOADED_LIBRARIES, reach.relations())),
                table -> table.text("name") + needs(table.text("library")));
    }

    private static void refuseAny(List<Row> tables, Function<Row, String> description) throws UnfitQuery {
        if (!tables.isEmpty()) {
            throw new UnfitQuery("it reaches " + description.apply(tables.getFirst()));
        }
    }

    private static String needs(String library) {
        return ", whose rows and plans may depend on the library " + library
                + ", which a copy's server does not preload; time it on a running server, with -d";
    }
}
