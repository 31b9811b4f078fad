package pgahead.testbed;

import java.util.List;
import java.util.Optional;

/**
 * One turn of one query. On a scratch cluster that is a cold run and the best of its repeats. On a running server it is one repeat,
 * and the cold time is that of the plan's very first run, if that had to read.
 *
 * @param cutShort a run reached its time limit, so its time is a lower bound
 * @param runs on a running server, with what each found cached
 */
public record Timing(Optional<Double> coldMs, double warmMs, boolean cutShort, List<Run> runs) {
    /**
     * A run on a server whose cache is not ours to set. The kernel's cache may have served what PostgreSQL counts as read.
     *
     * @param first of its plan; such a run is not compared, since it warms the cache for the others
     * @param cache "cached", "mixed", "read", or "unknown" for a run that was cut short
     */
    public record Run(double ms, boolean first, long hitBlocks, long readBlocks, String cache) {}

    public double totalMs() {
        return coldMs.orElse(0.0) + warmMs;
    }
}
