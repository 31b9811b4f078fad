package pgahead.output;

import java.util.List;
import java.util.function.Function;

/** What is the same in every row need not be told. */
final class Variety {
    private Variety() {}

    static <T> boolean varies(List<T> rows, Function<T, ?> aspect) {
        return rows.stream().map(aspect).distinct().count() > 1;
    }
}
