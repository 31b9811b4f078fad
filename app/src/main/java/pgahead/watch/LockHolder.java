package pgahead.watch;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import pgahead.postgres.client.Row;
import pgahead.postgres.live.AnyEncoding;
import pgahead.postgres.live.Database;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.Refusals;
import pgahead.postgres.workload.StatementText;
import pgahead.util.Units;

/**
 * The session at the head of a lock queue, which itself waits for no lock.
 *
 * @param query without its values; the last one, if it is idle
 * @param idle whether it ran nothing, with its transaction or an advisory lock left open
 */
public record LockHolder(
        @JsonProperty("query") String query,
        @JsonProperty("idle") boolean idle) {
    private static final int MAX_CHARACTERS = 1024;

    /** A prepared transaction has the process id 0, and so no row. */
    private static final String HEAD = """
            WITH RECURSIVE chain (pid, depth) AS (
                SELECT %d, 0 UNION ALL SELECT (pg_catalog.pg_blocking_pids(pid))[1], depth + 1 FROM chain WHERE pid > 0 AND depth < 8)
            SELECT %s AS text, state LIKE 'idle%%' AS idle, datid::int8 AS database
            FROM (SELECT pid FROM chain WHERE depth > 0 AND pid IS NOT NULL ORDER BY depth DESC LIMIT 1) head
            JOIN pg_catalog.pg_stat_get_activity(NULL) USING (pid) WHERE state IS NOT NULL AND wait_event_type IS DISTINCT FROM 'Lock'""";

    /** Asking holds the server's lock table for a moment, so it is for every few seconds. */
    static Optional<LockHolder> before(Look.Backend waiter, Refusals refusals, Surroundings server) throws IOException {
        return refusals
                .anyRows("pg_blocking_pids", Units.format(HEAD, waiter.pid(), AnyEncoding.column("query")))
                .stream()
                .findFirst()
                .map(row -> new LockHolder(textOf(row, server), row.is("idle")));
    }

    private static String textOf(Row row, Surroundings server) {
        Charset charset = row.optional("database")
                .map(oid -> server.databases().get(Long.valueOf(oid)))
                .map(Database::charset)
                .orElse(StandardCharsets.UTF_8);
        String text = new StatementText(row.optional("text")
                        .map(bytes -> AnyEncoding.text(bytes, charset))
                        .orElse(""))
                .withoutValues();
        return text.substring(0, Math.min(text.length(), MAX_CHARACTERS));
    }
}
