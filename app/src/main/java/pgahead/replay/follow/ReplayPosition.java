package pgahead.replay.follow;

import java.util.Optional;
import java.util.OptionalLong;
import pgahead.postgres.datadir.ServerProcess;

/**
 * One look at replay.
 *
 * @param lsn a position that replay has reached, or will start from
 * @param untilLsn one that it has not passed: the same if the position is exact, the segment's end if only that is known
 * @param run changes when recovery starts anew, with empty shared buffers; 0 while there is none in sight
 * @param readCalls how many reads the startup process has made
 * @param awaited the read that it is waiting for
 */
record ReplayPosition(
        FollowState state,
        long lsn,
        long untilLsn,
        long run,
        OptionalLong readCalls,
        Optional<ServerProcess.Wait> awaited) {

    static ReplayPosition at(FollowState state, long lsn, long run) {
        return new ReplayPosition(state, lsn, lsn, run, OptionalLong.empty(), Optional.empty());
    }

    boolean isExact() {
        return lsn == untilLsn;
    }
}
