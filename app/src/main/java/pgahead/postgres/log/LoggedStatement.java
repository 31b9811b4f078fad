package pgahead.postgres.log;

import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * A statement as a log has it.
 *
 * @param database empty in a plain log, where nothing tells which part of the prefix it is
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
        Optional<String> database,
        Optional<String> role) {}
