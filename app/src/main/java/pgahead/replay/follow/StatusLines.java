package pgahead.replay.follow;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import pgahead.util.FollowerLog;
import pgahead.util.Units;

/** Tells of replay: changes as they happen, and a status line while anything moves. */
final class StatusLines {
    /** Whether there is anything for the follower to do. */
    private enum Verdict {
        HELPING("prefetching, since replay needs blocks that are not cached"),
        IMAGES(
                "nothing needs prefetching: full-page images cover what replay needs, and the rest is cached. That changes if pages start to be evicted"),
        CACHED(
                "nothing needs prefetching: the blocks that replay needs are cached. That changes if pages start to be evicted");

        private final String line;

        Verdict(String line) {
            this.line = line;
        }
    }

    /** Enough references to judge a workload by, and the reads among them that would be felt. */
    private static final long REFERENCES_PER_VERDICT = 20_000;

    private static final long READS_THAT_MATTER = 100;

    /** So that a workload on the edge does not fill the log. */
    private static final long HELPING_LASTS_NANOS = Duration.ofSeconds(10).toNanos();

    private static final long ARCHIVE_VERDICT_NANOS = Duration.ofSeconds(3).toNanos();
    private static final double ARCHIVE_BOUND_SHARE = 0.5;
    private static final double ARCHIVE_FREE_SHARE = 0.25;

    private final FollowerLog log;
    private final Counts counts;
    private @Nullable FollowState state;
    private @Nullable Verdict verdict;
    private String lastLine = "";
    private boolean lastLineWasIdle;
    private FollowStatus judged = FollowStatus.NONE;
    private long judgedImages;
    private long helpedNanos;
    private long archiveJudgedNanos;
    private double archiveJudgedSeconds;
    private boolean archiveBound;

    StatusLines(FollowerLog log, Counts counts, long nowNanos) {
        this.log = log;
        this.counts = counts;
        archiveJudgedNanos = nowNanos;
    }

    boolean isHelping(long nowNanos) {
        return verdict == Verdict.HELPING && nowNanos - helpedNanos < HELPING_LASTS_NANOS;
    }

    /** It is {@code settled} when no block that has been decoded waits to be looked at. */
    void update(FollowStatus status, boolean settled, long nowNanos) {
        if (status.state() != state) {
            state = status.state();
            log.say(state.description()
                    + (state == FollowState.DIRECT_IO
                            ? " (debug_io_direct), which bypasses the page cache, so prefetching cannot help"
                            : ""));
        }
        judgeBlocks(status, settled, nowNanos);
        judgeArchive(status, nowNanos);
        // On a primary that has never replayed, there is nothing to count.
        if (log.isStatusDue()
                && !status.line().equals(lastLine)
                && !(status.state().isIdle() && (lastLineWasIdle || referencesIn(status) + status.prefetched() == 0))) {
            lastLineWasIdle = status.state().isIdle();
            lastLine = status.line();
            log.say(lastLine);
        }
    }

    private void judgeBlocks(FollowStatus status, boolean settled, long nowNanos) {
        long references = referencesIn(status) - referencesIn(judged);
        if (status.prefetched() - judged.prefetched() >= READS_THAT_MATTER) {
            helpedNanos = nowNanos;
            announce(Verdict.HELPING);
        } else if (!settled || references < REFERENCES_PER_VERDICT) {
            return;
        } else if (!isHelping(nowNanos) && !(verdict == Verdict.IMAGES && counts.firstChangeImages > judgedImages)) {
            // Images thin out between checkpoints, so any at all uphold that verdict once it is given.
            announce(counts.firstChangeImages - judgedImages >= READS_THAT_MATTER ? Verdict.IMAGES : Verdict.CACHED);
        }
        judged = status;
        judgedImages = counts.firstChangeImages;
    }

    private void announce(Verdict next) {
        if (next != verdict) {
            verdict = next;
            log.say(next.line);
        }
    }

    private void judgeArchive(FollowStatus status, long nowNanos) {
        if (nowNanos - archiveJudgedNanos < ARCHIVE_VERDICT_NANOS) {
            return;
        }
        double share = Math.min(
                1, (status.archiveWaitSeconds() - archiveJudgedSeconds) * 1e9 / (nowNanos - archiveJudgedNanos));
        archiveJudgedNanos = nowNanos;
        archiveJudgedSeconds = status.archiveWaitSeconds();
        if (!archiveBound && share >= ARCHIVE_BOUND_SHARE) {
            archiveBound = true;
            log.say("replay waits for the archive, not for the disk: restore_command takes " + Units.percent(share)
                    + " of its time. Prefetching cannot shorten that; fetching several segments at once can");
        } else if (archiveBound && share < ARCHIVE_FREE_SHARE) {
            archiveBound = false;
            log.say("replay no longer waits mostly for restore_command");
        }
    }

    private static long referencesIn(FollowStatus status) {
        return status.images() + status.repeats() + status.alreadyCached();
    }
}
