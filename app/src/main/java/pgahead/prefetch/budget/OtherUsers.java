package pgahead.prefetch.budget;

import pgahead.util.Units;

/** Tells whether anyone uses a disk but pgahead and its waiters: by the bytes that it has read beyond theirs, and by its writes. */
final class OtherUsers {
    /** A glimpse is soon forgotten, since it may have been a backend that was about to be helped. Steady use is remembered longer. */
    private static final long GLIMPSE_NANOS = 150_000_000;

    private static final long MEMORY_NANOS = 1_000_000_000;

    /** What waiters may have under way. Any more that the disk has not seen was read from another. */
    private static final long WAITERS_BYTES = 256 * Units.KB;

    private static final long SKEW_NANOS = 1_000_000;

    /** So few are the server's housekeeping, and must not add up to a reader. */
    private static final double IDLE_READS_PER_SECOND = 4;

    /** A file system's journal makes fewer writes than these by itself. */
    private static final double IDLE_WRITES_PER_SECOND = 50;

    private static final double IDLE_WRITES_AT_ONCE = 32;

    private long unexplainedBytes;
    private double recentWrites;
    private long seenNanos;
    private long readNanos;
    private long presentUntilNanos;

    OtherUsers(long nowNanos) {
        seenNanos = nowNanos;
        readNanos = nowNanos - MEMORY_NANOS;
        presentUntilNanos = nowNanos;
    }

    boolean arePresent(long nanos) {
        return presentUntilNanos - nanos > 0;
    }

    boolean haveBeenAwayFor(long spanNanos, long nanos) {
        return nanos - seenNanos >= spanNanos;
    }

    /** They may only write, or be present just in memory. */
    boolean areReading(long nanos) {
        return nanos - readNanos < GLIMPSE_NANOS / 2;
    }

    void count(Period period, long ownBytesUnderWay, boolean writesAreOthers) {
        // The counters are read one after another, so the disk's may lack what was read in between.
        long skewBytes = period.disk.readBytes() * SKEW_NANOS / Math.max(SKEW_NANOS, period.nanos);
        unexplainedBytes =
                Math.max(unexplainedBytes + period.othersBytes, -ownBytesUnderWay - WAITERS_BYTES - skewBytes);
        long idleBytes = (long) (IDLE_READS_PER_SECOND * Units.BLOCK_BYTES * (double) period.nanos / 1e9);
        unexplainedBytes -= Math.clamp(unexplainedBytes, 0, idleBytes);
        recentWrites = Math.max(
                0, recentWrites + (double) period.disk.writes() - IDLE_WRITES_PER_SECOND * (double) period.nanos / 1e9);
        boolean haveRead = unexplainedBytes > Units.BLOCK_BYTES;
        boolean haveWritten = recentWrites > IDLE_WRITES_AT_ONCE && writesAreOthers;
        recentWrites = Math.min(recentWrites, IDLE_WRITES_AT_ONCE);
        if (!haveRead && !haveWritten) {
            return;
        }
        unexplainedBytes = Math.min(unexplainedBytes, 0);
        seenNanos = period.startNanos + period.nanos;
        readNanos = haveRead ? seenNanos : readNanos;
        // Before pgahead wants the disk, it does not know whom it will be working for.
        if (period.wasWanted || arePresent(period.startNanos)) {
            presentUntilNanos = seenNanos
                    + Math.min(
                            MEMORY_NANOS,
                            Math.max(0, presentUntilNanos - seenNanos) + Math.max(GLIMPSE_NANOS, 2 * period.nanos));
        }
    }
}
