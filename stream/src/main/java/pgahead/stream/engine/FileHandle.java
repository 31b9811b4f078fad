package pgahead.stream.engine;

import java.io.IOException;
import pgahead.linux.IoVector;

/** One open file. Any thread may call it. */
@SuppressWarnings("exports") // This package and pgahead.linux go to the same modules.
public interface FileHandle extends AutoCloseable {
    /**
     * Makes one blocking attempt at what {@code read} still lacks.
     *
     * @param scratch the calling thread's own
     * @return the bytes read, 0 at the end of the file, or a negated error number
     */
    long read(Read read, IoVector scratch);

    /** As {@link #read}, but takes only what is in the page cache. Where that cannot be told, it takes nothing. */
    default long readIfCached(Read read, IoVector scratch) {
        return 0;
    }

    /** Asks for a range to be brought into the page cache, without waiting for it. */
    void advise(long offsetBytes, long bytes);

    long sizeBytes() throws IOException;

    /** The name to use in messages. */
    String name();

    @Override
    void close();
}
