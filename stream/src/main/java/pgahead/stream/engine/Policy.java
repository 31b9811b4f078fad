package pgahead.stream.engine;

import java.io.IOException;

/** Decides what one stream reads ahead, and when. It acts only through the {@link Window}, and owns no buffer. */
public interface Policy {
    /** The most reads that it ever has in flight. */
    int maxDepth();

    /** True while it looks no further than the next run, so that held blocks may bypass it and the window. */
    default boolean isIdle() {
        return false;
    }

    /** While idle: whether the next block may bypass it too, and be read with a plain blocking call. */
    default boolean expectsCached() {
        return false;
    }

    /** Whether the stream may put all that was looked ahead at back into the source, to free its buffers. */
    default boolean canStartOver() {
        return false;
    }

    /** That has been done, and the window is empty. */
    default void startedOver() {}

    /** The consumer has come back for another block. */
    default void blockWanted(Window window) {}

    /** The consumer wants a block and none is started. Must start at least one, unless the source has ended. */
    void begin(Window window) throws IOException;

    /** A block has left the window for the consumer. */
    void blockDelivered(Window window) throws IOException;

    /** Some reads have ended while the consumer waits for another. */
    default void depthFreed(Window window) throws IOException {}

    /** A read has ended, and its latency is known. */
    default void readEnded(Read read) {}

    /** The consumer has reached a read, which is now over; {@code stalled} if it was not yet there on arrival. */
    default void readReached(Read read, boolean stalled) {}
}
