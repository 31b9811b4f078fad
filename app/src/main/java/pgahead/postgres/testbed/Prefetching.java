package pgahead.postgres.testbed;

import java.io.IOException;
import pgahead.util.Io;

/** {@code index follow}, for as long as a run takes. */
public interface Prefetching extends AutoCloseable {
    /** Returns whether it can see the server's reads. */
    boolean start() throws IOException;

    <T> T during(Io.Supplier<T> run) throws IOException;

    @Override
    void close();
}
