package pgahead.watch;

import java.util.HashMap;
import java.util.Map;
import pgahead.postgres.live.Look;

/**
 * Counts reads by the handles in {@code pg_aios}, each of which tells how often it has been used. Unlike the server's counters, that
 * does not wait for a statement to end.
 */
final class HandleUses {
    record Sums(double reads, double bytes, double asynchronousSeconds, double asynchronousReads) {}

    private final Map<Long, Long> generationByHandle = new HashMap<>();
    private double reads;
    private double bytes;
    private double asynchronousSeconds;
    private double asynchronousReads;

    void add(Look look) {
        for (Look.Read read : look.reads()) {
            Long earlier = generationByHandle.put(read.handle(), read.generation());
            if (earlier != null && read.generation() >= earlier) {
                double uses = (double) (read.generation() - earlier);
                reads += uses;
                bytes += uses * (double) read.bytes();
                asynchronousSeconds += read.synchronous() ? 0 : look.seconds();
                asynchronousReads += read.synchronous() ? 0 : uses;
            }
        }
    }

    void add(Sums later) {
        reads += later.reads;
        bytes += later.bytes;
        asynchronousSeconds += later.asynchronousSeconds;
        asynchronousReads += later.asynchronousReads;
    }

    Sums sums() {
        return new Sums(reads, bytes, asynchronousSeconds, asynchronousReads);
    }

    void goOnFrom(HandleUses earlier) {
        generationByHandle.putAll(earlier.generationByHandle);
    }

    double reads() {
        return reads;
    }

    double bytes() {
        return bytes;
    }

    /** No view has a request's times. By Little's law, it is the time in which a handle is seen in use, over its uses meanwhile. */
    double asynchronousReadUs() {
        return 1e6 * asynchronousSeconds / Math.max(1, asynchronousReads);
    }
}
