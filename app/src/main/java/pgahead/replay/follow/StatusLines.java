package pgahead.replay.follow;

import org.jspecify.annotations.Nullable;
import pgahead.util.FollowerLog;

/** Tells of replay: changes as they happen, and a status line while anything moves. */
final class StatusLines {
    /** Enough references to judge a workload by. */
    private static final long REFERENCES_PER_VERDICT = 20_000;

    private final FollowerLog log;
    private @Nullable FollowState state;
    private String lastLine = "";
    private FollowStatus judged = FollowStatus.NONE;

    StatusLines(FollowerLog log) {
        this.log = log;
    }

    void update(FollowStatus status) {
        if (status.state() != state) {
            state = status.state();
            log.say(state.description()
                    + (state == FollowState.DIRECT_IO
                            ? " (debug_io_direct), which bypasses the page cache, so prefetching cannot help"
                            : ""));
        }
        judge(status);
        if (log.isStatusDue() && !status.line().equals(lastLine)) {
            lastLine = status.line();
            log.say(lastLine);
        }
    }

    private void judge(FollowStatus status) {
        long images = status.images() - judged.images();
        long prefetched = status.prefetched() - judged.prefetched();
        if (images + status.repeats() - judged.repeats() + prefetched >= REFERENCES_PER_VERDICT) {
            if (images > 100 * (prefetched + 1)) {
                log.once(
                        "full-page images cover what replay needs, and the rest is cached, so prefetching blocks cannot help with this WAL");
            }
            judged = status;
        }
    }
}
