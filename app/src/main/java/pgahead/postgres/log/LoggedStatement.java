package pgahead.postgres.log;

import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * A statement as a log has it.
 *
 * @param isRun false for parsing, binding and further fetches, which add to a statement's time but not to its count
 * @param prepared whether it has a name, so that its plan may be kept
 * @param parameters each empty for NULL
 */
public record LoggedStatement(
        String sql,
        List<Optional<String>> parameters,
        OptionalDouble ms,
        boolean isRun,
        boolean prepared,
        Sender sender,
        End end) {
    /** Each is empty where the log does not tell. */
    public record Sender(Optional<String> database, Optional<String> role) {
        static final Sender UNKNOWN = new Sender(Optional.empty(), Optional.empty());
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
