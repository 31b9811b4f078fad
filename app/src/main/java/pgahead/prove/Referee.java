package pgahead.prove;

import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import pgahead.common.Progress;
import pgahead.sql.Plan;
import pgahead.sql.Session;
import pgahead.sql.SqlFailure;
import pgahead.testbed.Settings;
import pgahead.testbed.Testbed;
import pgahead.testbed.Timing;
import pgahead.workload.Query;
import pgahead.workload.QueryFile;

/** Stands between the experiment and the server: keeps the clock, shows progress, and sets aside queries that fail. */
final class Referee {
    /** Past its time, a proof goes on only to finish two rounds, and for no longer than this or as long again. */
    private static final Duration LEAST_OVERTIME = Duration.ofMinutes(2);

    private final Testbed testbed;
    private final Proof.Limits limits;
    private final Progress progress;
    private final BooleanSupplier stop;
    private final long startNanos = System.nanoTime();
    private final Map<String, String> failures = new LinkedHashMap<>();
    private String activity = "";

    Referee(Testbed testbed, Proof.Limits limits, Progress progress, BooleanSupplier stop) {
        this.testbed = testbed;
        this.limits = limits;
        this.progress = progress;
        this.stop = stop;
    }

    Testbed testbed() {
        return testbed;
    }

    Duration runLimit() {
        return limits.runTime();
    }

    /** Of the time allowed; more than 1 in overtime. */
    double shareUsed() {
        return (double) (System.nanoTime() - startNanos) / limits.time().toNanos();
    }

    void announce(String newActivity) {
        activity = newActivity;
    }

    boolean hasFailed(Query query) {
        return failures.containsKey(query.name());
    }

    List<QueryFile.LeftOut> failures() {
        return failures.entrySet().stream()
                .map(entry -> new QueryFile.LeftOut(entry.getKey(), entry.getValue()))
                .toList();
    }

    /** Empty if the query has failed, now or before. */
    Optional<Plan> plan(Query query, Settings settings) throws IOException {
        return attempt(query, () -> testbed.plan(query, settings));
    }

    Optional<Timing> time(Query query, Settings settings, Duration coldLimit) throws IOException {
        return attempt(query, () -> testbed.time(query, settings, coldLimit, limits.runTime()));
    }

    Optional<Testbed.Rows> compareRows(Query query, List<Settings> candidates) throws IOException {
        return attempt(query, () -> testbed.compareRows(query, candidates, limits.runTime()));
    }

    private <T> Optional<T> attempt(Query query, Session.Work<T> work) throws IOException {
        if (hasFailed(query)) {
            return Optional.empty();
        }
        if (shareUsed()
                > 1
                        + Math.max(
                                1,
                                (double) LEAST_OVERTIME.toNanos()
                                        / limits.time().toNanos())) {
            throw new CancellationException("Out of time: give a longer --time, or less to read.");
        }
        progress.update(activity, Math.min(1, shareUsed()));
        try {
            T result = work.run();
            requireNotStopped();
            return Optional.of(result);
        } catch (SqlFailure failure) {
            requireNotStopped();
            if (query.kind() != Query.Kind.USERS || failure.isConnectionLost()) {
                throw failure;
            }
            String reason = (failure.isWriteRefused() ? "it writes: " : "it failed: ") + failure.getMessage();
            failures.put(query.name(), reason);
            progress.note(query.name() + " is left out: " + reason);
            return Optional.empty();
        }
    }

    /** Asked after each step, since the step in which a stop arrives is cut off and its outcome means nothing. */
    private void requireNotStopped() {
        if (stop.getAsBoolean()) {
            throw new CancellationException("Interrupted.");
        }
    }
}
