package pgahead.tune.advice;

import pgahead.host.Machine;
import pgahead.postgres.settings.InForce;
import pgahead.postgres.settings.Setting;
import pgahead.util.Units;

/** {@code effective_cache_size}. Only the DBA knows what else uses the memory, so a value that was chosen stays. */
final class CacheSizeRule {
    /** The rest is for connections, sorts and the system. */
    private static final double CACHE_SHARE_OF_MEMORY = 0.75;

    /** The planner's estimates change little within this factor. */
    private static final double CLOSE_ENOUGH = 2;

    private static final long MAX_BYTES = 16_383 * Units.GB;

    private CacheSizeRule() {}

    static Outcome decide(Evidence evidence) {
        Machine machine = evidence.machine();
        long memoryBytes = machine.usableMemoryBytes();
        boolean limited = memoryBytes < machine.memoryBytes();
        if (memoryBytes < 2 * Units.MB) {
            return new Outcome.NotMeasured("A measurement through SQL does not include the server's memory.");
        }
        if (limited && evidence.server().origin() != ServerFacts.Origin.SERVER) {
            return new Outcome.NotMeasured("A cgroup limits pgahead to " + Units.size(memoryBytes)
                    + " of memory, and the server's limit may differ. With -d, tune reads the server's own.");
        }
        long wantedBytes = Math.min(MAX_BYTES, (long) (CACHE_SHARE_OF_MEMORY * memoryBytes));
        long unitBytes = wantedBytes >= 8 * Units.GB ? Units.GB : Units.MB;
        String wanted = Units.exactSize(wantedBytes / unitBytes * unitBytes);
        String memory = (limited ? "the server's cgroup limit of " : "this machine's ") + Units.size(memoryBytes);
        InForce now = evidence.server().now(Setting.EFFECTIVE_CACHE_SIZE);
        long currentBytes = Units.parseBytes(now.value());
        String meaning = "The planner takes this for the memory that can cache data. " + wanted
                + " is three quarters of " + memory;
        if (currentBytes > memoryBytes) {
            return new Outcome.Change(
                    wanted,
                    meaning + "; at " + now.value() + " it counts on more than there is.",
                    "Queries on tables larger than that may move from index scans to sequential scans.");
        }
        if (!now.source().equals(InForce.DEFAULT)) {
            return new Outcome.Keep("It was chosen for this server, and fits in " + memory + ".");
        }
        return wantedBytes < CLOSE_ENOUGH * currentBytes
                ? new Outcome.Keep("It is close enough to three quarters of " + memory + ".")
                : new Outcome.Change(
                        wanted,
                        meaning + ", so index scans of tables over " + now.value()
                                + " no longer look dearer than they are.",
                        "It allocates nothing and was not timed. If other programs use much of the memory, it is too high.");
    }
}
