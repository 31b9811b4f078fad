package pgahead.postgres.live;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;

/** A row of {@code pg_database}. */
public record Database(String name, Charset charset, long defaultTablespace, boolean connected) {
    /** By OID. A name is in the encoding of whichever database it was created from, which is not recorded. */
    public static Map<Long, Database> readAll(Session session) throws IOException {
        Map<Long, Database> databases = new HashMap<>();
        for (Row row : session.rows("SELECT oid, " + AnyEncoding.column("datname")
                + " AS name, pg_catalog.pg_encoding_to_char(encoding) AS encoding, dattablespace,"
                + " datname = pg_catalog.current_database() AS connected FROM pg_catalog.pg_database")) {
            databases.put(
                    row.whole("oid"),
                    new Database(
                            AnyEncoding.text(row.text("name"), StandardCharsets.UTF_8),
                            AnyEncoding.charset(row.text("encoding")),
                            row.whole("dattablespace"),
                            row.is("connected")));
        }
        return databases;
    }
}
