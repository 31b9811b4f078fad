package pgahead.apply;

import com.google.common.collect.Comparators;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import pgahead.postgres.client.Connector;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.Look;
import pgahead.stream.engine.Clock;
import pgahead.util.Progress;
import pgahead.watch.BeforeAfter;
import pgahead.watch.Limitation;
import pgahead.watch.Outcome;
import pgahead.watch.Watch;
import pgahead.watch.WatchResult;

/** Watches, changes, watches again, and takes the change back unless the load has got better. */
record Trial(
        Connector connector,
        LiveServer server,
        ClusterLock lock,
        Duration time,
        Progress progress,
        BooleanSupplier stopped) {
    /** Statements that began before the change would count as after it. */
    private static final Duration MOST_SETTLING = Duration.ofSeconds(5);

    TrialResult run(Proposal proposal, UndoLog log) throws IOException {
        WatchResult before = watch("watching before the change", 0);
        if (!isWhole(before) || before.outcome() == Outcome.NO_SESSIONS) {
            return new TrialResult(
                    isWhole(before) ? TrialResult.Ending.NO_LOAD : TrialResult.Ending.INTERRUPTED,
                    before,
                    Optional.empty(),
                    List.of());
        }
        UndoLog.Stored stored =
                ChangeWriter.run(proposal, true, server, lock, log, connector).undoRecord();
        progress.note("the change is made, and on trial");
        Optional<WatchResult> after = Optional.empty();
        TrialResult.Ending ending = TrialResult.Ending.INTERRUPTED;
        try {
            Clock.SYSTEM.sleepUntil(System.nanoTime()
                    + Comparators.min(MOST_SETTLING, time.dividedBy(10)).toNanos());
            after = Optional.of(watch("watching after the change", 0.5)).filter(this::isWhole);
            ending = after.map(later -> TrialResult.of(BeforeAfter.of(before, later, 1)))
                    .orElse(ending);
            if (ending == TrialResult.Ending.KEPT) {
                UndoLog.keep(stored, new LiveStore(server));
                return new TrialResult(ending, before, after, List.of());
            }
        } catch (IOException | RuntimeException failure) {
            progress.note(String.valueOf(failure.getMessage()));
            ending = TrialResult.Ending.INTERRUPTED;
        }
        try {
            return new TrialResult(
                    ending,
                    before,
                    after,
                    ChangeWriter.undo(stored, new LiveStore(server), lock, !isConnected(), connector));
        } catch (IOException failure) {
            throw new IOException(
                    "the change could not be taken back (" + failure.getMessage() + "); run pgahead apply --undo",
                    failure);
        }
    }

    private WatchResult watch(String activity, double shareDone) throws IOException {
        return new Watch(
                        new Watch.Request(connector, Optional.of(time), Watch.Disk.UNKNOWN, Optional.empty()),
                        progress,
                        soFar -> {
                            progress.update(
                                    activity, shareDone + Math.min(1, soFar.seconds() / (double) time.toSeconds()) / 2);
                            // That also keeps idle_session_timeout from ending the session that holds the lock.
                            isConnected();
                        },
                        stopped)
                .run();
    }

    private boolean isWhole(WatchResult result) {
        return !stopped.getAsBoolean()
                && result.limitations().stream()
                        .noneMatch(limitation -> limitation.kind() == Limitation.Kind.INTERRUPTED);
    }

    private boolean isConnected() {
        try {
            server.session().execute(Look.OWN_MARK + "SELECT 1");
            return true;
        } catch (IOException lost) {
            return false;
        }
    }
}
