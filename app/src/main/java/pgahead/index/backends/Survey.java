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

    /** Whether the last look found a backend that has just begun to read. */
    boolean hasSuspects();

    @Override
    void close();
}
