package pgahead.prove.users;

import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import pgahead.measure.Ratio;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;
import pgahead.prove.trial.InterleavedRuns;
import pgahead.prove.trial.Judgement;
import pgahead.prove.trial.OutOfTime;
import pgahead.prove.trial.QueryRunner;
import pgahead.prove.trial.Results;
import pgahead.util.Io;

/** Which of the user's queries runs next, and under which candidates. Runs load the server, so each must be able to tell something. */
final class Schedule {
    /** Before a gain is left at what its interval says. With fewer, the interval is too wide to be of use. */
    private static final int USUAL_ROUNDS = 6;

    /** By then more rounds narrow no interval. */
    static final int MAX_ROUNDS = 400;

    /** What one query's usual rounds may take of the time, while others wait for their first. */
    private static final double MAX_SHARE_FOR_ONE = 0.25;

    /** Another plan is cut off when it has taken this many times as long as the present one, and this share of the time. */
    private static final double PATIENCE = 8;

    private static final double LEAST_PATIENCE_SHARE = 0.04;

    private final QueryRunner runner;
    private final InterleavedRuns runs;
    private final Results results;
    private final PlanSurvey survey;
    private final double shareForOne;
    private final Supplier<Judgement> judge;
    private final Io.Consumer<Query> afterFirstRounds;
    private final Set<Query> timed = new HashSet<>();

    Schedule(
            QueryRunner runner,
            InterleavedRuns runs,
            Results results,
            PlanSurvey survey,
            double shareForOne,
            Supplier<Judgement> judge,
            Io.Consumer<Query> afterFirstRounds) {
        this.runner = runner;
        this.runs = runs;
        this.results = results;
        this.survey = survey;
        this.shareForOne = Math.min(MAX_SHARE_FOR_ONE, shareForOne);
        this.judge = judge;
        this.afterFirstRounds = afterFirstRounds;
    }

    /** Whether it has had its first rounds. */
    boolean isTimed(Query query) {
        return timed.contains(query) && !runner.hasFailed(query);
    }

    boolean hasOtherLanes(Query query) {
        return runs.onePerLane(query, runs.contenders()).size() > 1;
    }

    /** By its logged time. A query that may not fit waits until the others have had their turn. */
    boolean isLikelyToFit(Query query) {
        return query.use().orElseThrow().meanLoggedMs() * (InterleavedRuns.LEAST_ROUNDS + 1)
                < (double) runner.budget().left().toMillis();
    }

    /** Its first rounds, the check of its rows, and then its usual rounds. Plans that would spoil first reads wait for {@link #catchUp}. */
    void begin(Query query) throws IOException {
        double until = runner.budget().shareUsed() + shareForOne;
        runner.announce("timing " + query.name());
        try {
            List<Settings> harmless = runs.contenders().stream()
                    .filter(contender -> !survey.spoilsFirstReads(contender, query))
                    .toList();
            results.notePlans(query, runs.contenders());
            if (!runFirstRounds(query, harmless)) {
                return;
            }
            timed.add(query);
            results.compareRows(query, harmless);
            afterFirstRounds.accept(query);
            for (int round = InterleavedRuns.LEAST_ROUNDS; round < USUAL_ROUNDS; round++) {
                List<Settings> open = openLanes(query, judge.get());
                if (open.isEmpty() || !runs.hasTimeForRound(List.of(query), until)) {
                    return;
                }
                runRound(query, open);
            }
        } catch (OutOfTime late) {
            // What it has had stands, and a quicker query may still fit.
        }
    }

    /** The first rounds of a candidate that has waited, or that the search has found, by turns with a rival. Returns whether it needed any. */
    boolean catchUp(Settings contender, Settings rival, List<Query> queries) throws IOException {
        List<Query> lacking = queries.stream()
                .filter(query -> isTimed(query) && !runs.isCompared(contender, query))
                .toList();
        if (lacking.stream().anyMatch(runs::isOutOfColdRuns)) {
            return false;
        }
        try {
            for (Query query : lacking) {
                runner.announce("timing " + query.name() + " again");
                if (runFirstRounds(query, List.of(rival, contender))) {
                    results.compareRows(
                            query,
                            runs.contenders().stream()
                                    .filter(other -> runs.isCompared(other, query))
                                    .toList());
                }
            }
        } catch (OutOfTime late) {
            // Without its rounds of every query, it cannot win.
        }
        return !lacking.isEmpty();
    }

    /** A latecomer must be proved better than the winner to take its place. It gets more rounds for that, while it looks it. */
    void challenge(Settings latecomer, Settings winner, double untilShare) throws IOException {
        try {
            for (int round = InterleavedRuns.LEAST_ROUNDS; round < USUAL_ROUNDS; round++) {
                Judgement judgement = judge.get();
                List<Query> differing = judgement.judged().stream()
                        .filter(query -> !runs.areAlike(latecomer, winner, query) && !runs.isOutOfColdRuns(query))
                        .toList();
                if (!judgement.winner().equals(winner)
                        || !judgement.advisable().contains(latecomer)
                        || Pins.NEARLY_AS_GOOD * judgement.relativeTime(latecomer) > judgement.relativeTime(winner)
                        || !runs.hasTimeForRound(differing, untilShare)) {
                    return;
                }
                for (Query query : differing) {
                    runner.announce("timing " + query.name() + " again");
                    runRound(query, List.of(winner, latecomer));
                }
            }
        } catch (OutOfTime late) {
            // The winner stands.
        }
    }

    /** More rounds wherever they could still decide something, until this share of the time is used. */
    void settle(double untilShare) throws IOException {
        Set<Query> tooSlow = new HashSet<>();
        for (boolean ranAny = true; ranAny; ) {
            ranAny = false;
            Judgement judgement = judge.get();
            for (Query query : judgement.judged()) {
                List<Settings> open = openLanes(query, judgement);
                // Each look at the intervals is another chance to be misled, so they grow rarer as the rounds go on.
                int rounds = open.stream()
                        .mapToInt(contender -> Math.max(1, runs.rounds(contender, query) / 3))
                        .min()
                        .orElse(0);
                runner.announce("timing " + query.name() + " again");
                try {
                    while (rounds-- > 0
                            && !tooSlow.contains(query)
                            && runs.hasTimeForRound(List.of(query), untilShare)) {
                        runRound(query, open);
                        ranAny = true;
                    }
                } catch (OutOfTime late) {
                    tooSlow.add(query);
                }
            }
        }
    }

    /** One contender for each of the query's lanes that more rounds could tell something of. */
    List<Settings> openLanes(Query query, Judgement judgement) {
        if (!judgement.judged().contains(query) || runner.hasFailed(query) || runs.isOutOfColdRuns(query)) {
            return List.of();
        }
        List<Settings> open = judgement.advisable().stream()
                .filter(contender -> runs.rounds(contender, query) < MAX_ROUNDS)
                .filter(contender -> {
                    Ratio ratio = judgement.ofQuery(contender, query);
                    return judgement.isOpen(contender)
                            || judgement.isSuspect(contender)
                            || (!ratio.faster() && !ratio.rulesOutGain(Judgement.WORTHWHILE_GAIN))
                            || (!ratio.slower() && runs.rounds(contender, query) < USUAL_ROUNDS);
                })
                .toList();
        return runs.onePerLane(query, open).stream().skip(1).toList();
    }

    /** Returns whether all can now be compared. One round may be lost, where first reads give way to repeats in the middle of it. */
    private boolean runFirstRounds(Query query, List<Settings> contenders) throws IOException, OutOfTime {
        BooleanSupplier done = () -> contenders.stream().allMatch(contender -> runs.isCompared(contender, query));
        for (int round = 0; round <= InterleavedRuns.LEAST_ROUNDS && !done.getAsBoolean(); round++) {
            runRound(query, contenders);
        }
        return done.getAsBoolean();
    }

    private void runRound(Query query, List<Settings> contenders) throws IOException, OutOfTime {
        runs.runRound(query, contenders, _ -> patienceFor(query));
    }

    private Duration patienceFor(Query query) {
        double slowestMs = runs.timings(runs.baseline(), query).stream()
                .mapToDouble(Timing::totalMs)
                .max()
                .orElse(0);
        double leastMs = LEAST_PATIENCE_SHARE * (double) runner.budget().all().toMillis();
        return Duration.ofMillis((long) Math.max(PATIENCE * slowestMs, leastMs));
    }
}
