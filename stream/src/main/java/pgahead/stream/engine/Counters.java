package pgahead.stream.engine;

import java.time.Duration;
import pgahead.stream.ReadMethod;
import pgahead.stream.StreamStatistics;

/** The statistics of one stream, written by its thread alone. */
final class Counters implements StreamStatistics {
    private final IoMethod method;
    private final Clock clock;
    private final long openedNanos;
    private long lifeNanos = -1;
    private long blocks;
    private long distanceSum;
    private int maxDistance;
    private long requests;
    private long requestsAhead;
    private long bytes;
    private long depthSum;
    private int maxDepth;
    private long stalls;
    private long stallNanos;

    long wastedBytes;
    boolean throttled;

    Counters(IoMethod method, Clock clock) {
        this.method = method;
        this.clock = clock;
        openedNanos = clock.nanos();
    }

    void countRequest(long requestBytes, int depth) {
        requests++;
        requestsAhead += depth > 0 ? 1 : 0;
        bytes += requestBytes;
        depthSum += depth;
        maxDepth = Math.max(maxDepth, depth);
    }

    void countBlock(int distanceBlocks) {
        blocks++;
        distanceSum += distanceBlocks;
        maxDistance = Math.max(maxDistance, distanceBlocks);
    }

    void countStall(long nanos) {
        stalls++;
        stallNanos += nanos;
    }

    void stopClock() {
        lifeNanos = clock.nanos() - openedNanos;
    }

    @Override
    public ReadMethod method() {
        return method.kind();
    }

    @Override
    public long blocks() {
        return blocks;
    }

    @Override
    public long requests() {
        return requests;
    }

    @Override
    public long bytes() {
        return bytes;
    }

    @Override
    public long wastedBytes() {
        return wastedBytes;
    }

    @Override
    public long stalls() {
        return stalls;
    }

    @Override
    public Duration stallTime() {
        return Duration.ofNanos(stallNanos);
    }

    @Override
    public double meanDepth() {
        return (double) depthSum / Math.max(1, requests);
    }

    @Override
    public int maxDepth() {
        return maxDepth;
    }

    @Override
    public double meanDistance() {
        return (double) distanceSum / Math.max(1, blocks);
    }

    @Override
    public int maxDistance() {
        return maxDistance;
    }

    @Override
    public Duration meanQueueWait() {
        return Duration.ofNanos(method.queueWaitNanos() / Math.max(1, requestsAhead));
    }

    @Override
    public double workerBusyShare() {
        long elapsedNanos = lifeNanos >= 0 ? lifeNanos : clock.nanos() - openedNanos;
        return Math.min(1, (double) method.busyNanosPerThread() / Math.max(1, elapsedNanos));
    }

    @Override
    public boolean throttled() {
        return throttled;
    }
}
