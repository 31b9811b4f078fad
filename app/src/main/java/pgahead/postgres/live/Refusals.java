package pgahead.postgres.live;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;

/** Asks for figures that a server may refuse, as forks and managed services do, so that a refusal costs only that figure. */
public final class Refusals {
    /** Each attempt is an error in the server's log. */
    private static final int MOST_ATTEMPTS = 3;

    private final Session session;
    private final Map<String, Integer> failuresBySource = new TreeMap<>();

    public Refusals(Session session) {
        this.session = session;
    }

    /** Empty if the server refuses. The source is the view or function that the figure comes from. */
    public Optional<List<Row>> rows(String source, String sql) throws IOException {
        if (failuresBySource.getOrDefault(source, 0) >= MOST_ATTEMPTS) {
            return Optional.empty();
        }
        try {
            List<Row> rows = session.rows(sql);
            failuresBySource.remove(source);
            return Optional.of(rows);
        } catch (SqlFailure failure) {
            failure.throwIfConnectionLost();
            if (!failure.isConflict() && !failure.isTimeout()) {
                failuresBySource.merge(source, 1, Integer::sum);
            }
            return Optional.empty();
        }
    }

    /** None if the server refuses. */
    public List<Row> anyRows(String source, String sql) throws IOException {
        return rows(source, sql).orElse(List.of());
    }

    /** The sources that were refused when they were last asked. */
    public List<String> sources() {
        return List.copyOf(failuresBySource.keySet());
    }
}
