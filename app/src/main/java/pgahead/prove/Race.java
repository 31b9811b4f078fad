package pgahead.prove;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import pgahead.testbed.Settings;
import pgahead.testbed.Timing;
import pgahead.workload.Query;

/** Rounds in which settings take turns on each query, with another of them first each time. */
final class Race {
    /** Two runs give a query's noise; after those, one that takes this share of the run limit is not worth more. */
    private static final double SLOW_SHARE = 0.25;

    private record Lane(Settings entrant, Query query) {}

    private final Referee referee;
    private final List<Settings> entrants;
    private final List<Query> queries;
    private final Map<Lane, List<Timing>> timings = new HashMap<>();
    private int rounds;
    private double lastRoundShare;

    Race(Referee referee, List<Settings> entrants, List<Query> queries) {
        this.referee = referee;
        this.entrants = new ArrayList<>(new LinkedHashSet<>(entrants));
        this.queries = new ArrayList<>(queries);
    }

    void runRound() throws IOException, OutOfTime {
        double shareBefore = referee.budget().shareUsed();
        for (Query query : queries) {
            takeTurns(query, rounds);
        }
        rounds++;
        lastRoundShare = referee.budget().shareUsed() - shareBefore;
    }

    /**
     * The first rounds for one more query, which joins the race only once they are done. So whenever time runs out,
     * the queries that have joined can be judged.
     */
    void add(Query query, int firstRounds) throws IOException, OutOfTime {
        double shareBefore = referee.budget().shareUsed();
        for (int round = 0; round < firstRounds; round++) {
            takeTurns(query, round);
        }
        queries.add(query);
        rounds = firstRounds;
        lastRoundShare += (referee.budget().shareUsed() - shareBefore) / firstRounds;
    }

    private void takeTurns(Query query, int round) throws IOException, OutOfTime {
        List<Settings> order = new ArrayList<>(entrants);
        Collections.rotate(order, round + (queries.contains(query) ? queries.indexOf(query) : queries.size()));
        for (Settings entrant : order) {
            List<Timing> earlier = timings.computeIfAbsent(new Lane(entrant, query), _ -> new ArrayList<>());
            if (earlier.size() < 2
                    || earlier.getLast().totalMs()
                            < SLOW_SHARE * referee.runLimit().toMillis()) {
                referee.time(query, entrant, referee.runLimit()).ifPresent(earlier::add);
            }
        }
    }

    int rounds() {
        return rounds;
    }

    /** Whether another round would end before this share of the time is used. */
    boolean hasTimeForRound(double untilShare) {
        return referee.budget().shareUsed() + lastRoundShare < untilShare;
    }

    List<Settings> entrants() {
        return List.copyOf(entrants);
    }

    void retire(Predicate<Settings> beaten) {
        entrants.removeAll(entrants.stream().filter(beaten).toList());
    }

    /** Those that every entrant has run. */
    List<Query> finishedQueries() {
        return queries.stream()
                .filter(query -> !referee.hasFailed(query)
                        && entrants.stream()
                                .noneMatch(entrant -> timings(entrant, query).isEmpty()))
                .toList();
    }

    List<Timing> timings(Settings entrant, Query query) {
        return timings.getOrDefault(new Lane(entrant, query), List.of());
    }

    /** The total of its best times. Noise only adds time, so with few rounds the best is the surest. */
    double bestMs(Settings entrant, Scoring scoring) {
        return finishedQueries().stream()
                .mapToDouble(query -> Collections.min(times(entrant, query, scoring)))
                .sum();
    }

    /** Needs two rounds. */
    Ratio ratio(Settings entrant, Settings baseline, Scoring scoring) {
        return ratio(entrant, baseline, finishedQueries(), scoring);
    }

    Ratio ratio(Settings entrant, Settings baseline, List<Query> over, Scoring scoring) {
        return entrant.equals(baseline)
                ? Ratio.SAME
                : Ratio.of(over.stream()
                        .map(query -> Ratio.Term.of(
                                times(entrant, query, scoring),
                                times(baseline, query, scoring),
                                entrants.stream()
                                        .map(any -> times(any, query, scoring))
                                        .toList()))
                        .toList());
    }

    private List<Double> times(Settings entrant, Query query, Scoring scoring) {
        return timings(entrant, query).stream().map(scoring::ms).toList();
    }
}
