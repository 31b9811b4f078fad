package pgahead.prove;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import pgahead.measure.Turns;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;

/** Rounds in which settings take turns on each query. */
final class InterleavedRuns {
    /** Two runs give a query's noise; after those, one that takes this share of the run limit is not worth more. */
    private static final double SLOW_SHARE = 0.25;

    private record Lane(Settings contender, Query query) {}

    private final QueryRunner runner;
    private final List<Settings> contenders;
    private final List<Query> queries;
    private final Map<Lane, List<Timing>> timings = new HashMap<>();
    private int rounds;
    private double lastRoundShare;

    InterleavedRuns(QueryRunner runner, List<Settings> contenders, List<Query> queries) {
        this.runner = runner;
        this.contenders = new ArrayList<>(new LinkedHashSet<>(contenders));
        this.queries = new ArrayList<>(queries);
    }

    void runRound() throws IOException, OutOfTime {
        double shareBefore = runner.budget().shareUsed();
        for (Query query : queries) {
            takeTurns(query, rounds);
        }
        rounds++;
        lastRoundShare = runner.budget().shareUsed() - shareBefore;
    }

    /**
     * The first rounds for one more query, which joins the runs only once they are done. So whenever time runs out,
     * the queries that have joined can be judged.
     */
    void add(Query query, int firstRounds) throws IOException, OutOfTime {
        double shareBefore = runner.budget().shareUsed();
        for (int round = 0; round < firstRounds; round++) {
            takeTurns(query, round);
        }
        queries.add(query);
        rounds = firstRounds;
        lastRoundShare += (runner.budget().shareUsed() - shareBefore) / firstRounds;
    }

    private void takeTurns(Query query, int round) throws IOException, OutOfTime {
        int place = queries.contains(query) ? queries.indexOf(query) : queries.size();
        for (Settings contender : Turns.inRound(contenders, round + place)) {
            List<Timing> earlier = timings.computeIfAbsent(new Lane(contender, query), _ -> new ArrayList<>());
            if (earlier.size() < 2
                    || earlier.getLast().totalMs()
                            < SLOW_SHARE * runner.runLimit().toMillis()) {
                runner.time(query, contender, runner.runLimit()).ifPresent(earlier::add);
            }
        }
    }

    int rounds() {
        return rounds;
    }

    /** Whether another round would end before this share of the time is used. */
    boolean hasTimeForRound(double untilShare) {
        return runner.budget().shareUsed() + lastRoundShare < untilShare;
    }

    List<Settings> contenders() {
        return List.copyOf(contenders);
    }

    void retire(Predicate<Settings> beaten) {
        contenders.removeAll(contenders.stream().filter(beaten).toList());
    }

    /** Those that every contender has run. */
    List<Query> finishedQueries() {
        return queries.stream()
                .filter(query -> !runner.hasFailed(query)
                        && contenders.stream()
                                .noneMatch(
                                        contender -> timings(contender, query).isEmpty()))
                .toList();
    }

    List<Timing> timings(Settings contender, Query query) {
        return timings.getOrDefault(new Lane(contender, query), List.of());
    }

    /** The total of its best times. Noise only adds time, so with few rounds the best is the surest. */
    double bestMs(Settings contender, Scoring scoring) {
        return finishedQueries().stream()
                .mapToDouble(query -> Collections.min(times(contender, query, scoring)))
                .sum();
    }

    /** Needs two rounds. */
    Ratio ratio(Settings contender, Settings baseline, Scoring scoring) {
        return ratio(contender, baseline, finishedQueries(), scoring);
    }

    Ratio ratio(Settings contender, Settings baseline, List<Query> over, Scoring scoring) {
        return contender.equals(baseline)
                ? Ratio.SAME
                : Ratio.of(over.stream()
                        .map(query -> Ratio.Term.of(
                                times(contender, query, scoring),
                                times(baseline, query, scoring),
                                contenders.stream()
                                        .map(any -> times(any, query, scoring))
                                        .toList()))
                        .toList());
    }

    private List<Double> times(Settings contender, Query query, Scoring scoring) {
        return timings(contender, query).stream().map(scoring::ms).toList();
    }
}
