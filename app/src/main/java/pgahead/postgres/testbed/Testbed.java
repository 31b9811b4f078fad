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

    /** Whether every turn starts cold, so that cold times can be compared. */
    boolean controlsCache();

    /** Whether some turns begin with a run whose time can be compared as a cold one. */
    default boolean comparesCold() {
        return controlsCache();
    }

    /** Equal for two sets of settings that cannot differ for this query, which is then timed once for both. */
    default Object essence(Query query, Settings settings) throws IOException {
        return settings;
    }

    /** The search is over, and what was kept back for the runs that decide may be used. */
    default void beginFreshRuns() {}

    /** Whether first reads used values that pgahead made up. */
    default boolean madeUpValuesFor(Query query) {
        return false;
    }

    /** Why the server does not start with these settings, if it does not. */
    Optional<String> refusal(Settings settings) throws IOException;

    Plan plan(Query query, Settings settings) throws IOException;

    /** The limit is for each run; {@code coldLimit} may be a shorter one for the first. */
    Timing time(Query query, Settings settings, Duration coldLimit, Duration limit) throws IOException;

    Rows compareRows(Query query, List<Settings> candidates, Duration limit) throws IOException;
}
