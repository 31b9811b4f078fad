package pgahead.prove;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.common.Samples;
import pgahead.common.Units;
import pgahead.sql.Plan;
import pgahead.testbed.Settings;
import pgahead.testbed.Testbed;
import pgahead.testbed.Timing;
import pgahead.workload.Query;

/** The fresh runs, on which alone the candidates are judged. */
final class Confirmation {
    static final int LEAST_ROUNDS = 2;

    private static final int MAX_ROUNDS = 10;
    /** A server's own times are quick to take, and noisy. */
    private static final int MAX_LIVE_ROUNDS = 20;

    private record Planned(Settings settings, Query query) {}

    private final Referee referee;
    private final Scoring scoring;
    private final List<Candidate> candidates;
    private final List<Query> queries;
    private final Settings defaults;
    private final Race race;
    private final Map<Planned, Plan> plans = new HashMap<>();
    private final Map<Query, Testbed.Rows> rows = new HashMap<>();

    /** The first candidate is the default. */
    Confirmation(Referee referee, Scoring scoring, List<Candidate> candidates, List<Query> queries) {
        this.referee = referee;
        this.scoring = scoring;
        this.candidates = candidates;
        this.queries = queries;
        defaults = candidates.getFirst().settings();
        race = new Race(referee, candidates.stream().map(Candidate::settings).toList(), queries);
    }

    void run() throws IOException {
        for (Query query : queries.stream()
                .filter(next -> next.kind() != Query.Kind.MAINTENANCE)
                .toList()) {
            for (Settings entrant : race.entrants()) {
                referee.plan(query, entrant).ifPresent(plan -> plans.put(new Planned(entrant, query), plan));
            }
        }
        boolean scratch = referee.testbed().controlsCache();
        do {
            referee.announce("confirming, round " + (race.rounds() + 1));
            race.runRound();
            // A scratch cluster has seen the rows of every run, and another server is asked once.
            if (scratch || race.rounds() == 1) {
                for (Query query : race.finishedQueries()) {
                    referee.compareRows(query, race.entrants()).ifPresent(verdict -> rows.put(query, verdict));
                }
            }
        } while (race.rounds() < LEAST_ROUNDS
                || (race.rounds() < (scratch ? MAX_ROUNDS : MAX_LIVE_ROUNDS) && race.hasTimeForRound(1)));
    }

    int rounds() {
        return race.rounds();
    }

    List<Query> finishedQueries() {
        return race.finishedQueries();
    }

    Testbed.Rows rows(Query query) {
        return rows.getOrDefault(query, Testbed.Rows.UNCHECKED);
    }

    boolean canJudge() {
        return race.rounds() >= LEAST_ROUNDS && !finishedQueries().isEmpty();
    }

    /** Each candidate takes over only if it is faster, beyond noise, than the one that leads so far. */
    Candidate winner() {
        Candidate winner = candidates.getFirst();
        for (Candidate next : candidates) {
            if (Candidate.isAdvisable(next.settings()) && overall(next, winner).faster()) {
                winner = next;
            }
        }
        return winner;
    }

    Ratio overall(Candidate candidate, Candidate other) {
        return race.ratio(candidate.settings(), other.settings(), finishedQueries(), scoring);
    }

    /** Against the default. */
    Optional<Ratio> ratio(Candidate candidate, List<Query> over, Scoring by) {
        boolean known = canJudge() && (referee.testbed().controlsCache() || !by.equals(Scoring.COLD));
        return known ? Optional.of(race.ratio(candidate.settings(), defaults, over, by)) : Optional.empty();
    }

    List<CandidateResult> results() {
        return candidates.stream().map(this::result).toList();
    }

    CandidateResult result(Candidate candidate) {
        List<Query> finished = finishedQueries();
        return new CandidateResult(
                candidate.name(),
                candidate.settings().byName(),
                Candidate.isAdvisable(candidate.settings()),
                ratio(candidate, finished, scoring),
                ratio(candidate, finished, Scoring.COLD),
                ratio(candidate, finished, Scoring.WARM),
                finished.stream().map(query -> result(candidate, query)).toList());
    }

    private CandidateResult.QueryResult result(Candidate candidate, Query query) {
        List<Timing> timings = race.timings(candidate.settings(), query);
        Optional<Samples> cold = Optional.of(Samples.of(timings.stream()
                        .flatMap(timing -> timing.coldMs().stream())
                        .toList()))
                .filter(samples -> samples.count() > 0);
        Samples warm = Samples.of(timings.stream().map(Timing::warmMs).toList());
        Optional<Plan> plan = Optional.ofNullable(plans.get(new Planned(candidate.settings(), query)));
        Optional<Plan> defaultPlan = Optional.ofNullable(plans.get(new Planned(defaults, query)));
        List<Timing.Run> runs = new ArrayList<>();
        for (Timing timing : timings) {
            // Every turn repeats its plan's first run, which is listed once.
            timing.runs().stream()
                    .filter(run -> !run.first() || !runs.contains(run))
                    .toList()
                    .forEach(runs::add);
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
                runs);
    }
}
