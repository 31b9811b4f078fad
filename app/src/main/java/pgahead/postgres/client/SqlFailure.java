package pgahead.postgres.client;

import java.io.IOException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.util.Objects;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** What the server or the driver refused, in one line. */
public final class SqlFailure extends IOException {
    private final String state;

    SqlFailure(SQLException cause) {
        super(describe(cause), cause);
        state = Objects.requireNonNullElse(cause.getSQLState(), "");
    }

    public boolean isTimeout() {
        return state.equals("57014");
    }

    public boolean isWriteRefused() {
        return state.equals("25006");
    }

    /** A standby that is far behind cancels, however brief, any query whose snapshot stands in replay's way. */
    public boolean isRecoveryConflict() {
        return state.equals("40001");
    }

    /** If not, the statement failed and the session can go on. */
    public boolean isConnectionLost() {
        return endsSession(state);
    }

    /** For callers that can do without a statement, but not without the session. */
    public void throwIfConnectionLost() throws SqlFailure {
        if (isConnectionLost()) {
            throw this;
        }
    }

    private static boolean endsSession(String state) {
        return state.startsWith("08") || state.startsWith("57P");
    }

    static String reason(SQLException failure) {
        ServerErrorMessage fromServer = failure instanceof PSQLException known ? known.getServerErrorMessage() : null;
        if (fromServer != null) {
            return String.valueOf(fromServer.getMessage());
        }
        // The driver wraps the network's own words in general ones.
        Throwable root = failure;
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            root = cause.getMessage() == null ? root : cause;
        }
        return root instanceof UnknownHostException
                ? "no such host"
                : String.valueOf(root.getMessage()).lines().findFirst().orElse("");
    }

    private static String describe(SQLException failure) {
        return (endsSession(Objects.requireNonNullElse(failure.getSQLState(), ""))
                        ? "the connection to the server was lost: "
                        : "")
                + reason(failure);
    }
}
