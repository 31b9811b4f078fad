package pgahead.postgres.testbed;

import java.io.IOException;

/** One of the user's queries cannot be timed, for a reason that is given as a clause. The others can go on. */
public final class UnfitQuery extends IOException {
    UnfitQuery(String reason) {
        super(reason);
    }
}
