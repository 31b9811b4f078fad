package pgahead.postgres.workload;

import java.io.IOException;
import java.util.function.DoubleConsumer;
import pgahead.postgres.client.Session;

/** Generated data, and the queries that go with it. */
public interface Suite {
    /** The room that its tables and indexes need, while they are built too. */
    long neededBytes();

    /** Tells {@code progress} the share that is done. */
    void load(Session session, DoubleConsumer progress) throws IOException;

    QuerySet queries();
}
