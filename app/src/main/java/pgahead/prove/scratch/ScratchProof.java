package pgahead.prove.scratch;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Testbed;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QuerySet;
import pgahead.prove.result.Candidate;
import pgahead.prove.result.CandidateResult;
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

/**
 * The proof on a scratch cluster. It searches around tune's advice, studies the plans, and then judges the candidates on fresh runs,
 * which alone decide. docs/prove.md gives the method.
 */
public final class ScratchProof {
    private static final double SEARCH_ENDS = 0.3;
    private static final double PLAN_STUDY_ENDS = 0.6;

    /** Only the first rounds may go on past the time allowed, and only to this share of it. */
    private static final double LAST_SHARE = 1.1;

    private static final int USUAL_ROUNDS = 10;

    /** While the outcome is open and there is time. */
    private static final int MAX_ROUNDS = 100;

    private final Starting starting;
    private final QuerySet queries;
    private final QueryRunner runner;
    private final Settings current;
    private final Settings advised;
    private final Preference preference;
    private final Search search;
    private final PlanStudy study;
    private final Results results;
    private final List<Candidate> candidates = new ArrayList<>();
    private final List<Query> timed = new ArrayList<>();
    private final List<ProveResult.Phase> shortened = new ArrayList<>();
    private Methods methods;
    private InterleavedRuns runs;
    private int rounds;
    private boolean ended;

    public ScratchProof(Starting starting, QuerySet queries, QueryRunner runner) {
        this.starting = starting;
        this.queries = queries;
        this.runner = runner;
        current = starting.current();
        advised = testable(starting.advised(current).orElse(current));
        preference = new Preference(Scoring.of(starting.server(), starting.storage(), Optional.empty()), current);
        search = new Search(runner, preference, starting.server(), _ -> true);
        study = new PlanStudy(
                runner, preference.scoring(), PageCosts.of(starting.server()).valuesWith(current, advised));
        results = new Results(starting, runner, preference);
        methods = Methods.untried(current);
        runs = new InterleavedRuns(runner, preference.scoring(), List.of(current));
    }

    /** Whether this returns, throws or is stopped, what has finished stays in {@link #result}. */
    public void run() throws IOException {
        try {
            methods = Methods.tried(runner.testbed(), current);
            Settings start = methods.runnable(advised);
            Settings found = studyPlans(searchAround(start));
            candidates.add(new Candidate(Candidate.DEFAULT, current));
            candidates.add(new Candidate(Candidate.ADVISED, start));
            if (!found.equals(start)) {
                candidates.add(new Candidate(Candidate.MEASURED, found));
            }
            candidates.add(
                    new Candidate(Candidate.RULE_OF_THUMB, methods.runnable(testable(starting.ruleOfThumb(current)))));
            runs = new InterleavedRuns(
                    runner,
                    preference.scoring(),
                    candidates.stream().map(Candidate::settings).toList());
            runFirstRounds();
            runFurtherRounds();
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
        Optional<Outcome.Cause> distrust = !wasCold
                ? Optional.of(Outcome.Cause.NOT_COLD)
                : Optional.of(Outcome.Cause.WRONG_ROWS)
                        .filter(_ -> timed.stream().anyMatch(query -> results.rowsOf(query) == Testbed.Rows.DIFFERENT));
        boolean allTimed = timed.size() == queries.all().size();
        Outcome outcome = distrust.isPresent() || (judgement.outcome() == Outcome.KEEP && !allTimed)
                ? Outcome.UNPROVED
                : judgement.outcome();
        boolean decided = outcome == Outcome.PROVED || outcome == Outcome.KEEP;
        Outcome.Cause cause = distrust.orElse(
                !ended
                        ? Outcome.Cause.INTERRUPTED
                        : rounds == MAX_ROUNDS ? Outcome.Cause.NOISE : Outcome.Cause.OUT_OF_TIME);
        Optional<Candidate> winner = candidates.stream()
                .filter(candidate -> candidate.settings().equals(judgement.winner()))
                .findFirst()
                .filter(_ -> distrust.isEmpty() && !timed.isEmpty());
        return results.of(runs, judgement, candidates, queries.all(), timed)
                .outcome(outcome)
                .cause(Optional.of(cause).filter(_ -> !decided))
                .winner(winner.map(Candidate::name))
                .advice(winner.map(best -> results.advice(best.settings(), setting -> decided && wasVaried(setting)))
                        .orElse(List.of()))
                .complete(ended && allTimed)
                .interrupted(!ended)
                .trusted(distrust.isEmpty())
                .shortened(shortened)
                .refusedMethods(methods.refused())
                .search(search.steps())
                .planStudy(study.result());
    }

    /** The tables are too small for the cache's size to bear on their plans, so no candidate changes it. */
    private Settings testable(Settings settings) {
        return settings.with(Setting.EFFECTIVE_CACHE_SIZE, current.get(Setting.EFFECTIVE_CACHE_SIZE));
    }

    private boolean wasVaried(Setting setting) {
        return search.varied(setting)
                || runs.contenders().stream()
                        .anyMatch(other -> !other.get(setting).equals(current.get(setting)));
    }

    /** The built-in scans have their plans fixed, so how they read ahead can be settled before the plans. */
    private Settings searchAround(Settings start) throws IOException {
        runner.budget().startPhase(SEARCH_ENDS, queries.all());
        Settings found = search.improve(start, queries, methods.starting(), SEARCH_ENDS);
        if (search.wasCutShort()) {
            shortened.add(ProveResult.Phase.SEARCH);
        }
        return found;
    }

    private Settings studyPlans(Settings start) throws IOException {
        runner.budget().startPhase(PLAN_STUDY_ENDS, queries.all());
        try {
            study.run(start, queries);
            Settings found = study.improve(start, current, search, PLAN_STUDY_ENDS);
            if (search.wasCutShort() && shortened.isEmpty()) {
                shortened.add(ProveResult.Phase.PLAN_STUDY);
            }
            return found;
        } catch (OutOfTime late) {
            shortened.add(ProveResult.Phase.PLAN_STUDY);
            return start;
        }
    }

    /** Query by query, so that whenever time runs out, those that have finished can be judged. */
    private void runFirstRounds() throws IOException {
        runner.budget().startPhase(LAST_SHARE, List.of());
        runner.announce("confirming, rounds 1 and 2");
        for (Query query : queries.all()) {
            try {
                if (query.kind() != Query.Kind.MAINTENANCE) {
                    results.notePlans(query, runs.contenders());
                }
                for (int round = 0; round < InterleavedRuns.LEAST_ROUNDS; round++) {
                    runs.runRound(query, runs.contenders());
                }
            } catch (OutOfTime late) {
                // A quicker query may still fit.
                continue;
            }
            timed.add(query);
            results.compareRows(query, runs.contenders());
        }
        rounds = InterleavedRuns.LEAST_ROUNDS;
    }

    private void runFurtherRounds() throws IOException {
        runner.budget().startPhase(1, List.of());
        try {
            while (!timed.isEmpty() && rounds < MAX_ROUNDS) {
                Judgement judgement = judge();
                boolean open = runs.contenders().stream().anyMatch(judgement::isOpen);
                if (!open && (rounds >= USUAL_ROUNDS || !runs.hasTimeForRound(timed, 1))) {
                    return;
                }
                // A clear loser's runs are the longest, and the time serves the others better.
                List<Settings> racing = runs.contenders().stream()
                        .filter(contender -> judgement.standing(contender) != CandidateResult.Standing.SLOWER)
                        .toList();
                runner.announce("confirming, round " + (rounds + 1));
                for (Query query : timed) {
                    runs.runRound(query, racing);
                    results.compareRows(query, runs.contenders());
                }
                rounds++;
            }
        } catch (OutOfTime late) {
            // The queries that had this round keep it.
        }
    }

    private Judgement judge() {
        List<Query> untimed =
                queries.all().stream().filter(query -> !timed.contains(query)).toList();
        return new Judgement(runs, preference, List.copyOf(timed), List.copyOf(timed), _ -> untimed);
    }
}
