package pgahead.index.backends;

import java.io.IOException;
import java.util.List;

/** Finds the backends that wait for one page after another. */
public interface Backends {
    Sight sight();

    boolean isStandby();

    /** Whether {@link #survey} might find any. This is cheap, and is to be asked again after {@link #pauseNanos}. */
    boolean isWorthSurveying() throws IOException;

    /**
     * Backends that have been returned before may be again. The caller closes each.
     *
     * @param isEager whether to take any that has read a page, without waiting for its counters to show a scan
     */
    List<Backend> survey(boolean isEager) throws IOException;

    long pauseNanos(boolean isEager);

    /** How many reads all backends have waited for since the start, as of a few seconds ago. */
    long readsAwaited();

    /** A scan has been helped, so that others are likely, and worth looking for more often. */
    void expectScans();

    /** Lets go of the server: after a failure to see a backend, which may mean that it has gone, and at the end. */
    void startOver();
}
