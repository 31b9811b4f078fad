package pgahead.stream.engine;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import pgahead.stream.ReadMethod;

/**
 * Starts one stream's reads ahead of time. Methods stay thin: merging, ordering, retries and the end of the file are
 * dealt with once, above them.
 */
public interface IoMethod extends AutoCloseable {
    /** What starting a read ahead achieves. */
    enum Reach {
        /** Nothing, so every read is made on arrival. */
        NONE,
        /** The bytes travel to the page cache unobserved, and are copied on arrival. */
        PAGE_CACHE,
        /** The bytes travel to their buffers, and {@link #reap} reports it. */
        BUFFERS
    }

    ReadMethod kind();

    Reach reach();

    /** Of a method that has more than one way. */
    default Reach reachOf(Read read) {
        return reach();
    }

    /** Starts a read, or queues it for {@link #submit}. */
    void start(Read read) throws IOException;

    /** Starts whatever is queued. */
    default void submit() throws IOException {}

    /** Says that a read that was started towards the page cache is about to be made. */
    default void arrive(Read read) {}

    /** Takes a read whose attempt has ended, with its result set; null if there is none and {@code wait} is false. */
    default @Nullable Read reap(boolean wait) throws IOException {
        throw new IllegalStateException(kind() + " sees no completions");
    }

    /** Says that no further result is wanted, so that a read that has not begun may be reaped without being made. */
    default void abandon() {}

    /** The total time that reads waited for a thread. */
    default long queueWaitNanos() {
        return 0;
    }

    /** The total time that threads spent on reads, divided by the number of threads. */
    default long busyNanosPerThread() {
        return 0;
    }

    /** Called once nothing is in flight. */
    @Override
    default void close() {}
}
