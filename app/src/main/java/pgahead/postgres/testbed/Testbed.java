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

    /** Why the server does not start with these settings, if it does not. */
    Optional<String> refusal(Settings settings) throws IOException;

    Plan plan(Query query, Settings settings) throws IOException;

    /** The limit is for each run; {@code coldLimit} may be a shorter one for the first. */
    Timing time(Query query, Settings settings, Duration coldLimit, Duration limit) throws IOException;

    Rows compareRows(Query query, List<Settings> candidates, Duration limit) throws IOException;
}
