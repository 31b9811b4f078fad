package pgahead.output;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Queries and plans, short enough for a list. */
final class QueryText {
    private static final int LENGTH = 200;

    private QueryText() {}

    static String brief(String sql) {
        return brief(sql, LENGTH);
    }

    static String brief(String sql, int length) {
        String line = sql.strip().replaceAll("\\s+", " ").replaceFirst(" ?;$", "");
        return line.length() > length ? line.substring(0, length) + "..." : line;
    }

    /** Of a plan's steps, or of a change from some to others. A table of many partitions would fill a page. */
    static String withoutRepeats(String steps) {
        return Stream.of(steps.split(" -> ", -1))
                .map(side -> brief(Stream.of(side.split(", ", -1)).distinct().collect(Collectors.joining(", "))))
                .collect(Collectors.joining(" -> "));
    }
}
