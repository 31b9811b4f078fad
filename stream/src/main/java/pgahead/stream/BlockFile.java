package pgahead.stream;

import java.io.IOException;

/** An open file, or run of files, that any number of its reader's streams may read. Not meant to be implemented. */
public interface BlockFile extends AutoCloseable {
    /** The present length in blocks, counting a last block that is cut short. */
    long blockCount() throws IOException;

    /** Refuses new streams. The descriptors are closed as soon as no stream uses them. */
    @Override
    void close();
}
