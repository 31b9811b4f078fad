package pgahead.replay.follow;

import static pgahead.util.Units.format;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.OptionalLong;
import pgahead.util.Units;
import pgahead.wal.Lsn;

/**
 * How {@code wal follow} is doing. The counts are of blocks, since it started.
 *
 * @param lagBytes WAL that is there and has not been replayed
 * @param lagIsComplete false if the archive may hold more WAL than is in sight
 * @param helping whether blocks have needed prefetching lately
 * @param tooLate how often replay has waited for a block that was not prefetched in time; empty if that cannot be seen
 * @param leadBytes WAL ahead of replay whose blocks have been dealt with
 * @param missing in a file that replay has yet to create or extend, or that has been dropped or truncated
 * @param pauses for a saturated disk
 */
@RecordBuilder
public record FollowStatus(
        FollowState state,
        long replayLsn,
        long lagBytes,
        boolean lagIsComplete,
        boolean helping,
        double archiveWaitSeconds,
        long leadBytes,
        long budgetBytes,
        long prefetched,
        long alreadyCached,
        OptionalLong tooLate,
        long images,
        long initialised,
        long repeats,
        long missing,
        long failed,
        long evictions,
        long requests,
        long bytesRead,
        long pauses) {

    static final FollowStatus NONE = FollowStatusBuilder.builder()
            .state(FollowState.WAITING)
            .tooLate(OptionalLong.of(0))
            .lagIsComplete(true)
            .build();

    String line() {
        return (state.isIdle()
                        ? "idle"
                        : "replay at " + Lsn.format(replayLsn) + ", lag " + lag() + ", lead " + Units.size(leadBytes))
                + format(
                        "; blocks: %,d prefetched, %,d already cached%s; skipped: %,d images, %,d initialised,"
                                + " %,d repeats, %,d missing",
                        prefetched,
                        alreadyCached,
                        tooLate.isPresent() ? format(", %,d too late", tooLate.getAsLong()) : "",
                        images,
                        initialised,
                        repeats,
                        missing)
                + (failed > 0 ? format("; %,d unreadable", failed) : "")
                + (pauses > 0 ? format("; %,d %s for a saturated disk", pauses, pauses == 1 ? "pause" : "pauses") : "");
    }

    private String lag() {
        if (lagIsComplete) {
            return Units.size(lagBytes);
        }
        return lagBytes < Units.KB
                ? "unknown (the archive is out of sight)"
                : "at least " + Units.size(lagBytes) + " (the archive may hold more)";
    }
}
