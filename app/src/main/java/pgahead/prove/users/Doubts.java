package pgahead.prove.users;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.postgres.settings.Feature;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.QueryContext;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.testbed.UsersServer;
import pgahead.postgres.workload.Query;
import pgahead.prove.result.CandidateResult;
import pgahead.prove.result.ChangeRequest;
import pgahead.prove.result.Outcome;
import pgahead.prove.result.Untested;
import pgahead.prove.trial.InterleavedRuns;
import pgahead.prove.trial.Judgement;
import pgahead.prove.trial.PageCosts;
import pgahead.prove.trial.Scoring;
import pgahead.prove.trial.Starting;

/**
 * What the runs of the user's queries cannot show, and why.
 *
 * @param queries those that have not failed
 */
record Doubts(
        Starting starting,
        List<Query> queries,
        UsersServer server,
        PlanSurvey survey,
        InterleavedRuns runs,
        Schedule schedule,
        Map<Query, QueryContext> contexts) {

    /** Of the time, what the queries with a verdict must have for "keep" to speak for the workload. */
    private static final double LEAST_TESTED_SHARE = 0.5;

    Optional<Untested.Mismatch> mismatch(Query query) {
        return Accounting.mismatch(query, runs.timings(runs.baseline(), query));
    }

    /** The queries that the contender may make slower without that showing in its total. */
    List<Query> atRiskUnder(Settings contender, Scoring scoring) {
        return queries.stream()
                .filter(query -> !runs.areAlike(contender, runs.baseline(), query))
                .filter(query -> !schedule.isTimed(query)
                        // A replay that cannot show a gain can still show that it does not lose.
                        || (mismatch(query).isPresent()
                                && runs.difference(contender, runs.baseline(), query, scoring)
                                                .ratio()
                                        > Judgement.WORTHWHILE_GAIN)
                        // Cached repeats favour the very plans that wait for every page.
                        || (waitsButOnlyRepeats(query)
                                && starting.server().givenCacheHit().isEmpty()
                                && PageCosts.valueOf(contender) < PageCosts.valueOf(runs.baseline())))
                .toList();
    }

    /** What keeps the query from a verdict, or from "no setting helps". */
    Optional<Untested> about(Query query, boolean searched) {
        if (!schedule.isTimed(query)) {
            return Optional.of(Untested.because(Untested.Cause.NO_TIME));
        }
        List<Timing> turns = runs.timings(runs.baseline(), query);
        QueryContext context = contexts.getOrDefault(query, new QueryContext(false, false, false, ""));
        Optional<Untested.Mismatch> mismatch = mismatch(query);
        if (mismatch.isPresent()) {
            return Optional.of(new Untested(
                    Accounting.likelyCause(query, mismatch.get(), turns, context, starting.storage()), mismatch));
        }
        boolean waits = turns.stream().anyMatch(Timing::sawDisk);
        boolean workersUntried = server.isInUse()
                && Feature.ASYNCHRONOUS_IO.isIn(starting.server().version());
        Map<Untested.Cause, Boolean> causes = new LinkedHashMap<>();
        causes.put(Untested.Cause.TABLESPACE, context.tablespaceSettings());
        causes.put(Untested.Cause.CACHED, waitsButOnlyRepeats(query) && schedule.hasOtherLanes(query));
        causes.put(
                Untested.Cause.READ_AHEAD,
                waits && survey.presentPlan(query).mayReadAhead() && (workersUntried || !searched));
        List<Settings> waiting = runs.contenders().stream()
                .filter(contender -> !runs.isCompared(contender, query))
                .toList();
        causes.put(
                Untested.Cause.WHOLE_TABLE,
                survey.hasPlanHeldBack(query)
                        || waiting.stream().anyMatch(contender -> survey.spoilsFirstReads(contender, query)));
        causes.put(Untested.Cause.NO_TIME, !waiting.isEmpty());
        return causes.keySet().stream().filter(causes::get).findFirst().map(Untested::because);
    }

    /** Empty if the judgement's outcome is "proved", or a "keep" that speaks for the workload. */
    Optional<Outcome.Cause> aboutOutcome(
            Judgement judgement, ChangeRequest request, Optional<Settings> advised, boolean ended) {
        Outcome outcome = judgement.outcome();
        if (outcome == Outcome.PROVED) {
            return Optional.empty();
        }
        if (!ended) {
            return Optional.of(Outcome.Cause.INTERRUPTED);
        }
        List<Query> open = judgement.judged().stream()
                .filter(query -> runs.contenders().stream()
                        .anyMatch(contender ->
                                judgement.isOpen(contender) && !runs.areAlike(contender, runs.baseline(), query)))
                .toList();
        if (!queries.stream().allMatch(schedule::isTimed)) {
            return Optional.of(Outcome.Cause.OUT_OF_TIME);
        }
        if (!open.isEmpty()) {
            return Optional.of(
                    open.stream().anyMatch(runs::isOutOfColdRuns)
                            ? Outcome.Cause.FEW_VALUES
                            : open.stream()
                                            .allMatch(
                                                    query -> runs.rounds(runs.baseline(), query) >= Schedule.MAX_ROUNDS)
                                    ? Outcome.Cause.NOISE
                                    : Outcome.Cause.OUT_OF_TIME);
        }
        List<ChangeRequest.Item> notTested = request.with(ChangeRequest.Effect.NOT_TESTED);
        if (outcome == Outcome.NOT_TESTED) {
            return Optional.of(notTested.isEmpty() ? Outcome.Cause.NO_OTHER_PLAN : Outcome.Cause.QUERIES_NOT_TESTED);
        }
        if (outcome == Outcome.UNPROVED || judgement.baselineMs() < LEAST_TESTED_SHARE * request.beforeMs()) {
            return Optional.of(Outcome.Cause.QUERIES_NOT_TESTED);
        }
        boolean sawDisk = request.queries().stream()
                .anyMatch(item -> item.firstReadsWaited().orElse(false));
        return advised.filter(tunes -> !sawDisk && judgement.standing(tunes) == CandidateResult.Standing.NO_GAIN)
                .map(_ -> Outcome.Cause.CACHED_ONLY);
    }

    boolean waitsButOnlyRepeats(Query query) {
        return !runs.comparesCold(query)
                && runs.timings(runs.baseline(), query).stream().anyMatch(Timing::sawDisk);
    }
}
