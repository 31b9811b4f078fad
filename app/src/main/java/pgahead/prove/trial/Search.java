package pgahead.prove.trial;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.measure.Difference;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QuerySet;
import pgahead.prove.result.SearchStep;
import pgahead.tune.advice.ServerFacts;
import pgahead.util.Units;

/** A short search around given settings, one question at a time. It only proposes: its runs are not used to judge. */
public final class Search {
    /** A smaller gain is as likely to be noise. */
    private static final double LEAST_GAIN = 0.96;
    /** Workers and concurrency cost what one client does not feel, so of near equals the more modest wins. */
    private static final double NEAR_BEST = 1.02;

    private static final double BEATEN = 1.25;
    private static final int MAX_ROUNDS = 3;
    private static final int MAX_CONCURRENCY = 1000;
    private static final int FEW_WORKERS = 8;
    private static final int AMPLE_WORKERS = 16;
    private static final int AMPLE_CONCURRENCY = 64;

    /** Of the queries that a question bears on, so many of the first stand for all. */
    private static final int MAX_QUERIES = 6;

    private final QueryRunner runner;
    private final Preference preference;

    private final ServerFacts server;
    private final IntPredicate concurrencyAllowed;
    private final List<SearchStep> steps = new ArrayList<>();
    private boolean cutShort;

    /** The predicate says which values of {@code effective_io_concurrency} may be tried. */
    public Search(QueryRunner runner, Preference preference, ServerFacts server, IntPredicate concurrencyAllowed) {
        this.concurrencyAllowed = concurrencyAllowed;
        this.runner = runner;
        this.preference = preference;
        this.server = server;
    }

    /** Whether a question went unanswered for lack of time. */
    public boolean wasCutShort() {
        return cutShort;
    }

    /** Whether it has timed more than one value of the setting. */
    public boolean varied(Setting setting) {
        return steps.stream().anyMatch(step -> step.settings().containsKey(setting.settingName()));
    }

    public List<SearchStep> steps() {
        return List.copyOf(steps);
    }

    /** The methods are those that are known to start. */
    public Settings improve(Settings start, QuerySet queries, List<String> methods, double untilShare)
            throws IOException {
        List<Query> maintenance = queries.all().stream()
                .filter(query -> query.kind() == Query.Kind.MAINTENANCE)
                .toList();
        double from = runner.budget().shareUsed();
        double span = untilShare - from;
        Settings best = ask("io_method", start, methodsAround(start, methods), queries.searched(), from + 0.4 * span);
        best = ask("effective_io_concurrency", best, concurrencies(best), queries.searched(), from + 0.75 * span);
        best = ask("io_combine_limit", best, combineLimits(best), queries.searched(), from + 0.95 * span);
        return ask("maintenance_io_concurrency", best, forMaintenance(best), maintenance, untilShare);
    }

    private Settings ask(
            String question, Settings incumbent, List<Settings> challengers, List<Query> queries, double fairShare)
            throws IOException {
        List<Settings> all = Stream.concat(Stream.of(incumbent), challengers.stream())
                .distinct()
                .toList();
        List<Query> affected = new ArrayList<>();
        try {
            for (Query query : all.size() < 2 ? List.<Query>of() : queries) {
                if (affected.size() < MAX_QUERIES && runner.tellsApart(query, all)) {
                    affected.add(query);
                }
            }
        } catch (OutOfTime late) {
            cutShort = true;
            return incumbent;
        }
        return choose(question, incumbent, challengers, affected, fairShare);
    }

    /** The challengers are in order of modesty. Rounds that are not needed for an answer end at {@code fairShare}. */
    public Settings choose(
            String question, Settings incumbent, List<Settings> challengers, List<Query> queries, double fairShare)
            throws IOException {
        InterleavedRuns runs = new InterleavedRuns(
                runner,
                preference.scoring(),
                Stream.concat(Stream.of(incumbent), challengers.stream()).toList());
        List<Settings> contenders = runs.contenders();
        if (contenders.size() < 2 || queries.isEmpty()) {
            return incumbent;
        }
        runner.announce("searching " + question);
        List<Settings> racing = new ArrayList<>(contenders);
        int rounds = 0;
        try {
            do {
                for (Query query : queries) {
                    runs.runRound(query, racing);
                }
                rounds++;
                if (queries.stream().allMatch(runner::hasFailed)) {
                    return incumbent;
                }
                double leadMs = leadMs(runs, racing);
                racing.removeIf(contender -> !contender.equals(incumbent) && runs.bestMs(contender) > BEATEN * leadMs);
            } while (rounds < MAX_ROUNDS
                    && racing.size() > 1
                    && (runs.hasTimeForRound(queries, fairShare)
                            || (rounds == 1 && leadMs(runs, racing) <= LEAST_GAIN * runs.bestMs(incumbent))));
        } catch (OutOfTime late) {
            if (rounds < InterleavedRuns.LEAST_ROUNDS || runs.timedQueries().isEmpty()) {
                cutShort = true;
                return incumbent;
            }
        }
        double incumbentMs = runs.bestMs(incumbent);
        List<Settings> better = rounds < InterleavedRuns.LEAST_ROUNDS
                ? List.of()
                : racing.stream()
                        .filter(contender -> leads(contender, incumbent, racing, runs))
                        .toList();
        Settings chosen = better.stream()
                .filter(contender -> runs.bestMs(contender) <= NEAR_BEST * leadMs(runs, better))
                .findFirst()
                .orElse(incumbent);
        for (Settings contender : contenders) {
            steps.add(new SearchStep(
                    question,
                    contender
                            .only(setting -> contenders.stream()
                                    .anyMatch(other -> !other.get(setting).equals(contender.get(setting))))
                            .byName(),
                    Units.significant(runs.bestMs(contender) / incumbentMs),
                    contender.equals(chosen)));
        }
        return chosen;
    }

    private boolean leads(Settings contender, Settings incumbent, List<Settings> racing, InterleavedRuns runs) {
        List<Query> queries = runs.timedQueries();
        Scoring scoring = preference.scoring();
        return preference.isAdvisable(contender)
                && runs.bestMs(contender) <= LEAST_GAIN * runs.bestMs(incumbent)
                && runs.total(contender, incumbent, queries, scoring)
                        .filter(Difference::suggestsGain)
                        .isPresent()
                && runs.total(contender, incumbent, queries, Scoring.COLD)
                        .filter(cold -> scoring.guardsCold() && cold.ratio() > Preference.COLD_TOLERANCE)
                        .isEmpty()
                && preference.isWorthAnyRestart(contender, racing, runs::bestMs);
    }

    /** Of those that could be advised. */
    private double leadMs(InterleavedRuns runs, List<Settings> contenders) {
        return contenders.stream()
                .filter(preference::isAdvisable)
                .mapToDouble(contender -> runs.bestMs(contender))
                .min()
                .orElseThrow();
    }

    private List<Settings> methodsAround(Settings start, List<String> methods) {
        Setting ready = Setting.readyWorkers(server.version());
        List<Settings> around = new ArrayList<>();
        for (String method : methods) {
            Settings other = start.with(Setting.IO_METHOD, method);
            if (method.equals("worker")) {
                int workers = start.get(Setting.IO_METHOD).equals("worker") ? number(start, ready) : FEW_WORKERS;
                int fewest = Integer.parseInt(ready.defaultIn(server.version()));
                for (int count : List.of(workers / 2, Math.max(FEW_WORKERS, 2 * workers))) {
                    around.add(withWorkers(other, ready, Math.clamp(count, fewest, Setting.MAX_WORKERS)));
                }
                if (workers < FEW_WORKERS) {
                    around.add(withAmpleWorkers(other, ready));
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

    /** Few workers and a low concurrency each hide what more of the other would gain, so both are raised at once. */
    private static Settings withAmpleWorkers(Settings settings, Setting ready) {
        return withWorkers(settings, ready, AMPLE_WORKERS)
                .with(
                        Setting.EFFECTIVE_IO_CONCURRENCY,
                        Math.max(AMPLE_CONCURRENCY, number(settings, Setting.EFFECTIVE_IO_CONCURRENCY)));
    }

    private static Settings withWorkers(Settings settings, Setting ready, int count) {
        Settings changed = settings.with(ready, count);
        return ready.cap()
                .map(cap -> changed.with(cap, Math.max(count, number(settings, cap))))
                .orElse(changed);
    }

    /** Never 0, which turns reading ahead off. */
    private List<Settings> concurrencies(Settings start) {
        int now = number(start, Setting.EFFECTIVE_IO_CONCURRENCY);
        return IntStream.of(now / 2, Math.max(16, 2 * now), Math.max(AMPLE_CONCURRENCY, 4 * now))
                .filter(value -> value > 0 && concurrencyAllowed.test(value))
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
