package pgahead.prove.users;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import pgahead.measure.Ratio;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.PinSettings;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Query;
import pgahead.prove.result.Pin;
import pgahead.prove.trial.InterleavedRuns;
import pgahead.prove.trial.QueryRunner;
import pgahead.prove.trial.Scoring;

/** The pins of a proof: for the queries that have a better plan than the server's settings give them, or that those would hurt. */
final class Pins {
    static final double NEARLY_AS_GOOD = 1.05;

    /** Cold or warm. It is under the 1.2 that is promised, since it is held against estimates. */
    private static final double TOLERATED_LOSS = 1.12;

    /** A change of less is no more than the noise of a quick query. */
    private static final double LEAST_CHANGE_MS = 0.3;

    /** The server's settings may cost a query something cold or warm, if it gains so much in all. */
    private static final double OUTWEIGHING_GAIN = 2;

    /** A pin is one more thing to keep up, so it must gain this much for its query, and this share of all the time. */
    private static final double LEAST_GAIN = 1.25;

    private static final double LEAST_SAVED_SHARE = 0.005;

    private final QueryRunner runner;
    private final Scoring scoring;
    private final Settings winner;
    private final Map<String, Pin> byQuery = new HashMap<>();
    private final Map<String, Pin> followedByQuery = new HashMap<>();

    Pins(QueryRunner runner, Scoring scoring, Settings winner) {
        this.runner = runner;
        this.scoring = scoring;
        this.winner = winner;
    }

    static boolean isSafe(InterleavedRuns runs, Settings contender, Query query) {
        return Stream.of(Scoring.COLD, Scoring.WARM).allMatch(by -> {
            double ratio = runs.estimate(contender, query, by);
            return ratio <= TOLERATED_LOSS
                    || runs.timings(runs.baseline(), query).stream()
                            .allMatch(timing -> (ratio - 1) * by.ms(timing) < LEAST_CHANGE_MS);
        });
    }

    /** Whether a run saves more than noise. */
    static boolean isFelt(InterleavedRuns runs, Settings variant, Query query, Scoring scoring) {
        double savedShare = 1 - runs.estimate(variant, query, scoring);
        return runs.timings(runs.baseline(), query).stream()
                .anyMatch(timing -> savedShare * scoring.ms(timing) >= LEAST_CHANGE_MS);
    }

    static boolean isHurt(InterleavedRuns runs, Settings winner, Query query, Scoring scoring) {
        return !isSafe(runs, winner, query) && OUTWEIGHING_GAIN * runs.estimate(winner, query, scoring) > 1;
    }

    /** The ratios are against the present settings, under which the query has {@code queryMs} of the total. */
    static boolean isWorthIt(double ratio, double rivalRatio, double queryMs, double totalMs) {
        return ratio * LEAST_GAIN <= Math.min(1, rivalRatio)
                && (rivalRatio - ratio) * queryMs >= LEAST_SAVED_SHARE * totalMs;
    }

    /** What a session must set, on a server that has the winner's settings. */
    static Map<String, String> settingsOf(Settings variant, Settings winner, Optional<Plan> plan) {
        Map<String, String> settings = new TreeMap<>(variant.only(setting -> setting.isPerSession()
                        && !variant.get(setting).equals(winner.get(setting))
                        && (PinSettings.isForPlanner(setting.settingName())
                                || plan.filter(known -> known.mayReadAhead()
                                                || known.steps().isEmpty())
                                        .isPresent()))
                .byName());
        settings.putAll(variant.pin());
        return settings;
    }

    Optional<Pin> of(Query query) {
        return Optional.ofNullable(byQuery.get(query.name()));
    }

    Optional<Pin> withFollower(Query query) {
        return Optional.ofNullable(followedByQuery.get(query.name()));
    }

    boolean isFor(Settings chosen) {
        return winner.equals(chosen);
    }

    /** {@code earlier} are the runs of the server-wide candidates, of which {@code own} is the query's best, if that is not the winner. */
    void choose(Query query, PinSearch search, InterleavedRuns earlier, Optional<Settings> own, double totalMs)
            throws IOException {
        Optional<Settings> found = search.best(query, false, totalMs);
        InterleavedRuns longer =
                search.runs().rounds(winner, query) > earlier.rounds(winner, query) ? search.runs() : earlier;
        Optional<Settings> proved = own.filter(settings -> isSafe(earlier, settings, query)
                && earlier.difference(settings, earlier.baseline(), query, scoring)
                        .among(search.comparisons(query))
                        .faster());
        if (found.isPresent()
                && proved.filter(settings -> NEARLY_AS_GOOD * earlier.estimate(settings, query, scoring)
                                < search.runs().estimate(found.get(), query, scoring))
                        .isEmpty()) {
            add(query, found.get(), search.runs(), search);
        } else if (proved.isPresent()) {
            add(query, proved.get(), earlier, search);
        } else if (isHurt(longer, winner, query, scoring)) {
            add(query, earlier.baseline(), earlier, search);
        }
        Optional<Settings> followed = search.best(query, true, totalMs);
        if (followed.isPresent()) {
            add(query, followed.get(), search.runs(), search);
        }
    }

    private void add(Query query, Settings variant, InterleavedRuns runs, PinSearch search) throws IOException {
        Optional<Plan> plan = runner.attempt(query, () -> runner.testbed().plan(query, variant));
        boolean keepsPlan = variant.equals(runs.baseline());
        Map<String, String> settings = settingsOf(variant, winner, plan);
        if (keepsPlan
                && settings.keySet().stream().anyMatch(PinSettings::isForPlanner)
                && !runner.attempt(query, () -> runner.testbed().plan(query, winner))
                        .equals(plan)) {
            // It was the plan that hurt, and reading further ahead costs it nothing.
            settings.keySet().removeIf(name -> !PinSettings.isForPlanner(name));
        }
        if (plan.isEmpty() || (settings.isEmpty() && !variant.followed())) {
            return;
        }
        Function<Scoring, Ratio> ratio =
                by -> runs.difference(variant, runs.baseline(), query, by).among(search.comparisons(query));
        (variant.followed() ? followedByQuery : byQuery)
                .put(
                        query.name(),
                        new Pin(
                                settings,
                                keepsPlan,
                                ratio.apply(scoring),
                                Optional.of(Scoring.COLD)
                                        .filter(_ -> runs.comparesCold(query))
                                        .map(ratio),
                                ratio.apply(Scoring.WARM),
                                plan.get().summary(),
                                variant.followed() ? Optional.empty() : search.storedFormOf(query, settings)));
    }
}
