package pgahead.index.follow;

import io.soabase.recordbuilder.core.RecordBuilder;
import pgahead.index.backends.Sight;
import pgahead.util.Units;

/**
 * How {@code index follow} is doing. The counts are since it started, and those of blocks used and unused are of scans that have ended.
 *
 * @param savedSeconds the reads that were used, at what a read cost each backend before it was helped, less the time that they took
 * @param pauses for a saturated disk
 */
@RecordBuilder
public record IndexStatus(
        Sight sight,
        int activeScans,
        long scans,
        long prefetched,
        long used,
        long unused,
        long requests,
        long failed,
        long pauses,
        double savedSeconds) {
    static final IndexStatus NONE =
            IndexStatusBuilder.builder().sight(Sight.WAITING).build();

    public String inAll() {
        return since(NONE);
    }

    /** What has happened since an earlier status. */
    String since(IndexStatus earlier) {
        long newScans = scans - earlier.scans;
        long newUsed = used - earlier.used;
        long judged = newUsed + unused - earlier.unused;
        if (prefetched == earlier.prefetched && newScans == 0) {
            return "no index scan needed prefetching";
        }
        return (prefetched == earlier.prefetched
                        ? ""
                        : Units.format("read %,d pages ahead", prefetched - earlier.prefetched)
                                + (newScans == 0 ? "" : ". "))
                + (newScans == 0
                        ? ", for scans that are still running"
                        : Units.format(
                                "%,d %s ended, having used %s of what was read for %s",
                                newScans,
                                newScans == 1 ? "scan" : "scans",
                                Units.percent((double) newUsed / (double) judged),
                                newScans == 1 ? "it" : "them"))
                + (savedSeconds > earlier.savedSeconds
                        ? ", which saved about " + Units.duration(1e3 * (savedSeconds - earlier.savedSeconds))
                                + " of waiting"
                        : "")
                + (pauses > earlier.pauses ? ". Prefetching paused while the disk was saturated" : "")
                + (failed > earlier.failed ? Units.format(". %,d reads failed", failed - earlier.failed) : "");
    }
}
