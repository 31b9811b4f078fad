package pgahead.prove.users;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import pgahead.measure.Ratio;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.testbed.UsersServer;
import pgahead.postgres.workload.Query;
import pgahead.prove.result.ChangeRequest;
import pgahead.prove.result.Pin;
import pgahead.prove.result.Untested;
import pgahead.prove.trial.InterleavedRuns;
import pgahead.prove.trial.Judgement;
import pgahead.prove.trial.Scoring;
import pgahead.util.Units;

/** What the runs show of each of the user's queries. */
record QueryVerdicts(
        InterleavedRuns runs,
        Judgement judgement,
        Settings winner,
        Scoring scoring,
        UsersServer server,
        Candidates candidates,
        Optional<Pins> pins) {
    /** That no setting helps is said only where the intervals rule out a gain of this much. */
    private static final double RULED_OUT_GAIN = 1.5;

    /** Those that were timed come first, in their order. */
    ChangeRequest of(List<Query> timed, List<Query> notTimed, Function<Query, Optional<Untested>> untested) {
        ToDoubleFunction<Query> timeMs = query -> timed.contains(query)
                ? runs.baselineMs(query)
                : query.use().orElseThrow().loggedMs().orElse(0.0);
        List<Query> all = Stream.concat(timed.stream(), notTimed.stream()).toList();
        double beforeMs = all.stream().mapToDouble(timeMs).sum();
        double afterMs = beforeMs - (1 - judgement.relativeTime(winner)) * judgement.baselineMs();
        return new ChangeRequest(
                Units.significant(beforeMs),
                Units.significant(afterMs),
                totalWith(this::pinOf, afterMs),
                totalWith(query -> pins.flatMap(found -> found.withFollower(query)), afterMs)
                        .flatMap(_ -> totalWith(
                                query -> pins.flatMap(found -> found.withFollower(query))
                                        .or(() -> pinOf(query)),
                                afterMs)),
                all.stream()
                        .map(query -> item(
                                query,
                                beforeMs == 0 ? 0 : Units.significant(timeMs.applyAsDouble(query) / beforeMs),
                                timed.contains(query),
                                untested.apply(query)))
                        .toList());
    }

    private Optional<Pin> pinOf(Query query) {
        return pins.flatMap(found -> found.of(query));
    }

    /** Empty if no query has one. */
    private Optional<Double> totalWith(Function<Query, Optional<Pin>> pinOf, double afterMs) {
        return judgement.judged().stream()
                .flatMap(query -> pinOf
                        .apply(query)
                        .map(pin -> runs.baselineMs(query)
                                * (pin.ratio().ratio()
                                        - judgement.ofQuery(winner, query).ratio()))
                        .stream())
                .reduce(Double::sum)
                .map(change -> Units.significant(afterMs + change));
    }

    private ChangeRequest.Item item(Query query, double share, boolean timed, Optional<Untested> untested) {
        boolean judged = judgement.judged().contains(query);
        ChangeRequest.Effect byServer = judged ? effect(query, untested) : ChangeRequest.Effect.NOT_TESTED;
        ChangeRequest.Effect effect = pinOf(query).isPresent()
                        && (byServer == ChangeRequest.Effect.NO_SETTING_HELPS
                                || byServer == ChangeRequest.Effect.NOT_TESTED)
                ? ChangeRequest.Effect.NO_DIFFERENCE
                : byServer;
        return new ChangeRequest.Item(
                query.name(),
                share,
                effect,
                effect == ChangeRequest.Effect.NOT_TESTED
                        ? Optional.empty()
                        : Optional.of(judgement.ofQuery(winner, query)),
                untested,
                timed && runs.onePerLane(query, runs.contenders()).size() == 1,
                Optional.of(runs.timings(runs.baseline(), query).stream().anyMatch(Timing::firstRunWaited))
                        .filter(_ -> timed && runs.comparesCold(query)),
                server.madeUpValuesFor(query),
                judged
                                && untested.filter(why -> why.cause() == Untested.Cause.CACHED)
                                        .isEmpty()
                        ? ownSettings(query)
                        : Optional.empty(),
                pinOf(query),
                pins.flatMap(found -> found.withFollower(query)),
                timed ? server.sentTypesOf(query) : Optional.empty());
    }

    private ChangeRequest.Effect effect(Query query, Optional<Untested> untested) {
        Ratio change = judgement.ofQuery(winner, query);
        if (change.differs()) {
            return change.faster() ? ChangeRequest.Effect.FASTER : ChangeRequest.Effect.SLOWER;
        }
        List<Settings> lanes = runs.onePerLane(
                query,
                runs.contenders().stream()
                        .filter(contender -> runs.isCompared(contender, query) && judgement.isAdvisable(contender))
                        .toList());
        if (untested.isPresent()) {
            return lanes.size() == 1 ? ChangeRequest.Effect.NOT_TESTED : ChangeRequest.Effect.NO_DIFFERENCE;
        }
        return lanes.stream()
                        .map(contender -> judgement.ofQuery(contender, query))
                        .allMatch(other -> !other.faster() && other.rulesOutGain(RULED_OUT_GAIN))
                ? ChangeRequest.Effect.NO_SETTING_HELPS
                : ChangeRequest.Effect.NO_DIFFERENCE;
    }

    /** A setting of its own is a burden on the application, so the gain must be worth it. */
    private Optional<ChangeRequest.OwnSettings> ownSettings(Query query) {
        return ownBest(query)
                .map(contender -> new ChangeRequest.OwnSettings(
                        differences(contender), judgement.ofQuery(contender, winner, query, scoring)));
    }

    private Map<String, String> differences(Settings contender) {
        Settings own = candidates.essentialsOf(contender);
        Settings advised = candidates.essentialsOf(winner);
        return own.only(setting -> setting.isPerSession() && !own.get(setting).equals(advised.get(setting)))
                .byName();
    }

    /** Of the server-wide candidates. */
    Optional<Settings> ownBest(Query query) {
        Settings serverWide = winner.only(setting -> !setting.isPerSession());
        return judgement.advisable().stream()
                .filter(contender ->
                        contender.only(setting -> !setting.isPerSession()).equals(serverWide))
                .filter(contender -> !scoring.guardsCold()
                        || !runs.comparesCold(query)
                        || !judgement
                                .ofQuery(contender, winner, query, Scoring.COLD)
                                .slower())
                .filter(contender -> judgement
                                .ofQuery(contender, winner, query, scoring)
                                .faster()
                        && judgement.ofQuery(contender, winner, query, scoring).ratio() * Judgement.WORTHWHILE_GAIN
                                <= 1)
                .min(Comparator.comparingDouble((Settings contender) -> judgement
                                .ofQuery(contender, winner, query, scoring)
                                .ratio())
                        .thenComparingInt(contender -> differences(contender).size()));
    }
}
