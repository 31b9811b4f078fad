package pgahead.watch;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.live.Look;
import pgahead.postgres.settings.Feature;
import pgahead.util.Units;

/** What a standby's replay does, and whether that holds it back. */
final class ReplayTally {
    /** In bytes of WAL. A figure that the server refused is empty, and the primary's end is known only while the standby streams from it. */
    record Position(
            Optional<Long> replayed,
            Optional<Long> received,
            Optional<Long> onPrimary,
            Optional<Boolean> streaming,
            boolean paused) {
        Optional<Long> end() {
            return Stream.concat(received.stream(), onPrimary.stream()).max(Long::compare);
        }

        Optional<Long> lagBytes() {
            return end().flatMap(end -> replayed.map(done -> Math.max(0, end - done)));
        }

        boolean isCutOff() {
            return !streaming.orElse(true);
        }

        boolean isStarved() {
            return isCutOff()
                    || onPrimary
                            .flatMap(end -> received.or(() -> replayed).map(here -> end - here >= NOTABLE_BYTES))
                            .orElse(false);
        }
    }

    /** {@code last} is empty if the server was a primary at the end. */
    @RecordBuilder
    record Sums(
            Map<Cause, Double> causes,
            Map<String, Double> otherWaits,
            Map<Cause, Double> causesWhileBehind,
            double delaySeconds,
            int positions,
            int starvedPositions,
            long replayedBytes,
            long peakLagBytes,
            double peakLagSeconds,
            double lagSeconds,
            Optional<Position> last) {}

    /** Where the WAL ended at some time of the watch. */
    private record Mark(double seconds, long endBytes) {}

    private static final int MAX_MARKS = 100_000;

    /** Less is in transit on any busy standby. */
    private static final long NOTABLE_BYTES = 4 * Units.MB;

    /** Replay that is at work for more of its time has no room to catch up in. */
    private static final double SATURATED_SHARE = 0.8;

    private static final double NOTABLE_SHARE = 0.25;
    private static final List<Cause> WORK =
            List.of(Cause.REPLAY_READS, Cause.REPLAY_READS_WAL, Cause.REPLAY_WRITES, Cause.REPLAY_CPU);

    private final Seconds<Cause> causes = new Seconds<>();
    private final Seconds<String> otherWaits = new Seconds<>();
    private final Seconds<Cause> causesWhileBehind = new Seconds<>();
    private final Deque<Mark> unreplayed = new ArrayDeque<>();
    private long peakLagBytes;
    private double peakLagSeconds;
    private double lagSeconds;
    private long replayedBytes;
    private @Nullable Position last;
    private double delaySeconds;
    private int positions;
    private int starvedPositions;

    void add(Position position) {
        replayedBytes += Optional.ofNullable(last)
                .flatMap(Position::replayed)
                .flatMap(before -> position.replayed().map(now -> Math.max(0, now - before)))
                .orElse(0L);
        last = position;
        positions++;
        starvedPositions += position.isStarved() ? 1 : 0;
        position.end()
                .filter(_ -> position.replayed().isPresent() && unreplayed.size() < MAX_MARKS)
                .ifPresent(end -> unreplayed.add(new Mark(causes.total(), end)));
        while (!unreplayed.isEmpty()
                && unreplayed.getFirst().endBytes() <= position.replayed().orElse(0L)) {
            unreplayed.removeFirst();
        }
        peakLagBytes = Math.max(peakLagBytes, position.lagBytes().orElse(0L));
        // The time of the last replayed commit would also count a primary's idle hours.
        lagSeconds = unreplayed.isEmpty()
                ? 0
                : causes.total() - unreplayed.getFirst().seconds();
        peakLagSeconds = Math.max(peakLagSeconds, lagSeconds);
    }

    /** There is no replay to speak of any more. */
    void promoted() {
        last = null;
        unreplayed.clear();
    }

    void add(Sums later) {
        causes.addAll(later.causes);
        otherWaits.addAllIfRoom(later.otherWaits);
        causesWhileBehind.addAll(later.causesWhileBehind);
        delaySeconds += later.delaySeconds;
        positions += later.positions;
        starvedPositions += later.starvedPositions;
        replayedBytes += later.replayedBytes;
        peakLagBytes = Math.max(peakLagBytes, later.peakLagBytes);
        peakLagSeconds = Math.max(peakLagSeconds, later.peakLagSeconds);
        lagSeconds = later.lagSeconds;
        last = later.last.orElse(null);
    }

    Sums sums() {
        return ReplayTallySumsBuilder.builder()
                .causes(causes.asMap())
                .otherWaits(otherWaits.asMap())
                .causesWhileBehind(causesWhileBehind.asMap())
                .delaySeconds(delaySeconds)
                .positions(positions)
                .starvedPositions(starvedPositions)
                .replayedBytes(replayedBytes)
                .peakLagBytes(peakLagBytes)
                .peakLagSeconds(peakLagSeconds)
                .lagSeconds(lagSeconds)
                .last(Optional.ofNullable(last))
                .build();
    }

    /** WAL that was waiting then has gone on waiting. */
    void goOnFrom(ReplayTally earlier) {
        last = earlier.last;
        lagSeconds = earlier.lagSeconds;
        earlier.unreplayed.forEach(
                mark -> unreplayed.add(new Mark(mark.seconds - earlier.causes.total(), mark.endBytes)));
    }

    void add(Look.Backend startup, double seconds) {
        String event = startup.waitEvent().toLowerCase(Locale.ROOT);
        // A pause takes hold only at the next record.
        Cause forWal = last != null && last.paused() ? Cause.REPLAY_PAUSED : Cause.REPLAY_WAITS_FOR_WAL;
        Cause cause = switch (event) {
            case "recoverypause", "recoveryapplydelay" -> Cause.REPLAY_PAUSED;
            case "recoveryconflictsnapshot", "recoveryconflicttablespace", "buffercleanup" -> Cause.REPLAY_CONFLICT;
            case "recoveryretrieveretryinterval", "restorecommand", "archivecleanupcommand", "neon/wal_download" ->
                forWal;
            case "walread", "waltimelinehistoryread" -> Cause.REPLAY_READS_WAL;
            default ->
                switch (startup.doing()) {
                    case OWN_READ, PREFETCH, ASYNCHRONOUS_READ, OTHERS_READ -> Cause.REPLAY_READS;
                    case IDLE -> forWal;
                    case LOCKS -> Cause.REPLAY_CONFLICT;
                    case CPU -> Cause.REPLAY_CPU;
                    case WRITES, WAL -> Cause.REPLAY_WRITES;
                    case TEMPORARY_FILES, INTERNAL_LOCKS, CLIENT, SLEEP, OTHER, UNKNOWN -> Cause.REPLAY_OTHER_WAITS;
                };
        };
        causes.add(cause, seconds);
        if (last != null && last.lagBytes().orElse(0L) >= NOTABLE_BYTES) {
            causesWhileBehind.add(cause, seconds);
        }
        delaySeconds += event.equals("recoveryapplydelay") ? seconds : 0;
        if (cause == Cause.REPLAY_OTHER_WAITS) {
            otherWaits.addIfRoom(startup.eventName(), seconds);
        }
    }

    /** Empty on a primary. */
    Optional<WatchResult.ReplayLag> result(Surroundings server) {
        return Optional.ofNullable(last)
                .map(end -> new WatchResult.ReplayLag(
                        end.lagBytes(),
                        end.lagBytes().map(_ -> Units.significant(lagSeconds)),
                        end.lagBytes()
                                .map(_ -> new WatchResult.PeakLag(
                                        peakLagBytes,
                                        Units.significant(peakLagSeconds),
                                        causesWhileBehind.keys().stream().findFirst())),
                        replayedBytes(end).map(bytes -> Units.significant(Seconds.share(bytes, causes.total()))),
                        end.streaming(),
                        causes(server).shares(),
                        otherWaits.sharesOf(causes.total())));
    }

    List<WatchResult.Finding> findings(Surroundings server) {
        Position end = last;
        if (end == null) {
            return List.of();
        }
        Seconds<Cause> seen = causes(server);
        boolean behind = end.lagBytes().orElse(0L) >= NOTABLE_BYTES || end.isCutOff();
        boolean saturated = seen.where(WORK::contains) >= SATURATED_SHARE * seen.total();
        List<Cause> holding = seen.keys().stream()
                .filter(cause -> switch (cause) {
                    case REPLAY_WAITS_FOR_WAL -> 2 * starvedPositions > positions;
                    case REPLAY_PAUSED, REPLAY_CONFLICT -> true;
                    // A fork's replay may idle under such an event.
                    case REPLAY_OTHER_WAITS -> behind;
                    default -> saturated || behind;
                })
                .toList();
        // Replay that has no time to spare is held back even if no one kind of its work stands out.
        return holding.stream()
                .filter(cause ->
                        seen.shareOf(cause) >= NOTABLE_SHARE || (saturated && cause.equals(holding.getFirst())))
                .map(cause -> new WatchResult.Finding(
                        cause, Units.significant(seen.shareOf(cause)), settingsAtFault(cause, server)))
                .toList();
    }

    /** Where {@code restore_command} has no wait event, it shows as work that replays nothing. */
    private Seconds<Cause> causes(Surroundings server) {
        boolean restoring = !Feature.RESTORE_COMMAND_WAIT.isIn(server.version())
                && !server.setting("restore_command").isEmpty()
                && last != null
                && last.isCutOff()
                && replayedBytes(last).filter(bytes -> bytes == 0).isPresent();
        return causes.groupedBy(cause -> restoring && cause == Cause.REPLAY_CPU ? Cause.REPLAY_WAITS_FOR_WAL : cause);
    }

    private List<SettingAtFault> settingsAtFault(Cause cause, Surroundings server) {
        Stream<String> names = switch (cause) {
            case REPLAY_PAUSED ->
                Stream.of("recovery_min_apply_delay").filter(_ -> 2 * delaySeconds > causes.of(cause));
            case REPLAY_CONFLICT -> Stream.of("hot_standby_feedback").filter(name -> isOff(name, server));
            case REPLAY_READS -> Stream.of("recovery_prefetch").filter(name -> isOff(name, server));
            default -> Stream.of();
        };
        return names.map(name -> SettingAtFault.of(name, server.setting(name))).toList();
    }

    private static boolean isOff(String setting, Surroundings server) {
        return server.setting(setting).equals("off");
    }

    private Optional<Double> replayedBytes(Position end) {
        return end.replayed().map(_ -> (double) replayedBytes);
    }
}
