package pgahead.postgres.testbed;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Query;

/** The user's running server, or a copy of it. */
public interface UsersServer extends Testbed {
    /** Whether some turns begin with a run whose time can be compared as a cold one. */
    boolean hasColdRuns();

    /** Whether it calls functions whose own queries no plan shows. It must have been planned. */
    boolean hidesQueries(Query query);

    /** Whether first reads used values that pgahead made up. */
    boolean madeUpValuesFor(Query query);

    /** Of the query's tables with these names, as the planner knows them. */
    long bytesOf(Query query, List<String> tables) throws IOException;

    QueryContext contextOf(Query query, Plan plan) throws IOException;

    /** It must have been planned. */
    default Optional<SentTypes> sentTypesOf(Query query) {
        return Optional.empty();
    }

    /** Whether it heeds {@link Settings#pin}. */
    default boolean canPin() {
        return false;
    }

    /** Whether it heeds {@link Settings#followed}. The first call may take seconds. */
    default boolean canFollow() throws IOException {
        return false;
    }

    /** How the server could keep this pin; empty if only the application can set it. */
    default Optional<StoredPin> storedFormOf(Query query, Settings serverWide, Map<String, String> pin)
            throws IOException {
        return Optional.empty();
    }
}
