package pgahead.postgres.client;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** What the server or the driver refused, in one line. */
public final class SqlFailure extends IOException {
    private final String state;
    private final String said;
    private final boolean connectionLost;

    SqlFailure(SQLException cause, boolean connectionLost) {
        super((connectionLost ? "the connection to the server was lost: " : "") + reason(cause), cause);
        state = Objects.requireNonNullElse(cause.getSQLState(), "");
        said = reason(cause);
        this.connectionLost = connectionLost;
    }

    public boolean isTimeout() {
        return state.equals("57014");
    }

    public boolean isPermissionDenied() {
        return state.equals("42501");
    }

    public boolean isWriteRefused() {
        return state.equals("25006");
    }

    /** Whether the network failed, so that the message is neither the server's nor about the statement. */
    public boolean isOfNetwork() {
        return connectionLost && !(getCause() instanceof PSQLException known && known.getServerErrorMessage() != null);
    }

    /** The type of a parameter, or the operator or function for it, could not be told from the statement alone. */
    public boolean isUnknownType() {
        return List.of("42P18", "42725", "42P08", "42883", "42804").contains(state);
    }

    /** What the server or the driver said, which may quote a value. */
    public String said() {
        return said;
    }

    public String state() {
        return state;
    }

    public boolean isTempFileLimit() {
        return state.equals("53400");
    }

    /** A standby that is far behind cancels, however brief, any query whose snapshot stands in replay's way. */
    public boolean isRecoveryConflict() {
        return state.equals("40001");
    }

    /** Whether another session stood in the way, so that the same statement may work later. */
    public boolean isConflict() {
        return isRecoveryConflict() || state.equals("55P03") || state.equals("40P01");
    }

    /** If not, the statement failed and the session can go on. */
    public boolean isConnectionLost() {
        return connectionLost;
    }

    /** For callers that can do without a statement, but not without the session. */
    public void throwIfConnectionLost() throws SqlFailure {
        if (connectionLost) {
            throw this;
        }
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
        // On a Unix socket, the words for a timeout are those of EAGAIN.
        if (root instanceof SocketTimeoutException) {
            return "timed out waiting for an answer";
        }
        return String.valueOf(root.getMessage()).lines().findFirst().orElse("");
    }
}
