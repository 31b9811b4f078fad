package pgahead.prove.users;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.StoredPin;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.testbed.UsersServer;
import pgahead.postgres.workload.Query;
import pgahead.prove.trial.InterleavedRuns;
import pgahead.prove.trial.OutOfTime;
import pgahead.prove.trial.PageCosts;
import pgahead.prove.trial.QueryRunner;
import pgahead.prove.trial.Scoring;

/**
 * Looks for each query's own best plan, once the server's settings are chosen. Every other plan gets one run, which is cut off early. The
 * best then races the present plan and the server-wide one, until it is proved or the time is up. It has runs of its own, so that the
 * choice of the server's settings stands.
 */
final class PinSearch {
    /** A query with less of the time is searched only if the server's new settings may hurt it. */
    private static final double LEAST_SHARE = 0.01;

    private static final double SHARE_FOR_SCREENING = 0.55;
    private static final int MAX_ROUNDS = 12;

    /** Before a suspected loss is believed or dismissed. */
    private static final int ROUNDS_FOR_A_LOSS = 4;

    /** So much slower in all than under the new settings may a plan be that loses neither cold nor warm. */
    private static final double PRICE_OF_SAFETY = 1.25;

    private static final double PATIENCE = 1.5;
    private static final Duration LEAST_PATIENCE = Duration.ofMillis(20);
    private static final Duration LEAST_TIME_FOR_FOLLOWER = Duration.ofSeconds(25);

    private final QueryRunner runner;
    private final UsersServer server;
    private final PageCosts costs;
    private final Scoring scoring;
    private final Settings winner;
    private final Settings base;
    private final InterleavedRuns runs;
    private final Map<Query, List<Settings>> variants = new LinkedHashMap<>();
    private final Map<Query, Double> baselineMs = new HashMap<>();
    private final Map<List<Object>, Optional<StoredPin>> storedForms = new HashMap<>();
    private boolean cutShort;

    /** Pins are tried on {@code base}, which is the winner with enough concurrency for a plan that reads ahead. */
    PinSearch(
            QueryRunner runner,
            UsersServer server,
            PageCosts costs,
            Scoring scoring,
            Settings current,
            Settings winner,
            Settings base) {
        this.runner = runner;
        this.server = server;
        this.costs = costs;
        this.scoring = scoring;
        this.winner = winner;
        this.base = base;
        runs = new InterleavedRuns(
                runner, scoring, Stream.of(current, winner).distinct().toList());
    }

    /** Of queries whose first reads, if they have any, are still to be had. */
    void run(InterleavedRuns earlier, List<Query> queries, double totalMs) throws IOException {
        queries.forEach(query -> baselineMs.put(query, earlier.baselineMs(query)));
        List<Query> order = queries.stream()
                .filter(query ->
                        earlier.baselineMs(query) >= LEAST_SHARE * totalMs || !Pins.isSafe(earlier, winner, query))
                .sorted(Comparator.comparingDouble(query -> -earlier.baselineMs(query)))
                .toList();
        double startShare = runner.budget().shareUsed();
        try {
            for (Query query : order) {
                if (runner.budget().shareUsed() > startShare + SHARE_FOR_SCREENING * (1 - startShare)) {
                    cutShort = true;
                    break;
                }
                screen(query, earlier);
            }
            for (boolean ranAny = true; ranAny; ) {
                ranAny = false;
                for (Query query : variants.keySet()) {
                    ranAny |= race(query, totalMs);
                }
            }
        } catch (OutOfTime late) {
            cutShort = true;
        }
    }

    boolean wasCutShort() {
        return cutShort;
    }

    InterleavedRuns runs() {
        return runs;
    }

    /** The best that is proved faster than the present plan and the server-wide one, and that is worth a pin. */
    Optional<Settings> best(Query query, boolean followed, double totalMs) {
        Settings rival = rivalOf(query, followed, totalMs);
        return leader(query, followed, totalMs)
                .filter(variant -> runs.isCompared(variant, query)
                        && runs.isCompared(rival, query)
                        && isProved(variant, rival, query));
    }

    /** Those that could have been claimed, which each interval allows for. */
    int comparisons(Query query) {
        return Math.max(1, variants.getOrDefault(query, List.of()).size());
    }

    Optional<StoredPin> storedFormOf(Query query, Map<String, String> pin) throws IOException {
        List<Object> key = List.of(query.name(), pin);
        if (!storedForms.containsKey(key)) {
            storedForms.put(key, server.storedFormOf(query, winner, pin));
        }
        return Objects.requireNonNull(storedForms.get(key));
    }

    private void screen(Query query, InterleavedRuns earlier) throws IOException, OutOfTime {
        runner.announce("timing other plans for " + query.name());
        PlanVariants planner = new PlanVariants(runner, server, runs, query, base, costs);
        List<Settings> all = new ArrayList<>();
        for (Settings variant : planner.first()) {
            // What the server-wide candidates have shown to be slow is not run again.
            if (earlier.enterFor(query, variant)
                    || !earlier.isCompared(variant, query)
                    || earlier.difference(variant, runs.baseline(), query, scoring)
                                    .ratio()
                            < 1) {
                all.add(variant);
            }
        }
        if (earlier.timings(runs.baseline(), query).stream().anyMatch(Timing::firstRunWaited)) {
            all.addAll(followed(query, List.of(winner, planner.atLowestPageCost())));
        }
        variants.put(query, all);
        if (all.isEmpty() && Pins.isSafe(earlier, winner, query)) {
            return;
        }
        runRound(query, all);
        Optional<Settings> good = leader(query, false, 0);
        List<Settings> more = good.isPresent() ? planner.around(good.get()) : List.of();
        if (!more.isEmpty()) {
            all.addAll(more);
            runRound(query, Stream.concat(good.stream(), more.stream()).toList());
        }
    }

    /** Those of these that wait for one page at a time somewhere. */
    private List<Settings> followed(Query query, List<Settings> some) throws IOException, OutOfTime {
        List<Settings> followed = new ArrayList<>();
        for (Settings settings : some) {
            if (runner.budget().all().compareTo(LEAST_TIME_FOR_FOLLOWER) >= 0
                    && runner.plan(query, settings)
                            .filter(plan -> plan.summary().contains("Index"))
                            .isPresent()
                    && server.canFollow()
                    && runs.enterFor(query, settings.followed(true))) {
                followed.add(settings.followed(true));
            }
        }
        return followed;
    }

    /** One more round, if that can still decide something. */
    private boolean race(Query query, double totalMs) throws IOException, OutOfTime {
        int rounds = runs.timings(runs.baseline(), query).size();
        if (rounds == 0 || rounds >= MAX_ROUNDS || runner.hasFailed(query) || runs.isOutOfColdRuns(query)) {
            return false;
        }
        List<Settings> open = new ArrayList<>();
        for (boolean followed : List.of(false, true)) {
            Optional<Settings> leader = leader(query, followed, totalMs);
            if (leader.isPresent()
                    && (best(query, followed, totalMs).isEmpty()
                            || runs.rounds(leader.get(), query) < ROUNDS_FOR_A_LOSS)) {
                open.add(followed ? leader.get() : asStored(query, leader.get()));
                open.add(rivalOf(query, followed, totalMs));
            }
        }
        if (open.isEmpty() && (rounds >= ROUNDS_FOR_A_LOSS || Pins.isSafe(runs, winner, query))) {
            return false;
        }
        runner.announce("timing the best plans for " + query.name());
        runRound(query, open);
        return true;
    }

    /** Advice may cost planning time, or bring on JIT, so the rounds that decide are run under the form that would be stored. */
    private Settings asStored(Query query, Settings variant) throws IOException, OutOfTime {
        Map<String, String> pin = Pins.settingsOf(variant, winner, runner.plan(query, variant));
        Settings stored = storedFormOf(query, pin)
                .map(form -> form.inSession(pin))
                .filter(other -> !other.equals(pin))
                .map(variant::pinned)
                .orElse(variant);
        runs.enterFor(query, stored);
        return runs.areAlike(stored, variant, query) ? stored : variant;
    }

    private void runRound(Query query, List<Settings> some) throws IOException, OutOfTime {
        List<Settings> known = Stream.concat(
                        Stream.of(winner), some.stream().filter(variant -> runs.rounds(variant, query) > 0))
                .toList();
        runs.runRound(
                query,
                Stream.concat(known.stream(), some.stream()).toList(),
                variant -> known.contains(variant) ? runner.runLimit() : patienceFor(query));
    }

    private Duration patienceFor(Query query) {
        return runs.timings(runs.baseline(), query).stream()
                .map(timing -> LEAST_PATIENCE.plusMillis((long)
                        (PATIENCE * Math.max(timing.warmMs(), timing.coldMs().orElse(0.0)))))
                .max(Duration::compareTo)
                .orElse(runner.runLimit());
    }

    /** By the estimates so far, if it would be worth a pin. Of those that are nearly as good, it has the fewest settings. */
    private Optional<Settings> leader(Query query, boolean followed, double totalMs) {
        double rivalRatio = ratioOf(rivalOf(query, followed, totalMs), query);
        List<Settings> worthwhile = variants.getOrDefault(query, List.of()).stream()
                .filter(variant -> variant.followed() == followed
                        && runs.rounds(variant, query) > 0
                        && runs.timings(variant, query).stream().noneMatch(Timing::cutShort))
                .filter(variant -> ratioOf(variant, query) <= PRICE_OF_SAFETY * ratioOf(winner, query)
                        && Pins.isSafe(runs, variant, query)
                        && Pins.isFelt(runs, variant, query, scoring)
                        && Pins.isWorthIt(
                                ratioOf(variant, query), rivalRatio, baselineMs.getOrDefault(query, 0.0), totalMs))
                .toList();
        double least = worthwhile.stream()
                .mapToDouble(variant -> ratioOf(variant, query))
                .min()
                .orElse(0);
        return worthwhile.stream()
                .filter(variant -> ratioOf(variant, query) <= Pins.NEARLY_AS_GOOD * least)
                .findFirst();
    }

    /** What a pin must beat. Where the new settings cost the query something, it need only gain without that cost. */
    private Settings rivalOf(Query query, boolean followed, double totalMs) {
        Settings unpinned =
                Pins.isHurt(runs, winner, query, scoring) || (!followed && !Pins.isSafe(runs, winner, query))
                        ? runs.baseline()
                        : winner;
        return followed ? best(query, false, totalMs).orElse(unpinned) : unpinned;
    }

    private boolean isProved(Settings variant, Settings rival, Query query) {
        return Stream.of(runs.baseline(), rival)
                .allMatch(other -> runs.difference(variant, other, query, scoring)
                        .among(comparisons(query))
                        .faster());
    }

    private double ratioOf(Settings variant, Query query) {
        return runs.estimate(variant, query, scoring);
    }
}
