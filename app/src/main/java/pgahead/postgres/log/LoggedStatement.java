package pgahead.postgres.log;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * A statement as a log has it.
 *
 * @param parameters each empty for NULL
 * @param isRun false for parsing and further fetches, which add to a statement's time but not to its count
 * @param prepared whether it has a name, so that its plan may be kept
 * @param timedApart whether its duration had a line of its own, as under {@code log_statement}
 */
@RecordBuilder
public record LoggedStatement(
        String sql,
        List<Optional<String>> parameters,
        OptionalDouble ms,
        boolean isRun,
        boolean prepared,
        boolean timedApart,
        Sender sender,
        End end) {
    /** Each is empty where the log does not tell. The session is a process id or a session id. */
    public record Sender(Optional<String> database, Optional<String> role, Optional<String> session) {
        static final Sender UNKNOWN = new Sender(Optional.empty(), Optional.empty());

        Sender(Optional<String> database, Optional<String> role) {
            this(database, role, Optional.empty());
        }

        Sender in(Optional<String> knownSession) {
            return new Sender(database, role, knownSession.or(() -> session));
        }
    }

    /** What shows that no line is missing from its end, the surest first. */
    public enum End {
        /** The format's own closing quote. */
        MARKED,
        /** Another entry, which is proof unless the log has lost lines. */
        IMPLIED,
        /** Nothing: the file ends there, or syslog may have dropped the last part. */
        UNKNOWN
    }
}
