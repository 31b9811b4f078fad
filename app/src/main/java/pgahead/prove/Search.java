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
import pgahead.tune.profile.Scan;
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

    private final Referee referee;
    private final Scoring scoring;
    private final List<Step> steps = new ArrayList<>();

    Search(Referee referee, Scoring scoring) {
        this.referee = referee;
        this.scoring = scoring;
    }

    List<Step> steps() {
        return List.copyOf(steps);
    }

    /** The methods are those that are known to start. */
    Settings improve(Settings start, QuerySet queries, List<String> methods, double untilShare) throws IOException {
        List<Query> maintenance = queries.all().stream()
                .filter(query -> query.kind() == Query.Kind.MAINTENANCE)
                .toList();
        Settings best = choose(
                "io_method", start, methodsAround(start, methods), queries.searched(), 0.4 * untilShare, untilShare);
        best = choose(
                "effective_io_concurrency",
                best,
                concurrencies(best),
                queries.searched(),
                0.75 * untilShare,
                untilShare);
        best = choose("io_combine_limit", best, combineLimits(best), queries.searched(), 0.95 * untilShare, untilShare);
        List<Settings> forMaintenance = List.of(
                best.with(Setting.MAINTENANCE_IO_CONCURRENCY, best.get(Setting.EFFECTIVE_IO_CONCURRENCY)),
                best.with(
                        Setting.MAINTENANCE_IO_CONCURRENCY,
                        Math.min(MAX_CONCURRENCY, Math.max(16, 2 * number(best, Setting.MAINTENANCE_IO_CONCURRENCY)))));
        return choose("maintenance_io_concurrency", best, forMaintenance, maintenance, untilShare, untilShare);
    }

    /** The challengers are in order of modesty. The first round runs unless {@code lastShare} has passed. */
    private Settings choose(
            String question,
            Settings incumbent,
            List<Settings> challengers,
            List<Query> queries,
            double fairShare,
            double lastShare)
            throws IOException {
        Race race = new Race(
                referee,
                Stream.concat(Stream.of(incumbent), challengers.stream()).toList(),
                queries);
        List<Settings> entrants = race.entrants();
        if (entrants.size() < 2 || referee.shareUsed() > lastShare) {
            return incumbent;
        }
        referee.announce("searching " + question);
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

        double incumbentMs = race.bestMs(incumbent, scoring);
        List<Settings> better = race.entrants().stream()
                .filter(entrant ->
                        Candidate.isAdvisable(entrant) && race.bestMs(entrant, scoring) <= LEAST_GAIN * incumbentMs)
                .filter(entrant -> isLikely(race.ratio(entrant, incumbent, race.finishedQueries(), scoring)))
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

    /**
     * A change that is only noise would be advised along with any real one, since the fresh runs judge them together. So
     * it has to clear half of its interval, and all of it among the disturbances of a server in use.
     */
    private boolean isLikely(Ratio gain) {
        return referee.testbed().controlsCache() ? gain.ratio() * gain.high() < 1 : gain.faster();
    }

    /** One round is too little to change a setting on. */
    private boolean isChallenged(Race race, Settings incumbent) {
        return leadMs(race, race.entrants()) <= LEAST_GAIN * race.bestMs(incumbent, scoring);
    }

    /** Of those that could be advised. */
    private double leadMs(Race race, List<Settings> entrants) {
        return entrants.stream()
                .filter(Candidate::isAdvisable)
                .mapToDouble(entrant -> race.bestMs(entrant, scoring))
                .min()
                .orElseThrow();
    }

    private static List<Settings> methodsAround(Settings start, List<String> methods) {
        List<Settings> around = new ArrayList<>();
        for (String method : methods) {
            Settings other = start.with(Setting.IO_METHOD, method).with(Setting.IO_WORKERS, Scan.DEFAULT_WORKERS);
            if (!method.equals("worker")) {
                around.add(other);
                continue;
            }
            int workers = start.get(Setting.IO_METHOD).equals("worker") ? number(start, Setting.IO_WORKERS) : 8;
            IntStream.of(workers / 2, Math.max(8, 2 * workers))
                    .forEach(count -> around.add(
                            other.with(Setting.IO_WORKERS, Math.clamp(count, Scan.DEFAULT_WORKERS, Scan.MAX_WORKERS))));
        }
        return around;
    }

    /** Where the runs are repeats, less reading ahead may win only because they are warm. */
    private List<Settings> concurrencies(Settings start) {
        int now = number(start, Setting.EFFECTIVE_IO_CONCURRENCY);
        return IntStream.of(0, now / 2, Math.max(16, 2 * now), Math.max(64, 4 * now))
                .filter(value -> value > now || referee.testbed().controlsCache())
                .mapToObj(value -> start.with(Setting.EFFECTIVE_IO_CONCURRENCY, Math.min(value, MAX_CONCURRENCY)))
                .toList();
    }

    /** Past 256 kB a read needs io_max_combine_limit, which only a restart can raise. */
    private static List<Settings> combineLimits(Settings start) {
        return (start.has(Setting.IO_MAX_COMBINE_LIMIT)
                        ? Stream.of("128kB", "256kB", "1MB")
                        : Stream.of("128kB", "256kB"))
                .map(limit -> start.with(Setting.IO_COMBINE_LIMIT, limit).with(Setting.IO_MAX_COMBINE_LIMIT, limit))
                .toList();
    }

    private static int number(Settings settings, Setting setting) {
        return Integer.parseInt(settings.get(setting));
    }
}
