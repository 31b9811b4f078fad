package pgahead.prove;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.measure.Ratio;
import pgahead.measure.Samples;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Testbed;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Units;

/** The fresh runs, on which alone the candidates are judged. */
final class FinalRuns {
    static final int LEAST_ROUNDS = 2;

    private static final int MAX_ROUNDS = 10;
    /** A server's own times are quick to take, and noisy. */
    private static final int MAX_LIVE_ROUNDS = 20;

    /** Each round of first reads takes room in a running server's cache from the application. */
    private static final int MAX_FIRST_READ_ROUNDS = 6;

    /** Only the first rounds may go on past the time allowed, and only to this share of it. */
    private static final double LAST_SHARE = 1.1;

    private record Planned(Settings settings, Query query) {}

    private final QueryRunner runner;
    private final Preference preference;
    private final Optional<StorageProfile> storage;
    private final List<Candidate> candidates;
    private final List<Query> queries;
    private final Settings defaults;
    private final InterleavedRuns runs;
    private final Map<Planned, Plan> plans = new HashMap<>();
    private final Map<Query, Testbed.Rows> rows = new HashMap<>();

    /** The first candidate is the default. With a profile of the disk, the second is tune's advice. */
    FinalRuns(QueryRunner runner, Preference preference, List<Candidate> candidates, Proof.Request request) {
        this.runner = runner;
        this.preference = preference;
        this.candidates = candidates;
        queries = request.queries().all();
        storage = request.storage();
        defaults = candidates.getFirst().settings();
        runs = new InterleavedRuns(
                runner,
                preference.scoring(),
                candidates.stream().map(Candidate::settings).toList(),
                List.of());
    }

    void run() throws IOException {
        runner.budget().startPhase(LAST_SHARE, List.of());
        runner.announce("confirming, rounds 1 and 2");
        runner.testbed().beginFreshRuns();
        for (Query query : affectedFirst()) {
            runFirstRounds(query);
        }
        Testbed testbed = runner.testbed();
        int maxRounds =
                testbed.controlsCache() ? MAX_ROUNDS : testbed.comparesCold() ? MAX_FIRST_READ_ROUNDS : MAX_LIVE_ROUNDS;
        runner.budget().startPhase(1, List.of());
        boolean inTime = canJudge() && !finishedQueries().stream().allMatch(runs::isSettled);
        while (inTime && runs.rounds() < maxRounds && runs.hasTimeForRound(1)) {
            runner.announce("confirming, round " + (runs.rounds() + 1));
            try {
                runs.runRound();
            } catch (OutOfTime late) {
                inTime = false;
            }
            // A scratch cluster has seen the rows of every run, and another server is asked only once.
            for (Query query : finishedQueries()) {
                if (query.use().isEmpty()) {
                    compareRows(query);
                }
            }
        }
    }

    /** The queries that can decide get the time first, and the pages that are still uncached. */
    private List<Query> affectedFirst() throws IOException {
        List<Query> ordered = new ArrayList<>();
        try {
            for (Query query : queries) {
                if (runner.tellsApart(query, runs.contenders())) {
                    ordered.add(query);
                }
            }
        } catch (OutOfTime late) {
            return queries;
        }
        return Stream.concat(ordered.stream(), queries.stream()).distinct().toList();
    }

    private void runFirstRounds(Query query) throws IOException {
        try {
            for (Settings contender :
                    query.kind() == Query.Kind.MAINTENANCE ? List.<Settings>of() : runs.contenders()) {
                runner.plan(query, contender).ifPresent(plan -> plans.put(new Planned(contender, query), plan));
            }
            runs.add(query, LEAST_ROUNDS);
        } catch (OutOfTime late) {
            // The query stays unfinished, and a quicker one may still fit.
            return;
        }
        compareRows(query);
    }

    private void compareRows(Query query) throws IOException {
        runner.compareRows(query, runs.contenders()).ifPresent(verdict -> rows.put(query, verdict));
    }

    /** Those that neither had their two rounds nor failed. */
    List<Query> unfinishedQueries() {
        List<Query> finished = finishedQueries();
        return queries.stream()
                .filter(query -> !finished.contains(query) && !runner.hasFailed(query))
                .toList();
    }

    int rounds() {
        return runs.rounds();
    }

    List<Query> finishedQueries() {
        return queries.stream().filter(runs.finishedQueries()::contains).toList();
    }

    Testbed.Rows rows(Query query) {
        return rows.getOrDefault(query, Testbed.Rows.UNCHECKED);
    }

    boolean canJudge() {
        return runs.rounds() >= LEAST_ROUNDS && !finishedQueries().isEmpty();
    }

    /** What is advised unless another candidate beats it: tune's advice, if there is any and it changes something. */
    Candidate incumbent() {
        return storage.isPresent() ? firstWith(candidates.get(1).settings()) : candidates.getFirst();
    }

    Candidate winner() {
        Settings incumbent = incumbent().settings();
        return leftAdviceUntested()
                ? incumbent()
                : firstWith(preference.betterThan(incumbent, runs).stream()
                        .reduce((leader, next) -> preference.beats(next, leader, runs) ? next : leader)
                        .orElse(incumbent));
    }

    /** Whether most of the time compared went on cached repeats, which say nothing of advice for uncached reads. */
    boolean leftAdviceUntested() {
        if (runner.testbed().controlsCache() || storage.isEmpty()) {
            return false;
        }
        double readUs = storage.get().sequentialReadUs();
        return finishedQueries().stream()
                        .flatMap(query -> runs.timings(defaults, query).stream())
                        .mapToDouble(timing -> timing.firstRunWaited()
                                ? -timing.totalMs()
                                : timing.repeatReadFromDisk(readUs) ? -timing.warmMs() : timing.warmMs())
                        .sum()
                > 0;
    }

    private Candidate firstWith(Settings settings) {
        return candidates.stream()
                .filter(candidate -> candidate.settings().equals(settings))
                .findFirst()
                .orElseThrow();
    }

    /** Against the default. */
    Optional<Ratio> ratio(Candidate candidate, List<Query> over, Scoring by) {
        List<Query> known = over.stream()
                .filter(query -> !by.equals(Scoring.COLD) || runs.comparesCold(query))
                .toList();
        return canJudge() && !known.isEmpty()
                ? Optional.of(runs.ratio(candidate.settings(), defaults, known, by))
                : Optional.empty();
    }

    /** Whether the first reads of some query were compared, and waited for the disk. */
    boolean sawDisk() {
        return finishedQueries().stream()
                .flatMap(query -> runs.timings(defaults, query).stream())
                .anyMatch(Timing::firstRunWaited);
    }

    /** Needs {@link #canJudge}. */
    ChangeRequest changeRequest(Candidate winner) {
        return ChangeRequest.of(runs, finishedQueries(), winner.settings(), preference, runner.testbed());
    }

    List<CandidateResult> results() {
        return candidates.stream().map(this::result).toList();
    }

    CandidateResult result(Candidate candidate) {
        List<Query> finished = finishedQueries();
        return new CandidateResult(
                candidate.name(),
                candidate.settings().byName(),
                preference.isAdvisable(candidate.settings()),
                ratio(candidate, finished, preference.scoring()),
                ratio(candidate, finished, Scoring.COLD),
                ratio(candidate, finished, Scoring.WARM),
                finished.stream().map(query -> result(candidate, query)).toList());
    }

    private CandidateResult.QueryResult result(Candidate candidate, Query query) {
        List<Timing> timings = runs.timings(candidate.settings(), query);
        Optional<Samples> cold = Optional.of(Samples.of(timings.stream()
                        .flatMap(timing -> timing.coldMs().stream())
                        .toList()))
                .filter(samples -> samples.count() > 0);
        Samples warm = Samples.of(timings.stream().map(Timing::warmMs).toList());
        Optional<Plan> plan = Optional.ofNullable(plans.get(new Planned(candidate.settings(), query)));
        Optional<Plan> defaultPlan = Optional.ofNullable(plans.get(new Planned(defaults, query)));
        List<Timing.Run> listed = new ArrayList<>();
        for (Timing timing : timings) {
            // Every turn repeats its plan's first run, which is listed once.
            timing.runs().stream()
                    .filter(run -> !run.first() || !listed.contains(run))
                    .toList()
                    .forEach(listed::add);
        }
        return new CandidateResult.QueryResult(
                query.name(),
                cold.map(Samples::median).map(Units::significant),
                cold.map(Samples::spread).map(Units::significant),
                Units.significant(warm.median()),
                Units.significant(warm.spread()),
                timings.size(),
                timings.stream().anyMatch(Timing::cutShort),
                ratio(candidate, List.of(query), Scoring.COLD),
                ratio(candidate, List.of(query), Scoring.WARM),
                plan.map(Plan::summary),
                plan.flatMap(after -> defaultPlan.flatMap(before -> after.changeFrom(before))),
                listed);
    }
}
