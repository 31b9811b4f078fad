package pgahead.postgres.testbed;

import java.io.IOException;
import java.util.List;
import pgahead.postgres.client.Plan;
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
}
