package pgahead.replay.follow;

import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Row;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.live.LiveServer;
import pgahead.stream.engine.Clock;
import pgahead.util.BadInputException;
import pgahead.wal.Lsn;

/** Asks the server where replay is, from a thread of its own, so that a slow or lost connection holds up nothing. */
final class SqlWatcher {
    /** The positions are 0 where the server has none. The settings are those of recovery that this role can see. */
    record Answer(boolean inRecovery, long replayLsn, long receiveLsn, Map<String, String> settings, long nanos) {}

    /** By this, {@code tune} and administrators tell that a follower is running. */
    private static final String MARK = "/* pgahead wal follow */ ";

    private static final String POSITIONS = MARK
            + "SELECT pg_catalog.pg_is_in_recovery() AS recovering, pg_catalog.pg_last_wal_replay_lsn() AS replayed, pg_catalog.pg_last_wal_receive_lsn() AS received,"
            + " pg_catalog.pg_conf_load_time() AS reloaded";

    /** A value of the role's own says nothing of the startup process's. */
    private static final String SETTINGS = MARK + "SELECT name, setting FROM pg_catalog.pg_settings WHERE name IN ('"
            + String.join("', '", RecoverySettings.NAMES) + "')"
            + " AND source IN ('default', 'environment variable', 'configuration file', 'command line')";

    /** Each try at a server that is still starting leaves a line in its log. */
    private static final Duration FIRST_RETRY = Duration.ofMillis(500);

    private static final Duration LAST_RETRY = Duration.ofSeconds(8);
    private static final Duration IDLE_INTERVAL = Duration.ofSeconds(1);
    private static final Duration STALE_AFTER = Duration.ofSeconds(3);

    private final Clock clock;
    private final Connector connector;
    private final DataDirectory data;
    private final Consumer<String> notes;
    private volatile @Nullable Thread thread;
    private volatile @Nullable Answer latest;
    private volatile long intervalNanos = IDLE_INTERVAL.toNanos();
    private boolean hasWorked;

    SqlWatcher(Connector connector, DataDirectory data, Clock clock, Consumer<String> notes) {
        this.clock = clock;
        this.connector = connector;
        this.data = data;
        this.notes = notes;
    }

    /** Empty without a recent answer. */
    Optional<Answer> latest() {
        return Optional.ofNullable(latest).filter(answer -> clock.nanos() - answer.nanos() < STALE_AFTER.toNanos());
    }

    void askEvery(long nanos) {
        boolean sooner = nanos < intervalNanos;
        intervalNanos = Math.min(nanos, IDLE_INTERVAL.toNanos());
        if (sooner && latest != null) {
            LockSupport.unpark(thread);
        }
    }

    /** Until the thread is interrupted. A connection that has never worked and never will is the user's mistake. */
    void run() {
        thread = Thread.currentThread();
        Duration retry = FIRST_RETRY;
        String lastProblem = "";
        while (!Thread.currentThread().isInterrupted()) {
            try (Session session = LiveServer.connectTo(data, connector)) {
                session.awaitAnswersFor(STALE_AFTER);
                hasWorked = true;
                lastProblem = "";
                retry = FIRST_RETRY;
                poll(session);
            } catch (IOException | BadInputException failure) {
                if (failure instanceof BadInputException wrong && !hasWorked) {
                    throw wrong;
                }
                if (!String.valueOf(failure.getMessage()).equals(lastProblem)) {
                    lastProblem = String.valueOf(failure.getMessage());
                    notes.accept(lastProblem + "; trying again");
                }
            }
            latest = null;
            LockSupport.parkNanos(retry.toNanos());
            retry = Collections.min(List.of(retry.multipliedBy(2), LAST_RETRY));
        }
    }

    private void poll(Session session) throws IOException {
        String reloaded = "";
        Map<String, String> settings = Map.of();
        while (!Thread.currentThread().isInterrupted()) {
            if (intervalNanos >= IDLE_INTERVAL.toNanos() / 2 && data.isStopping()) {
                throw new IOException("the server is shutting down");
            }
            try {
                Row row = session.rows(POSITIONS).getFirst();
                if (!row.text("reloaded").equals(reloaded)) {
                    settings = session.rows(SETTINGS).stream()
                            .collect(Collectors.toMap(
                                    setting -> setting.text("name"), setting -> setting.text("setting")));
                    reloaded = row.text("reloaded");
                }
                latest = new Answer(
                        row.is("recovering"), lsn(row, "replayed"), lsn(row, "received"), settings, clock.nanos());
            } catch (SqlFailure failure) {
                if (!failure.isRecoveryConflict()) {
                    throw failure;
                }
            }
            LockSupport.parkNanos(intervalNanos);
        }
    }

    private static long lsn(Row row, String column) {
        return row.optional(column).map(Lsn::parse).orElse(0L);
    }
}
