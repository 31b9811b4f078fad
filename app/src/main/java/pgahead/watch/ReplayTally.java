package pgahead.watch;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.Wait;
import pgahead.postgres.settings.Feature;
import pgahead.util.Units;

/** What a standby's replay does, and whether that holds it back. */
final class ReplayTally {
    /** In bytes of WAL. The primary's end is known only while the standby streams from it. */
    record Position(long replayed, long received, Optional<Long> onPrimary, boolean paused) {}

    /** Less is in transit on any busy standby. */
    private static final long NOTABLE_BYTES = 4 * Units.MB;

    /** Replay that is at work for more of its time has no room to catch up in. */
    private static final double SATURATED_SHARE = 0.8;

    private static final double NOTABLE_SHARE = 0.25;

    private final Seconds<Cause> causes = new Seconds<>();
    private @Nullable Position first;
    private @Nullable Position last;
    private double delaySeconds;
    private int positions;
    private int starvedPositions;

    void add(Position position) {
        first = Objects.requireNonNullElse(first, position);
        last = position;
        positions++;
        starvedPositions += position.onPrimary()
                        .filter(end -> end - position.received() < NOTABLE_BYTES)
                        .isEmpty()
                ? 1
                : 0;
    }

    void add(Look.Backend startup, double seconds) {
        String event = startup.waitEvent().toLowerCase(Locale.ROOT);
        Cause cause = switch (event) {
            case "recoverypause", "recoveryapplydelay" -> Cause.REPLAY_PAUSED;
            case "recoveryconflictsnapshot", "recoveryconflicttablespace", "buffercleanup" -> Cause.REPLAY_CONFLICT;
            // A pause takes hold only at the next record.
            case "recoverywalstream", "recoveryretrieveretryinterval", "restorecommand", "archivecleanupcommand" ->
                last != null && last.paused() ? Cause.REPLAY_PAUSED : Cause.REPLAY_WAITS_FOR_WAL;
            default ->
                startup.doing() == Wait.LOCKS
                        ? Cause.REPLAY_CONFLICT
                        : startup.doing().isRead() ? Cause.REPLAY_READS : Cause.REPLAY_CPU;
        };
        causes.add(cause, seconds);
        delaySeconds += event.equals("recoveryapplydelay") ? seconds : 0;
    }

    /** Empty on a primary. */
    Optional<WatchResult.ReplayLag> result(Surroundings server) {
        return Optional.ofNullable(last)
                .map(end -> new WatchResult.ReplayLag(
                        lagBytes(end),
                        Units.significant(Seconds.share((double) replayedBytes(end), causes.total())),
                        end.onPrimary().isPresent(),
                        causes(server).shares()));
    }

    List<WatchResult.Finding> findings(Surroundings server) {
        Position end = last;
        if (end == null) {
            return List.of();
        }
        Seconds<Cause> seen = causes(server);
        double working = seen.shareOf(Cause.REPLAY_READS) + seen.shareOf(Cause.REPLAY_CPU);
        return seen.keys().stream()
                .filter(cause -> seen.shareOf(cause) >= NOTABLE_SHARE)
                .filter(cause -> switch (cause) {
                    case REPLAY_WAITS_FOR_WAL -> 2 * starvedPositions > positions;
                    case REPLAY_READS, REPLAY_CPU ->
                        working >= SATURATED_SHARE
                                || lagBytes(end) >= NOTABLE_BYTES
                                || end.onPrimary().isEmpty();
                    default -> true;
                })
                .map(cause -> finding(cause, seen.shareOf(cause), end, server))
                .toList();
    }

    /** Where {@code restore_command} has no wait event, it shows as work that replays nothing. */
    private Seconds<Cause> causes(Surroundings server) {
        boolean restoring = !Feature.RESTORE_COMMAND_WAIT.isIn(server.version())
                && !server.setting("restore_command").isEmpty()
                && last != null
                && last.onPrimary().isEmpty()
                && replayedBytes(last) == 0;
        return causes.groupedBy(cause -> restoring && cause == Cause.REPLAY_CPU ? Cause.REPLAY_WAITS_FOR_WAL : cause);
    }

    private WatchResult.Finding finding(Cause cause, double share, Position end, Surroundings server) {
        BiFunction<String, String, WatchResult.Finding> with = (doing, remedy) -> new WatchResult.Finding(
                cause,
                Units.significant(share),
                "For " + Units.percent(share) + " of its time, replay " + doing,
                remedy);
        return switch (cause) {
            case REPLAY_PAUSED ->
                2 * delaySeconds > causes.of(cause)
                        ? with.apply(
                                "is held back on purpose, by recovery_min_apply_delay.",
                                "If this standby should not lag, set recovery_min_apply_delay = 0.")
                        : with.apply(
                                "is paused.",
                                "Find out who paused it, or whether it has reached a recovery target. SELECT pg_wal_replay_resume() goes on, and at a target it promotes the standby.");
            case REPLAY_CONFLICT ->
                with.apply(
                        "waits for queries on this standby that still need what it has to remove or lock.",
                        "End the oldest transactions here, or lower max_standby_streaming_delay so that the server cancels them"
                                + (server.setting("hot_standby_feedback").equals("on")
                                        ? "."
                                        : ". hot_standby_feedback = on prevents most such conflicts, at the price of bloat on the primary."));
            case REPLAY_WAITS_FOR_WAL ->
                end.onPrimary().isPresent()
                        ? with.apply(
                                "waits for WAL that the primary has and this standby has not yet received.",
                                "Look at the network, and at how fast this standby's disk writes and syncs WAL. Reading ahead would not help.")
                        : with.apply(
                                "waits for WAL, and this standby is not streaming from a primary.",
                                "If it should stream, its log says why it does not; check primary_conninfo. If it reads an archive, look at restore_command and at the primary's archiving.");
            case REPLAY_READS ->
                with.apply(
                        "waits for data pages to be read.",
                        Feature.RECOVERY_READS_AHEAD.isIn(server.version())
                                        && server.setting("recovery_prefetch").equals("off")
                                ? "Set recovery_prefetch = try, so that replay reads ahead. If pgahead wal follow is meant to do that here, check that it is running."
                                : Feature.RECOVERY_READS_AHEAD.isIn(server.version())
                                        ? "pgahead tune -d CONN advises how far replay should read ahead on this disk, and says whether pgahead wal follow would add to that."
                                        : "Replay cannot read ahead in this version. Run pgahead wal follow -D PGDATA on the standby's host, which does it instead.");
            default ->
                with.apply(
                        "is computing or writing, in the one process that it has.",
                        "Reading ahead cannot shorten the time that replay computes. That needs a faster core, or less WAL from the primary, as with fewer indexes or smaller batches.");
        };
    }

    private long replayedBytes(Position end) {
        return Math.max(0, end.replayed() - Objects.requireNonNull(first).replayed());
    }

    private static long lagBytes(Position end) {
        return Math.max(0, Math.max(end.received(), end.onPrimary().orElse(0L)) - end.replayed());
    }
}
