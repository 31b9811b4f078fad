package pgahead.index.backends;

import java.io.IOException;
import java.util.List;

/** One way of finding the backends that wait for one read after another. It takes two looks, some reads apart. */
interface Survey extends AutoCloseable {
    /** Fewer do not tell a scan from a look-up. */
    int LEAST_READS = 4;

    /** An earlier look says too little of what a backend does now. */
    long MEMORY_NANOS = 300_000_000;

    /** With {@code suspectsOnly}, it may skip the backends that were not reading at the last look. */
    List<Backend> look(boolean suspectsOnly) throws IOException;

    /** Takes every backend that has read since the last time, and may stop once it has accounted for the bytes that the host has read meanwhile. */
    default List<Backend> sweep(long hostBytes) throws IOException {
        return look(false);
    }

    /** Whether the last sweep had to ask every process, because other programs have read too. */
    default boolean sweptInVain() {
        return true;
    }

    /** Whether a thousand sweeps a second cost the server nothing. */
    default boolean isCheap() {
        return false;
    }

    /** The reads that backends have waited for since the last call; 0 if that cannot be told. */
    default long takeReadsAwaited() {
        return 0;
    }

    /** A scan is being helped. */
    default void expectScans() {}

    /** Whether the last look found a backend that has just begun to read. */
    boolean hasSuspects();

    @Override
    void close();
}
