package pgahead.postgres.testbed;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import pgahead.measure.ReadSource;
import pgahead.util.Units;
import tools.jackson.databind.JsonNode;

/**
 * One turn of one query. On a scratch cluster that is a cold run and the best of its repeats. On a running server it is a first
 * read and a repeat; or, without unused values, one repeat, with the plan's very first run as the cold time if that had to read.
 *
 * @param cutShort a run reached its time limit, so its time is a lower bound
 * @param runs on a running server, with what each found cached
 * @param comparableCold whether the cold run had the same chance as other candidates'
 */
public record Timing(Optional<Double> coldMs, double warmMs, boolean cutShort, List<Run> runs, boolean comparableCold) {
    /** A first run that is not this much slower than its repeat has waited for nothing that matters. */
    private static final double NOTABLE_WAIT_RATIO = 4;

    /**
     * A run on a server whose cache is not ours to set. The kernel's cache may have served what PostgreSQL counts as read.
     *
     * @param first with its values, or of its plan
     * @param cache "cached", "mixed", "read", or "unknown" for a run that was cut short
     */
    public record Run(
            @JsonProperty("ms") double ms,
            @JsonProperty("first") boolean first,
            @JsonProperty("hit_blocks") long hitBlocks,
            @JsonProperty("read_blocks") long readBlocks,
            @JsonProperty("cache") String cache) {
        /** From this share of its blocks on, a run counts as one that read, or by the reverse as cached. */
        private static final double MOSTLY = 0.95;

        /** From what EXPLAIN ANALYZE reports. */
        static Run of(JsonNode report, boolean first) {
            long hit = blocks(report, "Shared Hit Blocks");
            long read = blocks(report, "Shared Read Blocks");
            String cache = hit >= MOSTLY * (hit + read) ? "cached" : read >= MOSTLY * (hit + read) ? "read" : "mixed";
            double ms = report.path("Planning Time").asDouble()
                    + report.path("Execution Time").asDouble();
            // The server reports whole microseconds.
            return new Run(Units.significant(Math.max(ms, 0.001)), first, hit, read, cache);
        }

        private static long blocks(JsonNode report, String kind) {
            return report.path("Plan").path(kind).asLong(0)
                    + report.path("Serialization").path(kind).asLong(0);
        }

        static Run cutShort(Duration limit, boolean first) {
            return new Run((double) limit.toMillis(), first, 0, 0, "unknown");
        }

        boolean isCutShort() {
            return cache.equals("unknown");
        }
    }

    /** Whether its cold run can be compared, and was so much slower than the repeat that it must have waited for the disk. */
    public boolean firstRunWaited() {
        return comparableCold && (cutShort || sawDisk());
    }

    /** Whether a run was stopped by this limit, and not by some other. */
    public boolean reached(Duration limit) {
        return (cutShort && Math.max(coldMs.orElse(0.0), warmMs) >= limit.toMillis())
                || runs.stream().anyMatch(run -> run.isCutShort() && run.ms() == limit.toMillis());
    }

    /** Whether its plan's first run waited for the disk, be that run comparable or not. */
    public boolean sawDisk() {
        double firstMs = coldMs.orElse(0.0);
        long readBlocks = firstReadBlocks();
        return firstMs > NOTABLE_WAIT_RATIO * warmMs
                && readBlocks > 0
                && !ReadSource.ofRun(1e3 * (firstMs - warmMs), (double) readBlocks, Optional.empty())
                        .fromCache();
    }

    /** What its first run took beyond the repeat, for each block that it read. 0 if it read none. */
    public double waitMsPerBlock() {
        long readBlocks = firstReadBlocks();
        return readBlocks == 0 ? 0 : (coldMs.orElse(warmMs) - warmMs) / (double) readBlocks;
    }

    private long firstReadBlocks() {
        return runs.isEmpty() ? 0 : runs.getFirst().readBlocks();
    }

    /** False only if every run found all in shared buffers. */
    public boolean mayHaveRead() {
        return runs.stream().anyMatch(run -> run.isCutShort() || run.readBlocks() > 0);
    }

    public double totalMs() {
        return coldMs.orElse(0.0) + warmMs;
    }

    /** For where other candidates have had no cold runs of their own. */
    public Timing withoutComparableCold() {
        return new Timing(coldMs, warmMs, cutShort, runs, false);
    }
}
