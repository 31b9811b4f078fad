package pgahead.prove;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import pgahead.common.Samples;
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
        this.queries = queries;
    }

    void runRound() throws IOException {
        double shareBefore = referee.shareUsed();
        for (int index = 0; index < queries.size(); index++) {
            List<Settings> order = new ArrayList<>(entrants);
            Collections.rotate(order, rounds + index);
            for (Settings entrant : order) {
                List<Timing> earlier =
                        timings.computeIfAbsent(new Lane(entrant, queries.get(index)), _ -> new ArrayList<>());
                if (earlier.size() < 2
                        || earlier.getLast().totalMs()
                                < SLOW_SHARE * referee.runLimit().toMillis()) {
                    referee.time(queries.get(index), entrant, referee.runLimit())
                            .ifPresent(earlier::add);
                }
            }
        }
        rounds++;
        lastRoundShare = referee.shareUsed() - shareBefore;
    }

    int rounds() {
        return rounds;
    }

    /** Whether another round would end before this share of the time is used. */
    boolean hasTimeForRound(double untilShare) {
        return referee.shareUsed() + lastRoundShare < untilShare;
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

    /** The geometric mean of its best times. Noise only adds time, so with few rounds the best is the surest. */
    double bestMs(Settings entrant, Scoring scoring) {
        return Samples.geometricMean(finishedQueries().stream()
                .flatMap(query -> scoring.times().stream().map(time -> Collections.min(times(entrant, query, time))))
                .toList());
    }

    /** Needs two rounds. */
    Ratio ratio(Settings entrant, Settings baseline, List<Query> over, Scoring scoring) {
        return entrant.equals(baseline)
                ? Ratio.SAME
                : Ratio.of(over.stream()
                        .flatMap(query -> scoring.times().stream()
                                .map(time -> Ratio.Term.of(
                                        times(entrant, query, time),
                                        times(baseline, query, time),
                                        entrants.stream()
                                                .map(any -> times(any, query, time))
                                                .toList())))
                        .toList());
    }

    private List<Double> times(Settings entrant, Query query, ToDoubleFunction<Timing> time) {
        return timings(entrant, query).stream().map(time::applyAsDouble).toList();
    }
}
