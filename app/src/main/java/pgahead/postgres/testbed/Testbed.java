package pgahead.postgres.testbed;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Query;

/** A server on which queries can be planned and timed under any settings. */
public interface Testbed {
    /** Whether a query gave the same rows under all settings. */
    enum Rows {
        SAME,
        DIFFERENT,
        /** Not even the same settings give the same rows twice. */
        UNSTABLE,
        UNCHECKED;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** With {@code ties}, the rows differ only in which of those that sort alike come before a LIMIT. */
    record RowCheck(Rows rows, boolean ties) {
        public static RowCheck of(Rows rows) {
            return new RowCheck(rows, false);
        }
    }

    /** Whether it serves an application. If so, only what a session can set is tried, and its cache is not ours to empty. */
    default boolean isInUse() {
        return false;
    }

    /** Equal for two sets of settings that cannot differ for this query, which is then timed once for both. */
    default Object essence(Query query, Settings settings) throws IOException {
        return settings;
    }

    /** The turns that follow, until the next call, are compared with each other. */
    default void beginRound(Query query) {}

    /** Why the server does not start with these settings, if it does not. */
    Optional<String> refusal(Settings settings) throws IOException;

    Plan plan(Query query, Settings settings) throws IOException;

    /** The limit is for each run; {@code coldLimit} may be a shorter one for the first. */
    Timing time(Query query, Settings settings, Duration coldLimit, Duration limit) throws IOException;

    RowCheck compareRows(Query query, List<Settings> candidates, Duration limit) throws IOException;
}
