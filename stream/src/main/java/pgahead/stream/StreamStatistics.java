package pgahead.stream;

import java.time.Duration;

/** Counters of one stream. Depth counts reads in flight; distance counts blocks ahead. Not meant to be implemented. */
public interface StreamStatistics {
    /** The method in use, never {@link ReadMethod#AUTO}. */
    ReadMethod method();

    /** Blocks delivered, held ones included. */
    long blocks();

    /** Reads started. A read that merges several blocks counts once. */
    long requests();

    /** Bytes that those reads asked for. */
    long bytes();

    /** Bytes asked for in vain: gaps read through, and what was read ahead when the stream was closed. */
    long wastedBytes();

    /** Reads that the consumer had to wait for. */
    long stalls();

    /** The time that it waited for them. */
    Duration stallTime();

    /** The mean depth as each read started; a read that is made on demand counts as none. */
    double meanDepth();

    /** The greatest depth. */
    int maxDepth();

    /** The mean distance as each block was delivered. */
    double meanDistance();

    /** The greatest distance. */
    int maxDistance();

    /** How long a read waited for a worker thread, on average; zero for other methods. */
    Duration meanQueueWait();

    /** The share of the worker threads' time, 0 to 1, that went to this stream; zero for other methods. */
    double workerBusyShare();

    /** Whether the rate limit ever held this stream back. */
    boolean throttled();
}
