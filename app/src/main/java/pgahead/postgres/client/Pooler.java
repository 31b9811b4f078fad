package pgahead.postgres.client;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.time.Duration;

/** Finds out, without setting anything, whether a connection pooler hands a session's backend to other clients. */
public final class Pooler {
    private static final int ROUNDS = 10;
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private Pooler() {}

    /**
     * No pooler tells its mode to an ordinary client. So a second client takes a backend while the session is idle: where
     * backends are shared, it gets the session's own, or the session finds itself on another.
     */
    public static boolean sharesBackends(Session session, Connector connector) throws IOException {
        if (!session.isPooled()) {
            return false;
        }
        long pid = session.backendPid();
        try (Session other = connector.open()) {
            other.awaitAnswersWithin(PATIENCE);
            for (int round = 0; round < ROUNDS; round++) {
                other.execute("BEGIN");
                boolean shared = other.backendPid() == pid || session.backendPid() != pid;
                other.execute("ROLLBACK");
                if (shared) {
                    return true;
                }
            }
            return false;
        } catch (SqlFailure failure) {
            // Waiting in vain means that the session holds the pool's last backend. In statement mode, BEGIN is
            // refused.
            return !(failure.getCause() instanceof SQLException cause
                            && cause.getCause() instanceof SocketTimeoutException)
                    || session.backendPid() != pid;
        }
    }
}
