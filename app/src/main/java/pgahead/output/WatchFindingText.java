package pgahead.output;

import java.util.List;
import java.util.Optional;
import pgahead.postgres.settings.Feature;
import pgahead.util.Units;
import pgahead.watch.WatchResult;

/** The words for one of {@code watch}'s findings. */
record WatchFindingText(WatchResult result, WatchResult.Finding finding) {
    String summary() {
        String sessions = Units.percent(finding.share()) + " of the sessions' time waits for ";
        String replay = "For " + Units.percent(finding.share()) + " of its time, replay ";
        return switch (finding.cause()) {
            case SINGLE_READS ->
                sessions
                        + "reads that are made one at a time. More I/O workers or concurrency cannot speed those up; a plan that reads ahead, or the cache, can.";
            case IO_WORKERS -> sessions + "reads that queue for too few I/O workers.";
            case LOW_CONCURRENCY -> sessions + "scans that ask for too few reads at once.";
            case DISK_LIMIT -> sessions + "a disk that is at its limit.";
            case UNDETERMINED -> sessions + "a disk that is either at its limit, or asked for too few reads at once.";
            case REPLAY_PAUSED ->
                replay + (blamesSetting() ? "is held back on purpose, by recovery_min_apply_delay." : "is paused.");
            case REPLAY_CONFLICT ->
                replay + "waits for queries on this standby that still need what it has to remove or lock.";
            case REPLAY_WAITS_FOR_WAL ->
                replay
                        + (isStreaming()
                                ? "waits for WAL that the primary has and this standby has not yet received."
                                : "waits for WAL, and this standby is not streaming from a primary.");
            case REPLAY_READS -> replay + "waits for data pages to be read.";
            case REPLAY_READS_WAL -> replay + "waits for WAL to be read from this standby's disk.";
            case REPLAY_WRITES -> replay + "waits for its writes.";
            case REPLAY_CPU -> replay + "is computing, in the one process that it has.";
            case REPLAY_OTHER_WAITS ->
                replay + "waits in events for which pgahead knows no remedy: "
                        + WatchAnswer.withShares(result.replay()
                                .map(WatchResult.ReplayLag::otherWaits)
                                .orElse(List.of()))
                        + ".";
        };
    }

    String remedy() {
        return switch (finding.cause()) {
            case SINGLE_READS, IO_WORKERS, LOW_CONCURRENCY, DISK_LIMIT, UNDETERMINED ->
                result.queries().stream()
                        .filter(query -> query.cause().equals(Optional.of(finding.cause())))
                        .flatMap(query -> new WatchQueryText(result, query).remedy().stream())
                        .findFirst()
                        .orElse(WatchAnswer.NOTHING_HELPS);
            case REPLAY_PAUSED ->
                blamesSetting()
                        ? "If this standby should not lag, set recovery_min_apply_delay = 0."
                        : "Find out who paused it, or whether it has reached a recovery target. SELECT pg_wal_replay_resume() goes on, and at a target it promotes the standby.";
            case REPLAY_CONFLICT ->
                "End the oldest transactions here, or lower max_standby_streaming_delay so that the server cancels them."
                        + (blamesSetting()
                                ? " hot_standby_feedback = on prevents most such conflicts, at the price of bloat on the primary."
                                : "");
            case REPLAY_WAITS_FOR_WAL ->
                isStreaming()
                        ? "Look at the network, and at how fast this standby's disk writes and syncs WAL. Reading ahead would not help."
                        : "If it should stream, its log says why it does not; check primary_conninfo. If it reads an archive, look at restore_command and at the primary's archiving.";
            case REPLAY_READS -> forReplayReads();
            case REPLAY_READS_WAL ->
                "Replay reads WAL 8 kB at a time, and only the kernel reads ahead of it. Raise read_ahead_kb for the disk that holds pg_wal, or put pg_wal on a faster one.";
            case REPLAY_WRITES ->
                "Look at how fast this standby's disk writes. With a larger shared_buffers or a more active background writer, replay writes fewer pages itself.";
            case REPLAY_CPU ->
                "Reading ahead cannot shorten the time that replay computes. That needs a faster core, or less WAL from the primary, as with fewer indexes or smaller batches.";
            case REPLAY_OTHER_WAITS -> "Look those events up in the server's manual.";
        };
    }

    private String forReplayReads() {
        if (blamesSetting()) {
            return "Set recovery_prefetch = try, so that replay reads ahead. If pgahead wal follow is meant to do that here, check that it is running.";
        }
        return Feature.RECOVERY_READS_AHEAD.isIn(result.pgVersion())
                ? "pgahead tune -d CONN advises how far replay should read ahead on this disk, and says whether pgahead wal follow would add to that."
                : "Replay cannot read ahead in this version. Run pgahead wal follow -D PGDATA on the standby's host, which does it instead.";
    }

    private boolean blamesSetting() {
        return !finding.settings().isEmpty();
    }

    private boolean isStreaming() {
        return result.replay().flatMap(WatchResult.ReplayLag::streaming).orElse(false);
    }
}
