package pgahead.postgres.workload;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import pgahead.postgres.log.LoggedStatement.End;

/**
 * Tells from a log's statements whether it has lost lines, of which the lines that are left show nothing. The server logs only
 * what it has parsed, so a query that stops in mid-clause has lost its end. Its neighbours may then have lost theirs and still
 * parse, as a SELECT does without its WHERE.
 */
final class LostLines {
    private static final int MAX_UNFINISHED = 1000;
    private static final int MAX_SHAPE_CHARACTERS = 4096;

    private final Map<String, Integer> timesUnfinished = new HashMap<>();
    /** The shapes that are also the first lines of a longer statement. */
    private final Set<String> firstLines = new HashSet<>();

    private final boolean serverLogsValues;
    private int repeatedAndNeverWhole;
    private boolean sawFurtherLines;
    private boolean sawValues;
    private long lackingValues;
    private long lackingPlaceholders;

    LostLines(boolean serverLogsValues) {
        this.serverLogsValues = serverLogsValues;
    }

    void sawCall(Call call, int placeholders) {
        sawFurtherLines |= call.sql().indexOf('\n') >= 0;
        sawValues |= !call.parameters().isEmpty();
        lackingValues += call.parameters().size() < placeholders ? 1 : 0;
        lackingPlaceholders += call.parameters().size() > placeholders ? 1 : 0;
    }

    void sawUnfinished(String shape) {
        if (timesUnfinished.containsKey(shape)
                || (timesUnfinished.size() < MAX_UNFINISHED && shape.length() <= MAX_SHAPE_CHARACTERS)) {
            repeatedAndNeverWhole += timesUnfinished.merge(shape, 1, Integer::sum) == 2 ? 1 : 0;
        }
    }

    /** For one call of each query, after all that are unfinished. */
    void sawWhole(String sql, Set<String> wholeShapes) {
        if (sql.indexOf('\n') < 0) {
            return;
        }
        for (String shape : new StatementText(sql).shapesOfFirstLines()) {
            int times = timesUnfinished.getOrDefault(shape, 0);
            if ((times > 0 || wholeShapes.contains(shape)) && firstLines.add(shape) && times > 1) {
                repeatedAndNeverWhole--;
            }
        }
    }

    /**
     * An accident cuts anywhere, and spares other runs of the query. A filter cuts each of them at the same place, or takes out
     * every further line, and with those the placeholders or the values.
     */
    boolean isFiltered() {
        return repeatedAndNeverWhole > 0
                || (!sawFurtherLines
                        && (lackingPlaceholders > 1 || (lackingValues > 1 && !sawValues && serverLogsValues)));
    }

    boolean doubts(String shape, End end) {
        return switch (end) {
            case MARKED -> false;
            case IMPLIED -> isFiltered() || (!timesUnfinished.isEmpty() && firstLines.contains(shape));
            case UNKNOWN -> isFiltered() || firstLines.contains(shape);
        };
    }
}
