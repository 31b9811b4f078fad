package pgahead.util;

import pgahead.stream.engine.RateLimiter;

/** The user's caps on the load, each {@link #NONE} if not given. */
public record LoadLimit(long maxIops, long maxBytesPerSecond) {
    public static final long NONE = RateLimiter.UNLIMITED;
    public static final LoadLimit UNLIMITED = new LoadLimit(NONE, NONE);

    /** Long transfers reach a device in pieces, and count against its IOPS as one request for each this many bytes. */
    public static final long BYTES_PER_REQUEST = 128 * Units.KB;

    /** The rate that both caps allow to reads of one length. */
    public double readsPerSecond(long bytesPerRead) {
        return Math.min((double) maxIops, (double) bulkBytesPerSecond() / bytesPerRead);
    }

    /** The rate that both caps allow to long transfers. */
    public long bulkBytesPerSecond() {
        return maxIops > maxBytesPerSecond / BYTES_PER_REQUEST ? maxBytesPerSecond : maxIops * BYTES_PER_REQUEST;
    }
}
