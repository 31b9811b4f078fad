package pgahead.tune.probe;

import java.io.IOException;
import org.HdrHistogram.Histogram;
import pgahead.stream.engine.Policy;
import pgahead.stream.engine.Read;
import pgahead.stream.engine.Window;

/** Times a policy's reads while the queue is full: after it has filled, and before it drains. */
final class SteadyState implements Policy {
    private static final int MIN_READS = 8;

    private final Policy policy;
    private final long sliceNanos;
    private final Histogram latencyNanos;
    private int leadInReads;
    private long reads;
    private long latencySumNanos;
    private long startNanos;
    private long elapsedNanos;
    private boolean over;

    SteadyState(Policy policy, long sliceNanos, Histogram latencyNanos) {
        this.policy = policy;
        this.sliceNanos = sliceNanos;
        this.latencyNanos = latencyNanos;
        leadInReads = Math.max(1, policy.maxDepth());
    }

    boolean isOver() {
        return over;
    }

    double readsPerSecond() {
        return 1e9 * reads / Math.max(1, elapsedNanos);
    }

    double meanLatencyUs() {
        return latencySumNanos / 1e3 / reads;
    }

    @Override
    public void readEnded(Read read) {
        if (leadInReads > 0) {
            leadInReads--;
            startNanos = read.finishedNanos();
        } else if (!over) {
            reads++;
            latencySumNanos += read.latencyNanos();
            latencyNanos.recordValue(Math.min(read.latencyNanos(), latencyNanos.getHighestTrackableValue()));
            elapsedNanos = read.finishedNanos() - startNanos;
            over = elapsedNanos >= sliceNanos && reads >= Math.max(MIN_READS, maxDepth() / 2);
        }
    }

    @Override
    public int maxDepth() {
        return policy.maxDepth();
    }

    @Override
    public void begin(Window window) throws IOException {
        policy.begin(window);
    }

    @Override
    public void blockDelivered(Window window) throws IOException {
        policy.blockDelivered(window);
    }

    @Override
    public void depthFreed(Window window) throws IOException {
        policy.depthFreed(window);
    }
}
