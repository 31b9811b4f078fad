package pgahead.prove.trial;

import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import pgahead.measure.Difference;
import pgahead.measure.Samples;
import pgahead.measure.Turns;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;

/**
 * Rounds in which settings take turns on a query. Settings that cannot differ for a query share a lane, and so its runs. Two lanes
 * are compared round by round, which cancels what a round has in common: the host's load, the cache, and on a copy the values.
 */
public final class InterleavedRuns {
    /** The fewest that show the noise. */
    public static final int LEAST_ROUNDS = 2;

    /**
     * Taking turns does not make two lanes quite alike: one comes first in a round, or finds other pages in the processor's cache. No
     * number of rounds averages that out.
     */
    private static final double DRIFT_BETWEEN_LANES = 0.025;

    private static final int ROUNDS_TO_SHOW_CACHED = 3;

    /** A read from the kernel's cache can cost as much as a fast disk's, as when its buffer is new. It is far cheaper than this disk's. */
    private static final double LEAST_SHARE_OF_FIRST_WAIT = 0.2;

    private static final class Lane {
        final NavigableMap<Integer, Timing> byRound = new TreeMap<>();
    }

    private record Pairing(Lane lane, Lane other, Scoring by) {}

    /** One query's lanes. */
    private static final class Track {
        final Query query;
        final Map<Object, Lane> byEssence = new HashMap<>();
        final Map<Settings, Lane> byContender = new HashMap<>();

        /** The candidates are many and share few lanes, so these are kept until the next run. */
        final Map<Pairing, Difference> differences = new HashMap<>();

        final Map<Lane, Map<Integer, Timing>> comparable = new HashMap<>();
        int rounds;
        double lastRoundShare;

        Track(Query query) {
            this.query = query;
        }
    }

    private final QueryRunner runner;
    private final Scoring scoring;
    private final Set<Settings> contenders;
    private final Settings baseline;
    private final Map<String, Track> tracks = new LinkedHashMap<>();

    /** The first contender is the baseline, which runs in every round. */
    public InterleavedRuns(QueryRunner runner, Scoring scoring, List<Settings> contenders) {
        this.runner = runner;
        this.scoring = scoring;
        this.contenders = new LinkedHashSet<>(contenders);
        baseline = contenders.getFirst();
    }

    public Settings baseline() {
        return baseline;
    }

    public List<Settings> contenders() {
        return List.copyOf(contenders);
    }

    /** A latecomer, which has only the rounds from now on, but for the lanes that it shares. */
    public void enter(Settings contender) throws IOException, OutOfTime {
        contenders.add(contender);
        for (Track track : tracks.values()) {
            assignLanes(track.query);
        }
    }

    /** Asks which contenders are the same to the query. It runs nothing. */
    public void assignLanes(Query query) throws IOException, OutOfTime {
        Track track = trackOf(query);
        for (Settings contender : contenders) {
            if (!track.byContender.containsKey(contender)) {
                runner.essence(query, contender)
                        .ifPresent(essence -> track.byContender.put(
                                contender, track.byEssence.computeIfAbsent(essence, _ -> new Lane())));
            }
        }
    }

    /** For settings that are known to be the same to the query as a contender. */
    public void alias(Query query, Settings same, Settings contender) {
        trackOf(query).byContender.putIfAbsent(same, laneOf(contender, query));
    }

    /** A contender for this query alone. Returns whether it is the first in its lane. */
    public boolean enterFor(Query query, Settings contender) throws IOException, OutOfTime {
        assignLanes(query);
        Track track = trackOf(query);
        int lanes = track.byEssence.size();
        runner.essence(query, contender)
                .ifPresent(essence ->
                        track.byContender.put(contender, track.byEssence.computeIfAbsent(essence, _ -> new Lane())));
        return track.byEssence.size() > lanes;
    }

    public void runRound(Query query, List<Settings> challengers) throws IOException, OutOfTime {
        runRound(query, challengers, _ -> runner.runLimit());
    }

    /** One turn for the baseline and for each other lane of the challengers, whose first runs get only {@code patience}. */
    public void runRound(Query query, List<Settings> challengers, Function<Settings, Duration> patience)
            throws IOException, OutOfTime {
        assignLanes(query);
        Track track = trackOf(query);
        double shareBefore = runner.budget().shareUsed();
        // Counted first, so that a round that is cut off keeps its number to itself.
        int round = track.rounds++;
        runner.testbed().beginRound(query);
        for (Settings contender : Turns.inRound(onePerLane(query, challengers), round)) {
            runner.time(query, contender, contender.equals(baseline) ? runner.runLimit() : patience.apply(contender))
                    .ifPresent(timing -> laneOf(contender, query).byRound.put(round, timing));
            track.differences.clear();
            track.comparable.clear();
        }
        track.lastRoundShare = runner.budget().shareUsed() - shareBefore;
    }

    /** The baseline, and after it the first of these in each other lane. */
    public List<Settings> onePerLane(Query query, List<Settings> some) {
        Set<Lane> seen = new HashSet<>();
        return Stream.concat(Stream.of(baseline), some.stream())
                .filter(contender -> seen.add(laneOf(contender, query)))
                .toList();
    }

    Settings firstInLane(Settings contender, Query query) {
        return contenders.stream()
                .filter(known -> areAlike(known, contender, query))
                .findFirst()
                .orElseThrow();
    }

    /** Whether another round of these would end before this share of the time is used. */
    public boolean hasTimeForRound(List<Query> queries, double untilShare) {
        return runner.budget().shareUsed()
                        + queries.stream()
                                .mapToDouble(query -> trackOf(query).lastRoundShare)
                                .sum()
                < untilShare;
    }

    /** Those that have been run, and have not failed. */
    public List<Query> timedQueries() {
        return tracks.values().stream()
                .map(track -> track.query)
                .filter(query -> !runner.hasFailed(query)
                        && !laneOf(baseline, query).byRound.isEmpty())
                .toList();
    }

    /** False also where nobody has asked the planner. */
    public boolean areAlike(Settings first, Settings second, Query query) {
        return first.equals(second) || laneOf(first, query).equals(laneOf(second, query));
    }

    /** The rounds in which it can be compared with the baseline. */
    public int rounds(Settings contender, Query query) {
        return commonRounds(contender, baseline, query).size();
    }

    /** Those that can be compared, oldest first: the turns with cold runs, if the query has them. */
    public List<Timing> timings(Settings contender, Query query) {
        return List.copyOf(comparable(contender, query).values());
    }

    /** Whether the query has had cold runs that can be compared, and enough of them to show their noise. */
    public boolean comparesCold(Query query) {
        Collection<Timing> all = laneOf(baseline, query).byRound.values();
        return all.stream().filter(Timing::comparableCold).count() >= Math.min(LEAST_ROUNDS, all.size());
    }

    /** Whether more rounds could not be compared with its first: its values are used up, or its pages are cached by now. */
    public boolean isOutOfColdRuns(Query query) {
        return comparesCold(query)
                && (trackOf(query).byEssence.values().stream()
                                .flatMap(lane -> lane.byRound.values().stream())
                                .anyMatch(timing -> !timing.comparableCold())
                        || trackOf(query).rounds - 1 - lastColdRound(query) >= ROUNDS_TO_SHOW_CACHED);
    }

    /** The total of its best times. Noise only adds time, so with few rounds the best is the surest. */
    double bestMs(Settings contender) {
        return timedQueries().stream()
                .mapToDouble(query -> weight(query)
                        * laneOf(contender, query).byRound.values().stream()
                                .mapToDouble(timing ->
                                        scoring.ms(comparesCold(query) ? timing : timing.withoutComparableCold()))
                                .min()
                                .orElseThrow())
                .sum();
    }

    /** What one run's time is multiplied by in a total. */
    public double weight(Query query) {
        return query.weight(meanMs(query, scoring));
    }

    /** What the query adds to the baseline's total. */
    public double baselineMs(Query query) {
        return weight(query) * meanMs(query, scoring);
    }

    /** Both have had two rounds against the baseline. */
    public Difference difference(Settings contender, Settings other, Query query, Scoring by) {
        if (areAlike(contender, other, query)) {
            return Difference.NONE;
        }
        Map<Pairing, Difference> known = trackOf(query).differences;
        Pairing pairing = new Pairing(laneOf(contender, query), laneOf(other, query), by);
        Difference difference =
                Objects.requireNonNullElseGet(known.get(pairing), () -> compare(contender, other, query, by));
        known.put(pairing, difference);
        return difference;
    }

    /** Its time over the baseline's, which one round is enough for. 1 without any. */
    public double estimate(Settings contender, Query query, Scoring by) {
        List<Integer> rounds = commonRounds(contender, baseline, query);
        return rounds.isEmpty()
                ? 1
                : Samples.geometricMean(times(contender, query, rounds, by))
                        / Samples.geometricMean(times(baseline, query, rounds, by));
    }

    private Difference compare(Settings contender, Settings other, Query query, Scoring by) {
        List<Integer> rounds = commonRounds(contender, other, query);
        if (rounds.size() < LEAST_ROUNDS
                && !areAlike(other, baseline, query)
                && !areAlike(contender, baseline, query)) {
            // One was dropped before the other came, so they meet only through the baseline.
            return difference(contender, baseline, query, by).over(difference(other, baseline, query, by));
        }
        return Difference.ofPairs(times(contender, query, rounds, by), times(other, query, rounds, by))
                .withDrift(DRIFT_BETWEEN_LANES);
    }

    /** Of the weighted total over those of the queries that have such times; empty if none has. */
    public Optional<Difference> total(Settings contender, Settings other, List<Query> queries, Scoring by) {
        List<Difference.Part> parts = queries.stream()
                .filter(query -> (!by.equals(Scoring.COLD) || comparesCold(query))
                        && isCompared(contender, query)
                        && isCompared(other, query))
                .map(query -> new Difference.Part(
                        weight(query)
                                * meanMs(query, by)
                                * difference(other, baseline, query, by).ratio(),
                        difference(contender, other, query, by)))
                .toList();
        return parts.isEmpty() ? Optional.empty() : Optional.of(Difference.ofTotal(parts));
    }

    public boolean isCompared(Settings contender, Query query) {
        return rounds(contender, query) >= LEAST_ROUNDS;
    }

    private double meanMs(Query query, Scoring by) {
        return Samples.geometricMean(
                timings(baseline, query).stream().map(by::ms).toList());
    }

    private List<Double> times(Settings contender, Query query, List<Integer> rounds, Scoring by) {
        Map<Integer, Timing> timings = comparable(contender, query);
        return rounds.stream()
                .map(round -> by.ms(Objects.requireNonNull(timings.get(round))))
                .toList();
    }

    private List<Integer> commonRounds(Settings one, Settings other, Query query) {
        return comparable(one, query).keySet().stream()
                .filter(comparable(other, query)::containsKey)
                .toList();
    }

    private Map<Integer, Timing> comparable(Settings contender, Query query) {
        Lane lane = laneOf(contender, query);
        return lane.byRound.isEmpty()
                ? Map.of()
                : trackOf(query).comparable.computeIfAbsent(lane, _ -> comparableIn(lane, query));
    }

    private Map<Integer, Timing> comparableIn(Lane lane, Query query) {
        NavigableMap<Integer, Timing> timings = new TreeMap<>(lane.byRound);
        if (comparesCold(query)) {
            timings.values().removeIf(timing -> !timing.comparableCold());
            timings.tailMap(lastColdRound(query), false).clear();
        } else {
            timings.replaceAll((_, timing) -> timing.withoutComparableCold());
        }
        return timings;
    }

    /**
     * On a running server, first reads stop waiting once the table has become cached, and the rounds from then on say nothing of those
     * before. A query that did not wait at first keeps all its rounds.
     */
    private int lastColdRound(Query query) {
        Track track = trackOf(query);
        List<Timing> firstWaits = laneOf(baseline, query).byRound.values().stream()
                .limit(LEAST_ROUNDS)
                .filter(Timing::firstRunWaited)
                .toList();
        if (firstWaits.size() < LEAST_ROUNDS || !runner.testbed().isInUse()) {
            return track.rounds;
        }
        double leastMs = LEAST_SHARE_OF_FIRST_WAIT
                * firstWaits.stream().mapToDouble(Timing::waitMsPerBlock).min().orElseThrow();
        return track.byEssence.values().stream()
                .flatMap(lane -> lane.byRound.entrySet().stream())
                .filter(turn -> turn.getValue().firstRunWaited()
                        && (turn.getValue().cutShort() || turn.getValue().waitMsPerBlock() >= leastMs))
                .mapToInt(Map.Entry::getKey)
                .max()
                .orElseThrow();
    }

    /** An empty one of its own, where the planner has not been asked. */
    private Lane laneOf(Settings contender, Query query) {
        Track track = tracks.get(query.name());
        return track == null ? new Lane() : Objects.requireNonNullElseGet(track.byContender.get(contender), Lane::new);
    }

    private Track trackOf(Query query) {
        return tracks.computeIfAbsent(query.name(), _ -> new Track(query));
    }
}
