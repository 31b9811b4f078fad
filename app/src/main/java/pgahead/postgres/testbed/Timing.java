package pgahead.postgres.testbed;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Duration;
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
    public record Run(
            @JsonProperty("ms") double ms,
            @JsonProperty("first") boolean first,
            @JsonProperty("hit_blocks") long hitBlocks,
            @JsonProperty("read_blocks") long readBlocks,
            @JsonProperty("cache") String cache) {}

    /** Whether a run was stopped by this limit, and not by some other. */
    public boolean reached(Duration limit) {
        return (cutShort && Math.max(coldMs.orElse(0.0), warmMs) >= limit.toMillis())
                || runs.stream().anyMatch(run -> run.cache().equals("unknown") && run.ms() == limit.toMillis());
    }

    /**
     * On a running server, which counts pages from the kernel's cache as read too. Those show in a repeat that is far
     * quicker than the first run, or quicker than the disk reads even in sequence.
     */
    public boolean repeatReadFromDisk(double sequentialReadUs) {
        Run repeat = runs.getLast();
        return repeat.readBlocks() > repeat.hitBlocks()
                && 2 * repeat.ms() >= runs.getFirst().ms()
                && repeat.ms() * 1e3 >= repeat.readBlocks() * sequentialReadUs;
    }

    public double totalMs() {
        return coldMs.orElse(0.0) + warmMs;
    }
}
