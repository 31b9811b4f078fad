package pgahead.postgres.testbed;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.workload.Call;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QueryUse;
import pgahead.postgres.workload.ScriptServer;
import pgahead.postgres.workload.StatementText;

/** Runs what a pgbench script needs from the server, under the same guards as its timed queries. It connects only if it is asked. */
public final class ScriptQueries implements ScriptServer, AutoCloseable {
    private final Connector connector;
    private final GuardedSession.Limits limits;
    private final Map<String, String> refusalsByShape = new HashMap<>();
    private @Nullable GuardedSession session;
    private long scale;

    public ScriptQueries(Connector connector, GuardedSession.Limits limits) {
        this.connector = connector;
        this.limits = limits;
    }

    @Override
    public long scale() {
        if (scale == 0) {
            boolean hasTable = lastRow("SELECT pg_catalog.to_regclass('pgbench_branches') AS name")
                    .containsKey("name");
            scale = hasTable
                    ? Math.max(
                            1,
                            Long.parseLong(lastRow("SELECT pg_catalog.count(*) FROM pgbench_branches")
                                    .getOrDefault("count", "1")))
                    : 1;
        }
        return scale;
    }

    @Override
    public Map<String, String> lastRow(String sql) {
        String shape = new StatementText(sql).shape();
        if (refusalsByShape.containsKey(shape)) {
            throw new IllegalArgumentException(refusalsByShape.get(shape));
        }
        Query query = Query.ofUser(
                "", "", new QueryUse(List.of(Call.of(sql)), false, 1, Optional.empty(), QueryUse.Source.FILE));
        try {
            session().vet(query);
            return session()
                    .lastRow(query)
                    .orElseThrow(() -> new IllegalArgumentException("its query found no row"))
                    .byColumn();
        } catch (UnfitQuery unfit) {
            refusalsByShape.put(shape, String.valueOf(unfit.getMessage()));
            throw new IllegalArgumentException(unfit.getMessage(), unfit);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    @Override
    public void close() {
        Optional.ofNullable(session).ifPresent(GuardedSession::close);
    }

    private GuardedSession session() throws IOException {
        if (session == null) {
            try (Session first = connector.open()) {
                session = new GuardedSession(connector::open, new LiveServer(first), limits);
            }
        }
        return session;
    }
}
