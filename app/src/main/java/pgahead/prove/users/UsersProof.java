package pgahead.prove.users;

import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Predicate;
import java.util.stream.Stream;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.QueryContext;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.testbed.UsersServer;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QuerySet;
import pgahead.prove.result.Candidate;
import pgahead.prove.result.ChangeRequest;
import pgahead.prove.result.Outcome;
import pgahead.prove.result.ProveResult;
import pgahead.prove.result.ProveResultBuilder;
import pgahead.prove.trial.InterleavedRuns;
import pgahead.prove.trial.Judgement;
import pgahead.prove.trial.Methods;
import pgahead.prove.trial.OutOfTime;
import pgahead.prove.trial.PageCosts;
import pgahead.prove.trial.Preference;
import pgahead.prove.trial.QueryRunner;
import pgahead.prove.trial.Results;
import pgahead.prove.trial.Scoring;
import pgahead.prove.trial.Search;
import pgahead.prove.trial.Starting;
import pgahead.tune.CacheHit;

/**
 * The proof on the user's own queries, on a running server or a copy of it.
 *
 * <p>The largest gains come from other plans, and on a running server each first read leaves fewer pages uncached. So the planner is
 * asked first, the queries whose plans can change are timed next, and the search for finer settings gets what time is left.
 * docs/prove.md gives the method.
 */
public final class UsersProof {
    private static final double SURVEY_ENDS = 0.5;
    private static final double PLANS_SETTLE_BY = 0.45;
    private static final double SHARE_TO_CATCH_UP = 0.15;
    private static final double SEARCH_ENDS = 0.8;

    /** Where queries can be pinned: the server-wide stages have this part of their time, and an open outcome gets up to the second share. */
    private static final double PART_BEFORE_PINS = 0.6;

    private static final double OPEN_OUTCOME_ENDS = 0.75;

    private final Starting starting;
    private final List<Query> queries;
    private final UsersServer server;
    private final QueryRunner runner;
    private final Settings current;
    private final Preference preference;
    private final Search search;
    private final Results results;
    private final Map<Query, QueryContext> contexts = new HashMap<>();
    private Methods methods;
    private Candidates candidates;
    private PlanSurvey survey;
    private InterleavedRuns runs;
    private Schedule schedule;
    private Optional<Pins> pins = Optional.empty();
    private boolean pinsCutShort;
    private boolean searched;
    private boolean ended;

    /** The queries come the heaviest first. The runner's testbed is the server. */
    public UsersProof(
            Starting starting,
            Optional<CacheHit> cacheHit,
            List<Query> queries,
            UsersServer server,
            QueryRunner runner) {
        this.starting = starting;
        this.queries = queries;
        this.server = server;
        this.runner = runner;
        current = starting.current().only(setting -> !server.isInUse() || setting.isPerSession());
        preference = new Preference(
                server.hasColdRuns() ? Scoring.of(starting.server(), starting.storage(), cacheHit) : Scoring.WARM,
                current);
        // Where runs are repeats, a lower concurrency may win only because they are warm.
        int concurrency = Integer.parseInt(current.get(Setting.EFFECTIVE_IO_CONCURRENCY));
        // Reading ahead bears on cold runs alone, and the noise of warm ones would hide it. The runs that judge weigh
        // both.
        search = new Search(
                runner,
                preference.scoring().warmShare() < 1 ? new Preference(Scoring.COLD, current) : preference,
                starting.server(),
                value -> !server.isInUse() || (value > concurrency && value <= Candidates.MAX_LIVE_CONCURRENCY));
        results = new Results(starting, runner, preference);
        methods = Methods.untried(current);
        candidates = new Candidates(runner, starting, methods);
        survey = newSurvey();
        runs = new InterleavedRuns(runner, preference.scoring(), List.of(current));
        schedule = newSchedule();
    }

    /** Whether this returns, throws or is stopped, what has finished stays in {@link #result}. */
    public void run() throws IOException {
        try {
            methods = Methods.tried(server, current);
            candidates = new Candidates(runner, starting, methods);
            survey = newSurvey();
            List<Query> order = surveyPlans();
            begin(order, query -> schedule.hasOtherLanes(query) && schedule.isLikelyToFit(query));
            schedule.settle(part() * PLANS_SETTLE_BY);
            catchUp();
            begin(order, query -> !schedule.hasOtherLanes(query) && schedule.isLikelyToFit(query));
            searchAroundWinner();
            schedule.settle(server.canPin() ? part() * SEARCH_ENDS : 1);
            begin(order, _ -> true);
            catchUp();
            if (server.canPin()) {
                pinPlans();
            } else {
                schedule.settle(1);
            }
            ended = true;
        } catch (CancellationException stopped) {
            // The result says that it did not end.
        }
    }

    public ProveResult.Score score() {
        return preference.scoring().score();
    }

    /**
     * All but where it ran.
     *
     * @param wasCold false if a run that should have been cold may not have been
     */
    public ProveResultBuilder result(boolean wasCold) {
        Judgement judgement = judge();
        List<Query> timed = timed();
        List<Query> notTimed = queries.stream()
                .filter(query -> !timed.contains(query) && !runner.hasFailed(query))
                .toList();
        ChangeRequest request = verdicts(judgement).of(timed, notTimed, query -> doubts().about(query, searched));
        Optional<Outcome.Cause> doubt = wasCold
                ? doubts().aboutOutcome(judgement, request, candidates.advised(), ended)
                : Optional.of(Outcome.Cause.NOT_COLD);
        boolean pinsGain = wasCold
                && request.pinned().stream()
                        .anyMatch(item -> item.pin().orElseThrow().ratio().faster());
        Outcome outcome = pinsGain
                ? Outcome.PROVED
                : doubt.isEmpty() || judgement.outcome() == Outcome.NOT_TESTED ? judgement.outcome() : Outcome.UNPROVED;
        List<Candidate> named = candidates.named(runs.contenders(), judgement.winner());
        Optional<Candidate> winner = named.stream()
                .filter(candidate -> candidate.settings().equals(judgement.winner()))
                .findFirst()
                .filter(_ -> wasCold && !timed.isEmpty());
        return results.of(runs, judgement, named, queries, timed)
                .outcome(outcome)
                .cause(doubt.filter(_ -> !pinsGain))
                .winner(winner.map(Candidate::name))
                .advice(winner.map(best -> results.advice(
                                candidates.essentialsOf(best.settings()),
                                setting -> doubt.isEmpty() && wasVaried(setting, judgement)))
                        .orElse(List.of()))
                .changeRequest(Optional.of(request).filter(_ -> wasCold))
                .complete(ended && notTimed.isEmpty())
                .interrupted(!ended)
                .trusted(wasCold)
                .shortened(Stream.of(ProveResult.Phase.SEARCH, ProveResult.Phase.PINS)
                        .filter(phase -> ended && (phase == ProveResult.Phase.SEARCH ? !searched : pinsCutShort))
                        .toList())
                .refusedMethods(methods.refused())
                .search(search.steps())
                .planStudy(survey.study(runs, judgement.judged(), preference.scoring()));
    }

    /** Returns the queries that the planner was asked about in time, in the order to time them. */
    private List<Query> surveyPlans() throws IOException {
        runner.announce("asking the planner");
        try {
            for (Query query : queries) {
                if (survey.queries().isEmpty() || runner.budget().shareUsed() < SURVEY_ENDS) {
                    survey.add(query);
                }
            }
            runs = new InterleavedRuns(runner, preference.scoring(), candidates.from(survey));
            schedule = newSchedule();
            for (Query query : survey.queries()) {
                runs.assignLanes(query);
            }
            for (Settings contender : runs.contenders()) {
                candidates.findEssentials(contender, survey.queries());
            }
            return survey.byPromise();
        } catch (OutOfTime late) {
            return List.of();
        }
    }

    private void begin(List<Query> order, Predicate<Query> wanted) throws IOException {
        for (Query query : order) {
            if (!schedule.isTimed(query) && wanted.test(query)) {
                schedule.begin(query);
            }
        }
    }

    /** The plans that have waited, from the lowest page cost up, since each may leave less uncached for the next. */
    private void catchUp() throws IOException {
        for (Settings contender : runs.contenders().stream()
                .sorted(Comparator.comparingDouble(PageCosts::valueOf))
                .toList()) {
            if (schedule.catchUp(contender, current, queries)) {
                schedule.settle(catchUpEnds());
            }
        }
    }

    private double catchUpEnds() {
        return Math.min(1, runner.budget().shareUsed() + SHARE_TO_CATCH_UP);
    }

    /** How a query reads ahead is nothing to it while its pages are in shared buffers. */
    private void searchAroundWinner() throws IOException {
        Judgement judgement = judge();
        Settings start = judgement.winner();
        List<Query> reading = judgement.judged().stream()
                .filter(query -> runs.timings(start, query).stream()
                        .flatMap(
                                timing -> timing.runs().stream().filter(run -> !run.first() || timing.comparableCold()))
                        .anyMatch(run -> run.readBlocks() > 0))
                .sorted(Comparator.comparingDouble(query -> -waitMs(start, query)))
                .toList();
        runner.budget().startPhase(part() * SEARCH_ENDS, List.of());
        Settings found = search.improve(
                start, new QuerySet(reading, reading, List.of()), methods.starting(), part() * SEARCH_ENDS);
        runner.budget().startPhase(1, List.of());
        searched = !search.wasCutShort();
        if (!runs.contenders().contains(found)) {
            try {
                candidates.findEssentials(found, survey.queries());
                for (Query query : survey.queries()) {
                    results.notePlans(query, List.of(found));
                }
                runs.enter(found);
                schedule.catchUp(found, start, queries);
                schedule.challenge(found, start, catchUpEnds());
            } catch (OutOfTime late) {
                searched = false;
            }
        }
    }

    /** What its cold runs add to the total, beyond the warm ones. */
    private double waitMs(Settings settings, Query query) {
        return runs.weight(query)
                * runs.timings(settings, query).stream()
                        .mapToDouble(timing -> Scoring.COLD.ms(timing) - timing.warmMs())
                        .average()
                        .orElse(0);
    }

    private double part() {
        return server.canPin() ? PART_BEFORE_PINS : 1;
    }

    private void pinPlans() throws IOException {
        if (judge().outcome() == Outcome.UNPROVED) {
            schedule.settle(OPEN_OUTCOME_ENDS);
        }
        Judgement judgement = judge();
        double totalMs = judgement.baselineMs();
        PinSearch search = newPinSearch(judgement);
        search.run(
                runs, judgement.judged().stream().filter(this::canBeTimedAgain).toList(), totalMs);
        pinsCutShort = search.wasCutShort();
        if (judgement.judged().stream()
                .allMatch(query -> search.best(query, false, totalMs).isEmpty())) {
            schedule.settle(1);
        }
        Judgement last = judge();
        PinSearch standing = last.winner().equals(judgement.winner()) ? search : newPinSearch(last);
        Pins chosen = new Pins(runner, preference.scoring(), standingWinner(last));
        pins = Optional.of(chosen);
        for (Query query : last.judged()) {
            Optional<Settings> own = verdicts(last).ownBest(query).filter(_ -> !doubts().waitsButOnlyRepeats(query));
            own.ifPresent(contender -> runs.alias(query, candidates.essentialsOf(contender), contender));
            chosen.choose(query, standing, runs, own.map(candidates::essentialsOf), totalMs);
        }
    }

    /** Cached repeats say nothing of a query that waits for the disk. */
    private boolean canBeTimedAgain(Query query) {
        return !doubts().waitsButOnlyRepeats(query)
                && !(runs.isOutOfColdRuns(query)
                        && runs.timings(runs.baseline(), query).stream().anyMatch(Timing::firstRunWaited));
    }

    private PinSearch newPinSearch(Judgement judgement) {
        Settings winner = standingWinner(judgement);
        String concurrency = Collections.max(
                Stream.of(winner, candidates.base(server))
                        .map(settings -> settings.get(Setting.EFFECTIVE_IO_CONCURRENCY))
                        .toList(),
                Comparator.comparingInt(Integer::parseInt));
        return new PinSearch(
                runner,
                server,
                PageCosts.of(starting.server()),
                preference.scoring(),
                current,
                winner,
                winner.with(Setting.EFFECTIVE_IO_CONCURRENCY, concurrency));
    }

    /** As it would be applied. */
    private Settings standingWinner(Judgement judgement) {
        Settings essential = candidates.essentialsOf(judgement.winner());
        judgement.judged().forEach(query -> runs.alias(query, essential, judgement.winner()));
        return essential;
    }

    private QueryVerdicts verdicts(Judgement judgement) {
        return new QueryVerdicts(
                runs,
                judgement,
                judgement.winner(),
                preference.scoring(),
                server,
                candidates,
                pins.filter(chosen -> chosen.isFor(candidates.essentialsOf(judgement.winner()))));
    }

    private List<Query> timed() {
        return queries.stream().filter(schedule::isTimed).toList();
    }

    private Judgement judge() {
        List<Query> timed = timed();
        Doubts doubts = doubts();
        return new Judgement(
                runs,
                preference,
                timed,
                timed.stream().filter(query -> doubts.mismatch(query).isEmpty()).toList(),
                contender -> doubts.atRiskUnder(contender, preference.scoring()));
    }

    private Doubts doubts() {
        return new Doubts(
                starting,
                queries.stream().filter(query -> !runner.hasFailed(query)).toList(),
                server,
                survey,
                runs,
                schedule,
                contexts);
    }

    /** The planner was asked about every page cost, so that one counts even where all give the same plans. */
    private boolean wasVaried(Setting setting, Judgement judgement) {
        return setting == Setting.RANDOM_PAGE_COST
                || search.varied(setting)
                || judgement.advisable().stream()
                        .anyMatch(other ->
                                !candidates.essentialsOf(other).get(setting).equals(current.get(setting)));
    }

    private PlanSurvey newSurvey() {
        return new PlanSurvey(runner, server, PageCosts.of(starting.server()), current, candidates.base(server));
    }

    private Schedule newSchedule() {
        return new Schedule(
                runner,
                runs,
                results,
                survey,
                server.canPin() ? part() * PLANS_SETTLE_BY / queries.size() : 1,
                this::judge,
                query -> runner.attempt(query, () -> server.contextOf(query, survey.presentPlan(query)))
                        .ifPresent(context -> contexts.put(query, context)));
    }
}
