package pgahead.prove;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import pgahead.measure.Ratio;
import pgahead.measure.Samples;
import pgahead.measure.Turns;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;

/** Rounds in which settings take turns on each query. Settings that cannot differ for a query share its runs. */
final class InterleavedRuns {
    /** Two runs give a query's noise; after those, one that takes this share of the run limit is not worth more. */
    private static final double SLOW_SHARE = 0.25;

    private record Entrant(Settings contender, Query query) {}

    private record Lane(Object essence, Query query) {}

    private final QueryRunner runner;
    private final Scoring scoring;
    private final List<Settings> contenders;
    private final List<Query> queries;
    private final Map<Entrant, Lane> lanes = new HashMap<>();
    private final Map<Lane, List<Timing>> timings = new HashMap<>();
    private int rounds;
    private double lastRoundShare;

    /** Queries are weighed by their scores under the first contender, which is never retired. */
    InterleavedRuns(QueryRunner runner, Scoring scoring, List<Settings> contenders, List<Query> queries) {
        this.runner = runner;
        this.scoring = scoring;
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
     * The first rounds for one more query, which joins the runs only once they are done. So whenever time runs out, the
     * queries that have joined can be judged.
     */
    void add(Query query, int firstRounds) throws IOException, OutOfTime {
        double shareBefore = runner.budget().shareUsed();
        for (int round = 0; round < firstRounds; round++) {
            takeTurns(query, round);
        }
        queries.add(query);
        rounds = firstRounds;
        lastRoundShare += isSettled(query) ? 0 : (runner.budget().shareUsed() - shareBefore) / firstRounds;
    }

    private void takeTurns(Query query, int round) throws IOException, OutOfTime {
        int place = queries.contains(query) ? queries.indexOf(query) : queries.size();
        for (Settings contender : contenders) {
            runner.essence(query, contender)
                    .ifPresent(essence -> lanes.put(new Entrant(contender, query), new Lane(essence, query)));
        }
        Set<Lane> taken = new HashSet<>();
        for (Settings contender : Turns.inRound(contenders, round + place)) {
            Lane lane = lanes.get(new Entrant(contender, query));
            if (lane != null && taken.add(lane)) {
                List<Timing> earlier = timings.computeIfAbsent(lane, _ -> new ArrayList<>());
                if (earlier.size() < 2
                        || (!isSettled(query)
                                && earlier.getLast().totalMs()
                                        < SLOW_SHARE * runner.runLimit().toMillis())) {
                    runner.time(query, contender, runner.runLimit()).ifPresent(earlier::add);
                }
            }
        }
    }

    /** Whether it is one of the user's queries, and all contenders are the same to it. More runs would only load the server. */
    boolean isSettled(Query query) {
        return query.use().isPresent() && distinctContenders(query).size() == 1;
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
                                .noneMatch(contender ->
                                        allTimings(contender, query).isEmpty()))
                .toList();
    }

    /** Those that can be compared with the other contenders'. */
    List<Timing> timings(Settings contender, Query query) {
        Stream<Timing> all = allTimings(contender, query).stream();
        return (comparesCold(query) ? all.filter(Timing::comparableCold) : all.map(Timing::withoutComparableCold))
                .toList();
    }

    /** Whether every contender has had cold runs of its own, and enough of them to show their noise. */
    boolean comparesCold(Query query) {
        return contenders.stream()
                .map(contender -> allTimings(contender, query))
                .allMatch(all -> all.stream().filter(Timing::comparableCold).count() >= Math.min(2, all.size()));
    }

    /** The total of its best times. Noise only adds time, so with few rounds the best is the surest. */
    double bestMs(Settings contender) {
        return finishedQueries().stream()
                .mapToDouble(query -> Collections.min(times(contender, query, scoring)))
                .sum();
    }

    /** The weighted total of its scores, which is what ratios compare. */
    double totalMs(Settings contender, List<Query> over) {
        return over.stream()
                .mapToDouble(query -> Samples.geometricMean(times(contender, query, scoring)))
                .sum();
    }

    /** Needs two rounds. */
    Ratio ratio(Settings contender, Settings baseline, Scoring by) {
        return ratio(contender, baseline, finishedQueries(), by);
    }

    Ratio ratio(Settings contender, Settings baseline, List<Query> over, Scoring by) {
        return Totals.of(
                over.stream().map(query -> term(contender, baseline, query, by)).toList());
    }

    private Totals.Term term(Settings contender, Settings baseline, Query query, Scoring by) {
        List<Double> before = times(baseline, query, by);
        if (sharesLane(contender, baseline, query)) {
            return Totals.Term.shared(before);
        }
        List<List<Double>> all = distinctContenders(query).stream()
                .map(any -> times(any, query, by))
                .toList();
        boolean paired = query.use().isPresent()
                && comparesCold(query)
                && before.size() >= 3
                && all.stream().allMatch(times -> times.size() == before.size());
        return paired
                ? Totals.Term.pairedByRound(times(contender, query, by), before, all)
                : Totals.Term.of(times(contender, query, by), before, all);
    }

    private boolean sharesLane(Settings one, Settings other, Query query) {
        return Objects.equals(lanes.get(new Entrant(one, query)), lanes.get(new Entrant(other, query)));
    }

    private List<Settings> distinctContenders(Query query) {
        List<Settings> distinct = new ArrayList<>();
        contenders.stream()
                .filter(next -> distinct.stream().noneMatch(known -> sharesLane(known, next, query)))
                .forEachOrdered(distinct::add);
        return distinct;
    }

    private List<Timing> allTimings(Settings contender, Query query) {
        return Optional.ofNullable(lanes.get(new Entrant(contender, query)))
                .map(timings::get)
                .orElse(List.of());
    }

    private List<Double> times(Settings contender, Query query, Scoring by) {
        double weight = query.weight(Samples.geometricMean(
                timings(contenders.getFirst(), query).stream().map(scoring::ms).toList()));
        return timings(contender, query).stream()
                .map(timing -> weight * by.ms(timing))
                .toList();
    }
}
