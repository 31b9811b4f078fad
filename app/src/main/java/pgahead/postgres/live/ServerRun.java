package pgahead.postgres.live;

import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;

/**
 * One run of a server, from a start or a crash to the next. After a backend has crashed, the postmaster stays, and only starts its other processes anew.
 *
 * @param checkpointerStarted empty if the role may not see it
 */
public record ServerRun(Instant started, Optional<Instant> checkpointerStarted) {
    public static ServerRun of(Session session) throws IOException {
        Row row = session.rows("""
                SELECT (pg_catalog.date_part('epoch', pg_catalog.pg_postmaster_start_time()) * 1000)::int8 AS started,
                       (SELECT (pg_catalog.date_part('epoch', pg_catalog.min(backend_start)) * 1000)::int8
                        FROM pg_catalog.pg_stat_get_activity(NULL) WHERE backend_type = 'checkpointer') AS checkpointer""").getFirst();
        return new ServerRun(
                Instant.ofEpochMilli(row.whole("started")),
                row.optional("checkpointer").map(Long::valueOf).map(Instant::ofEpochMilli));
    }

    /** Since when its shared buffers have been filling. */
    public Instant began() {
        return checkpointerStarted.orElse(started);
    }
}
