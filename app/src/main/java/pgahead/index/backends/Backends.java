package pgahead.index.backends;

import java.io.IOException;
import java.util.List;
import pgahead.index.btree.BtreePage;

/** Finds the backends that may be scanning an index. */
public interface Backends {
    Sight sight();

    /** How the server that is running now goes through an index. */
    BtreePage.Habits habits();

    /** Whether {@link #survey} might find any. This is cheap, and is to be asked again after {@link #pauseNanos}. */
    boolean isWorthSurveying();

    /** Backends that have been returned before may be again. The caller closes each. */
    List<Backend> survey() throws IOException;

    long pauseNanos();

    /** A scan has been helped, so that others are likely, and worth looking for more often. */
    void expectScans();

    /** After a failure to see a backend, which may mean that the server has gone. */
    void startOver();
}
