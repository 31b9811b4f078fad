package pgahead.postgres.testbed;

import java.io.IOException;

/** One of the user's queries cannot be timed. The message says why, and the others go on. */
public final class UnfitQuery extends IOException {
    final boolean lacksRight;

    public UnfitQuery(String reason) {
        this(reason, false);
    }

    UnfitQuery(String reason, boolean lacksRight) {
        super(reason);
        this.lacksRight = lacksRight;
    }
}
