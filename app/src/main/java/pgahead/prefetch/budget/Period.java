package pgahead.prefetch.budget;

import java.util.Optional;
import pgahead.host.Volume;

/** A short span of one disk's work: what pgahead did in it, and once it has ended, what the disk did. */
final class Period {
    /** The bytes are those of pgahead and its waiters. */
    record Reading(Volume.Counters disk, long ownBytes) {}

    final long startNanos;
    final Optional<Reading> start;

    /** No read of pgahead's was under way. */
    boolean isQuiet;

    boolean wasWanted;
    boolean wasFull;
    boolean isSlice;

    /** The highest among its reads. */
    Priority priority = Priority.BACKGROUND;

    long ownRequests;
    long ownBytes;
    long nanos;
    Volume.Counters disk = Volume.Counters.NONE;

    /** Too few while more of pgahead's reads are under way at its end than at its start, and too many in the reverse case. */
    long othersBytes;

    private long ownEnds;
    private long ownLatencyNanos;

    Period(long startNanos, Optional<Reading> start, boolean isQuiet) {
        this.startNanos = startNanos;
        this.start = start;
        this.isQuiet = isQuiet;
    }

    void countStart(long requests, long bytes) {
        isQuiet &= requests == 0;
        ownRequests += requests;
        ownBytes += bytes;
    }

    void countEnd(long latencyNanos) {
        ownEnds++;
        ownLatencyNanos += latencyNanos;
    }

    void endAt(Period next) {
        nanos = next.startNanos - startNanos;
        start.ifPresent(first -> next.start.ifPresent(last -> {
            disk = last.disk().minus(first.disk());
            othersBytes = disk.readBytes() - (last.ownBytes() - first.ownBytes());
        }));
    }

    /** The mean of all reads at the device, or where that is out of sight, of pgahead's own. 0 if none ended. */
    double latencyNanos() {
        return start.isPresent() ? disk.readLatencyNanos() : (double) ownLatencyNanos / (double) Math.max(1, ownEnds);
    }
}
