package pgahead.apply;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.Catalog;

/** Reads and writes the places of one database that keep pins. */
record PinStore(Session session) {
    /** The stash that pgahead makes where a database has none. It goes with its last advice. */
    static final String OWN_STASH = "pgahead";

    String database() throws IOException {
        return session.value("SELECT pg_catalog.current_database()");
    }

    Optional<String> read(String name, Change.Place place) throws IOException {
        return switch (place.kind()) {
            case EXTENSION -> Catalog.schemaOf(name, session).map(_ -> "installed");
            case DATABASE, ROLE -> assigned(name, """
                    SELECT pg_catalog.unnest(setconfig) FROM pg_catalog.pg_db_role_setting JOIN pg_catalog.pg_database d ON d.oid = setdatabase
                    WHERE datname = pg_catalog.current_database() AND CASE setrole WHEN 0 THEN '' ELSE pg_catalog.pg_get_userbyid(setrole) END = ?""", place.target());
            case FUNCTION ->
                assigned(
                        name,
                        "SELECT pg_catalog.unnest(proconfig) FROM pg_catalog.pg_proc WHERE oid = pg_catalog.to_regprocedure(?)",
                        place.target());
            case STASH ->
                hasStash(place.target())
                        ? values(
                                        "SELECT advice_string FROM " + stashFunction("pg_get_advice_stash_contents")
                                                + "(?) WHERE query_id = " + name,
                                        place.target())
                                .findFirst()
                        : Optional.empty();
            case HINTS ->
                values("SELECT hints FROM hint_plan.hints WHERE query_id = " + name + " AND application_name = ?", "")
                        .findFirst();
        };
    }

    /** An empty value removes it. */
    void write(String name, Change.Place place, Optional<String> value) throws IOException {
        String assignment =
                value.isPresent() ? " SET " + name + " = " + session.literal(value.get()) : " RESET " + name;
        String database = "DATABASE " + session.identifier(place.database());
        switch (place.kind()) {
            case EXTENSION -> session.execute((value.isPresent() ? "CREATE" : "DROP") + " EXTENSION " + name);
            case DATABASE -> session.execute("ALTER " + database + assignment);
            case ROLE ->
                session.execute("ALTER ROLE " + session.identifier(place.target()) + " IN " + database + assignment);
            case FUNCTION ->
                session.execute("ALTER FUNCTION "
                        + values("SELECT ?::text::pg_catalog.regprocedure", place.target())
                                .findFirst()
                                .orElseThrow() + assignment);
            case STASH -> stash(name, place.target(), value);
            case HINTS ->
                session.execute("DELETE FROM hint_plan.hints WHERE query_id = " + name + " AND application_name = ''"
                        + (value.isEmpty()
                                ? ""
                                : "; INSERT INTO hint_plan.hints (query_id, application_name, hints) VALUES (" + name
                                        + ", '', " + session.literal(value.get()) + ")"));
        }
    }

    private void stash(String queryId, String stash, Optional<String> advice) throws IOException {
        if (!hasStash(stash)) {
            session.rows("SELECT " + stashFunction("pg_create_advice_stash") + "(?)", List.of(stash));
        }
        session.rows(
                "SELECT " + stashFunction("pg_set_stashed_advice") + "(?, (" + queryId + ")::int8, NULLIF(?, ''))",
                List.of(stash, advice.orElse("")));
        if (stash.equals(OWN_STASH)
                && values("SELECT query_id FROM " + stashFunction("pg_get_advice_stash_contents") + "(?)", stash)
                        .findAny()
                        .isEmpty()) {
            session.rows("SELECT " + stashFunction("pg_drop_advice_stash") + "(?)", List.of(stash));
        }
    }

    private boolean hasStash(String stash) throws IOException {
        return Catalog.schemaOf(Change.STASH_EXTENSION, session).isPresent()
                && values(
                                "SELECT stash_name FROM " + stashFunction("pg_get_advice_stashes")
                                        + "() WHERE stash_name = ?",
                                stash)
                        .findAny()
                        .isPresent();
    }

    private String stashFunction(String name) throws IOException {
        return Catalog.schemaOf(Change.STASH_EXTENSION, session)
                        .orElseThrow(() -> new IOException("this database lacks " + Change.STASH_EXTENSION))
                + "." + name;
    }

    private Optional<String> assigned(String name, String sql, String parameter) throws IOException {
        return values(sql, parameter)
                .filter(assignment -> assignment.startsWith(name + "="))
                .map(assignment -> assignment.substring(name.length() + 1))
                .findFirst();
    }

    private Stream<String> values(String sql, String parameter) throws IOException {
        return session.rows(sql, List.of(parameter)).stream()
                .map(row -> row.shown().getFirst());
    }
}
