package pgahead.stream;

import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/**
 * A cursor over blocks, in the order that their source named them. It belongs to the thread that opened it, which may
 * be a virtual one. Not meant to be implemented by callers.
 */
public interface ReadStream extends AutoCloseable {
    /**
     * Moves to the next block, waiting for it if need be. Waiting for a read cannot be interrupted.
     *
     * <p>A block that cannot be read throws in its turn. {@link #block} and {@link #tag} then identify it, and the
     * next call carries on with the block after it.
     *
     * @return false after the last block
     * @throws EOFException if the block lies past the end of the file
     */
    boolean next() throws IOException;

    /** The current block's number. */
    long block();

    /** The tag that the source gave the current block. */
    long tag();

    /**
     * The current block's bytes; fewer than a block only where the file ends. Unless the caller supplied the memory,
     * it is reused after the next call to {@link #next} or {@link #close}.
     */
    MemorySegment data();

    /** What this stream has done so far. The view stays up to date, and may be read after closing. */
    StreamStatistics statistics();

    /** Waits for reads in flight, since a disk read cannot be cancelled, and gives the buffers back. */
    @Override
    void close() throws IOException;
}
