package pgahead.replay.follow;

import static pgahead.util.Units.format;

import io.soabase.recordbuilder.core.RecordBuilder;
import pgahead.util.Units;
import pgahead.wal.Lsn;

/**
 * How {@code wal follow} is doing. The counts are of blocks, since it started.
 *
 * @param lagBytes WAL that is there and has not been replayed
 * @param leadBytes WAL ahead of replay whose blocks have been dealt with
 * @param missing in a file that replay has yet to create or extend, or that has been dropped or truncated
 */
@RecordBuilder
public record FollowStatus(
        FollowState state,
        long replayLsn,
        long lagBytes,
        long leadBytes,
        long budgetBytes,
        long prefetched,
        long alreadyCached,
        long tooLate,
        long images,
        long initialised,
        long repeats,
        long missing,
        long failed,
        long evictions,
        long requests,
        long bytesRead) {

    static final FollowStatus NONE =
            FollowStatusBuilder.builder().state(FollowState.WAITING).build();

    String line() {
        return (state.isIdle()
                        ? "idle"
                        : "replay at " + Lsn.format(replayLsn) + ", lag " + Units.size(lagBytes) + ", lead "
                                + Units.size(leadBytes))
                + format(
                        "; blocks: %,d prefetched, %,d already cached, %,d too late; skipped: %,d images, %,d initialised,"
                                + " %,d repeats, %,d missing",
                        prefetched, alreadyCached, tooLate, images, initialised, repeats, missing)
                + (failed > 0 ? format("; %,d unreadable", failed) : "");
    }
}
