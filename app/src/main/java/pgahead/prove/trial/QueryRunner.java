package pgahead.prove.trial;

import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import pgahead.postgres.client.Plan;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Testbed;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.testbed.UnfitQuery;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QueryFile;
import pgahead.prefetch.budget.Pacer;
import pgahead.util.Io;
import pgahead.util.Progress;

/** Stands between the experiment and the server: keeps to the deadlines, yields to the application, shows progress, and sets aside queries that fail. */
public final class QueryRunner {
    /** A turn is a cold run, perhaps a run to warm the cache, and a repeat. All have to end by the deadline. */
    private static final int RUNS_IN_TURN = 3;

    private final Testbed testbed;
    private final Duration runLimit;
    private final Progress progress;
    private final BooleanSupplier stop;
    private final Budget budget;
    private final Pacer pacer;
    private final Map<String, String> failures = new LinkedHashMap<>();
    private String activity = "";

    public QueryRunner(
            Testbed testbed, Duration runLimit, Budget budget, Pacer pacer, Progress progress, BooleanSupplier stop) {
        this.pacer = pacer;
        this.budget = budget;
        this.testbed = testbed;
        this.runLimit = runLimit;
        this.progress = progress;
        this.stop = stop;
    }

    public Testbed testbed() {
        return testbed;
    }

    public Duration runLimit() {
        return runLimit;
    }

    public Budget budget() {
        return budget;
    }

    public void announce(String newActivity) {
        activity = newActivity;
    }

    public boolean hasFailed(Query query) {
        return failures.containsKey(query.name());
    }

    public List<QueryFile.LeftOut> failures() {
        return failures.entrySet().stream()
                .map(entry -> new QueryFile.LeftOut(entry.getKey(), entry.getValue()))
                .toList();
    }

    /** Empty if the query has failed, now or before. */
    public Optional<Plan> plan(Query query, Settings settings) throws IOException, OutOfTime {
        requireTime();
        return attempt(query, () -> testbed.plan(query, settings));
    }

    /** See {@link Testbed#essence}. */
    public Optional<Object> essence(Query query, Settings settings) throws IOException, OutOfTime {
        requireTime();
        return attempt(query, () -> testbed.essence(query, settings));
    }

    /** Whether the query may take another time under one of these settings than under another. */
    public boolean tellsApart(Query query, List<Settings> contenders) throws IOException, OutOfTime {
        Set<Object> essences = new HashSet<>();
        for (Settings contender : contenders) {
            essence(query, contender).ifPresent(essences::add);
        }
        return essences.size() > 1;
    }

    public Optional<Timing> time(Query query, Settings settings, Duration coldLimit) throws IOException, OutOfTime {
        // The wait counts, so that what is planned for the rest of the time allows for such waits.
        long beforeNanos = budget.usedNanos();
        awaitTurn();
        requireTime();
        Duration limit = limitForEachOf(RUNS_IN_TURN);
        Optional<Timing> timing = attempt(
                query,
                () -> pacer.run(
                        () -> testbed.time(query, settings, Collections.min(List.of(coldLimit, limit)), limit),
                        Timing::mayHaveRead));
        if (timing.isPresent()) {
            budget.recordTurn(query, budget.usedNanos() - beforeNanos);
            if (!limit.equals(runLimit) && timing.get().reached(limit)) {
                throw new OutOfTime();
            }
        }
        return timing;
    }

    /** A scratch cluster has seen the rows already. Another server runs the query again for each plan, and once more. */
    public Optional<Testbed.RowCheck> compareRows(Query query, List<Settings> candidates) throws IOException {
        awaitTurn();
        return attempt(
                query,
                () -> pacer.run(
                        () -> testbed.compareRows(query, candidates, limitForEachOf(candidates.size() + 1)),
                        _ -> true));
    }

    private void awaitTurn() throws IOException {
        pacer.awaitTurn(() -> {
            progress.updateWithinLimit("leaving the disk to the application", Math.min(1, budget.shareUsed()));
            return stop.getAsBoolean() || !budget.left().isPositive();
        });
        requireNotStopped();
    }

    private void requireTime() throws OutOfTime {
        if (!budget.left().isPositive()) {
            throw new OutOfTime();
        }
    }

    private Duration limitForEachOf(int statements) {
        return Collections.min(
                List.of(runLimit, Duration.ofMillis(Math.max(1, budget.left().toMillis() / statements))));
    }

    /** Empty if the query has failed, now or before. */
    public <T> Optional<T> attempt(Query query, Io.Supplier<T> work) throws IOException {
        if (hasFailed(query)) {
            return Optional.empty();
        }
        progress.updateWithinLimit(activity, Math.min(1, budget.shareUsed()));
        try {
            T result = work.get();
            requireNotStopped();
            return Optional.of(result);
        } catch (UnfitQuery unfit) {
            requireNotStopped();
            failures.put(query.name(), String.valueOf(unfit.getMessage()));
            progress.note(query.name() + " is left out: " + unfit.getMessage());
            return Optional.empty();
        } catch (SqlFailure failure) {
            requireNotStopped();
            throw failure;
        }
    }

    /** Asked after each step, since the step in which a stop arrives is cut off and its outcome means nothing. */
    private void requireNotStopped() {
        if (stop.getAsBoolean()) {
            throw new CancellationException("Interrupted.");
        }
    }
}
