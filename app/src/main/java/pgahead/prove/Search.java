package pgahead.prove;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.common.Units;
import pgahead.postgres.settings.Setting;
import pgahead.testbed.Settings;
import pgahead.tune.advice.ServerFacts;
import pgahead.workload.Query;
import pgahead.workload.QuerySet;

/** A short search around given settings, one question at a time. It only proposes: its runs are not used to judge. */
public final class Search {
    /**
     * One try.
     *
     * @param relative its time over that of the settings that the step began with
     */
    public record Step(String question, Map<String, String> settings, double relative, boolean chosen) {}

    /** A smaller gain is as likely to be noise. */
    private static final double LEAST_GAIN = 0.96;
    /** Workers and concurrency cost what one client does not feel, so of near equals the more modest wins. */
    private static final double NEAR_BEST = 1.02;

    private static final double BEATEN = 1.25;
    private static final int MAX_ROUNDS = 3;
    private static final int MAX_CONCURRENCY = 1000;
    private static final int MAX_WORKERS = 32;

    private final Referee referee;
    private final Preference preference;
    private final Scoring scoring;
    private final ServerFacts server;
    private final List<Step> steps = new ArrayList<>();
    private boolean cutShort;

    Search(Referee referee, Preference preference, ServerFacts server) {
        this.referee = referee;
        this.preference = preference;
        this.server = server;
        scoring = preference.scoring();
    }

    /** Whether a question went unanswered for lack of time. */
    boolean wasCutShort() {
        return cutShort;
    }

    List<Step> steps() {
        return List.copyOf(steps);
    }

    /** The methods are those that are known to start. */
    Settings improve(Settings start, QuerySet queries, List<String> methods, double untilShare) throws IOException {
        List<Query> maintenance = queries.all().stream()
                .filter(query -> query.kind() == Query.Kind.MAINTENANCE)
                .toList();
        Settings best = choose("io_method", start, methodsAround(start, methods), queries.searched(), 0.4 * untilShare);
        best = choose("effective_io_concurrency", best, concurrencies(best), queries.searched(), 0.75 * untilShare);
        best = choose("io_combine_limit", best, combineLimits(best), queries.searched(), 0.95 * untilShare);
        return choose("maintenance_io_concurrency", best, forMaintenance(best), maintenance, untilShare);
    }

    /** The challengers are in order of modesty. Rounds that are not needed for an answer end at {@code fairShare}. */
    Settings choose(
            String question, Settings incumbent, List<Settings> challengers, List<Query> queries, double fairShare)
            throws IOException {
        Race race = new Race(
                referee,
                Stream.concat(Stream.of(incumbent), challengers.stream()).toList(),
                queries);
        List<Settings> entrants = race.entrants();
        if (entrants.size() < 2) {
            return incumbent;
        }
        referee.announce("searching " + question);
        try {
            do {
                race.runRound();
                if (race.finishedQueries().isEmpty()) {
                    return incumbent;
                }
                double leadMs = leadMs(race, race.entrants());
                race.retire(entrant -> !entrant.equals(incumbent) && race.bestMs(entrant, scoring) > BEATEN * leadMs);
            } while (race.rounds() < MAX_ROUNDS
                    && race.entrants().size() > 1
                    && (race.hasTimeForRound(fairShare) || (race.rounds() == 1 && isChallenged(race, incumbent))));
        } catch (OutOfTime late) {
            if (race.rounds() < Confirmation.LEAST_ROUNDS
                    || race.finishedQueries().isEmpty()) {
                cutShort = true;
                return incumbent;
            }
        }

        double incumbentMs = race.bestMs(incumbent, scoring);
        List<Settings> better = race.rounds() < Confirmation.LEAST_ROUNDS
                ? List.of()
                : preference.betterThan(incumbent, race).stream()
                        .filter(entrant -> race.bestMs(entrant, scoring) <= LEAST_GAIN * incumbentMs)
                        .toList();
        Settings chosen = better.stream()
                .filter(entrant -> race.bestMs(entrant, scoring) <= NEAR_BEST * leadMs(race, better))
                .findFirst()
                .orElse(incumbent);
        for (Settings entrant : entrants) {
            steps.add(new Step(
                    question,
                    entrant.only(setting -> entrants.stream()
                                    .anyMatch(other -> !other.get(setting).equals(entrant.get(setting))))
                            .byName(),
                    Units.significant(race.bestMs(entrant, scoring) / incumbentMs),
                    entrant.equals(chosen)));
        }
        return chosen;
    }

    /** One round is too little to change a setting on. */
    private boolean isChallenged(Race race, Settings incumbent) {
        return leadMs(race, race.entrants()) <= LEAST_GAIN * race.bestMs(incumbent, scoring);
    }

    /** Of those that could be advised. */
    private double leadMs(Race race, List<Settings> entrants) {
        return entrants.stream()
                .filter(preference::isAdvisable)
                .mapToDouble(entrant -> race.bestMs(entrant, scoring))
                .min()
                .orElseThrow();
    }

    private List<Settings> methodsAround(Settings start, List<String> methods) {
        Setting ready = Setting.readyWorkers(server.version());
        List<Settings> around = new ArrayList<>();
        for (String method : methods) {
            Settings other = start.with(Setting.IO_METHOD, method);
            if (method.equals("worker")) {
                int workers = start.get(Setting.IO_METHOD).equals("worker") ? number(start, ready) : 8;
                int fewest = Integer.parseInt(ready.defaultIn(server.version()));
                for (int count : List.of(workers / 2, Math.max(8, 2 * workers))) {
                    around.add(withWorkers(other, ready, Math.clamp(count, fewest, MAX_WORKERS)));
                }
            } else {
                // No other method uses the workers, so their number is left as the server has it.
                for (Setting count : start.only(Setting::isWorkerCount).values().keySet()) {
                    other = other.with(count, server.current(count));
                }
                around.add(other);
            }
        }
        return around;
    }

    private static Settings withWorkers(Settings settings, Setting ready, int count) {
        Settings changed = settings.with(ready, count);
        return ready.cap()
                .map(cap -> changed.with(cap, Math.max(count, number(settings, cap))))
                .orElse(changed);
    }

    /** Never 0, which turns reading ahead off. Where the runs are repeats, less may win only because they are warm. */
    private List<Settings> concurrencies(Settings start) {
        int now = number(start, Setting.EFFECTIVE_IO_CONCURRENCY);
        return IntStream.of(now / 2, Math.max(16, 2 * now), Math.max(64, 4 * now))
                .filter(value -> value > now || (value > 0 && referee.testbed().controlsCache()))
                .mapToObj(value -> start.with(Setting.EFFECTIVE_IO_CONCURRENCY, Math.min(value, MAX_CONCURRENCY)))
                .toList();
    }

    private static List<Settings> forMaintenance(Settings start) {
        int now = number(start, Setting.MAINTENANCE_IO_CONCURRENCY);
        return IntStream.of(number(start, Setting.EFFECTIVE_IO_CONCURRENCY), Math.clamp(2L * now, 16, MAX_CONCURRENCY))
                .filter(value -> value > 0)
                .sorted()
                .mapToObj(value -> start.with(Setting.MAINTENANCE_IO_CONCURRENCY, value))
                .toList();
    }

    /** Where io_max_combine_limit exists it caps a read, and only a restart can raise it. */
    private List<Settings> combineLimits(Settings start) {
        Setting cap = Setting.IO_MAX_COMBINE_LIMIT;
        long mostBytes = (long) Setting.maxCombineBlocks(server.version()) * Units.BLOCK_BYTES;
        long capBytes = cap.existsIn(server.version()) ? Units.parseBytes(server.current(cap)) : mostBytes;
        return Stream.of("128kB", "256kB", "1MB")
                .filter(limit -> Units.parseBytes(limit) <= (start.has(cap) ? mostBytes : capBytes))
                .map(limit -> start.with(Setting.IO_COMBINE_LIMIT, limit)
                        .with(cap, Units.parseBytes(limit) > capBytes ? limit : server.current(cap)))
                .toList();
    }

    private static int number(Settings settings, Setting setting) {
        return Integer.parseInt(settings.get(setting));
    }
}
