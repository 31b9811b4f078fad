package pgahead.experiment.ipc;

import java.io.IOException;

/** Something that answers each call as soon as it can. */
interface Echo extends AutoCloseable {
    /** Whether both sides poll from now on, instead of sleeping until they are woken. */
    void setSpinning(boolean spinning) throws IOException;

    void roundTrip() throws IOException;

    @Override
    void close();
}
