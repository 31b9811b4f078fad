package pgahead.prove.trial;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import pgahead.measure.Ratio;
import pgahead.measure.Samples;
import pgahead.postgres.client.Plan;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.AdviceBuilder;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Testbed;
import pgahead.postgres.testbed.Timing;
import pgahead.postgres.workload.Query;
import pgahead.prove.result.Candidate;
import pgahead.prove.result.CandidateResult;
import pgahead.prove.result.ProveResult;
import pgahead.prove.result.ProveResultBuilder;
import pgahead.result.ResultFormat;
import pgahead.tune.advice.ServerFacts;
import pgahead.util.Units;

/** Puts what both kinds of proof find into a result. */
public final class Results {
    /** Enough to see how the runs went. A quick query may have thousands. */
    private static final int MAX_LISTED_RUNS = 60;

    private record Planned(Settings settings, String query) {}

    private final Starting starting;
    private final QueryRunner runner;
    private final Preference preference;
    private final Map<Planned, Plan> plans = new HashMap<>();
    private final Map<String, Testbed.RowCheck> rows = new HashMap<>();

    public Results(Starting starting, QueryRunner runner, Preference preference) {
        this.starting = starting;
        this.runner = runner;
        this.preference = preference;
    }

    public void notePlans(Query query, List<Settings> contenders) throws IOException, OutOfTime {
        for (Settings contender : contenders) {
            runner.plan(query, contender).ifPresent(plan -> plans.put(new Planned(contender, query.name()), plan));
        }
    }

    public void compareRows(Query query, List<Settings> contenders) throws IOException {
        runner.compareRows(query, contenders).ifPresent(check -> rows.put(query.name(), check));
    }

    public Testbed.Rows rowsOf(Query query) {
        return checkOf(query).rows();
    }

    /**
     * All but the outcome, the advice, the search and where it ran.
     *
     * @param timed of {@code all}, those that had their first rounds
     */
    public ProveResultBuilder of(
            InterleavedRuns runs, Judgement judgement, List<Candidate> candidates, List<Query> all, List<Query> timed) {
        return ProveResultBuilder.builder()
                .format(ResultFormat.CURRENT)
                .command(ProveResult.COMMAND)
                .storage(starting.storage())
                .tuneAdvice(starting.tuneChanges())
                .currentIsDefault(starting.server().origin() == ServerFacts.Origin.DEFAULTS)
                .rounds(timed.stream()
                        .mapToInt(query -> runs.rounds(runs.baseline(), query))
                        .max()
                        .orElse(0))
                .candidates(candidates.stream()
                        .filter(candidate ->
                                timed.stream().allMatch(query -> runs.isCompared(candidate.settings(), query)))
                        .map(candidate -> result(candidate, runs, judgement, timed))
                        .toList())
                .queries(timed.stream()
                        .map(query -> new ProveResult.QueryCheck(
                                query.name(),
                                query.sql(),
                                rowsOf(query),
                                checkOf(query).ties()))
                        .toList())
                .notTimed(all.stream()
                        .filter(query -> !timed.contains(query) && !runner.hasFailed(query))
                        .map(query -> new ProveResult.NotTimed(query.name(), query.sql()))
                        .toList())
                .leftOut(runner.failures());
    }

    /**
     * A change is advised only where the winner has it. What tune advised beside it stays as it is, since nothing proved it.
     *
     * @param varied whether other values of a setting were tried, with a result that allows keeping the present one
     */
    public List<Advice> advice(Settings winner, Predicate<Setting> varied) {
        List<Advice> advice = new ArrayList<>();
        winner.values().forEach((setting, value) -> {
            Advice next = starting.server().advise(setting, value, "");
            advice.add(next.changes() || varied.test(setting) ? next : notMeasured(next));
        });
        starting.tuneChanges().stream()
                .filter(next -> next.scope() != Advice.Scope.SERVER
                        || next.setting()
                                .filter(setting -> winner.has(setting)
                                        || !setting.existsIn(starting.server().version()))
                                .isEmpty())
                .map(Results::notMeasured)
                .forEach(advice::add);
        return advice;
    }

    private static Advice notMeasured(Advice advice) {
        return AdviceBuilder.builder(advice)
                .value(advice.current())
                .outcome(Advice.Kind.NOT_MEASURED)
                .reason("")
                .gain(Optional.empty())
                .risk(Optional.empty())
                .build();
    }

    private Testbed.RowCheck checkOf(Query query) {
        return rows.getOrDefault(query.name(), Testbed.RowCheck.of(Testbed.Rows.UNCHECKED));
    }

    private CandidateResult result(Candidate candidate, InterleavedRuns runs, Judgement judgement, List<Query> timed) {
        Settings settings = candidate.settings();
        return new CandidateResult(
                candidate.name(),
                settings.byName(),
                preference.isAdvisable(settings),
                judgement.standing(settings),
                judgement.total(settings, preference.scoring()),
                judgement.total(settings, Scoring.COLD),
                judgement.total(settings, Scoring.WARM),
                timed.stream()
                        .map(query -> result(settings, query, runs, judgement))
                        .toList());
    }

    private CandidateResult.QueryResult result(
            Settings settings, Query query, InterleavedRuns runs, Judgement judgement) {
        List<Timing> timings = runs.timings(settings, query);
        Optional<Samples> cold = Optional.of(Samples.of(timings.stream()
                        .flatMap(timing -> timing.coldMs().stream())
                        .toList()))
                .filter(samples -> samples.count() > 0);
        Samples warm = Samples.of(timings.stream().map(Timing::warmMs).toList());
        Optional<Plan> plan = Optional.ofNullable(plans.get(new Planned(settings, query.name())));
        Optional<Plan> defaultPlan = Optional.ofNullable(plans.get(new Planned(runs.baseline(), query.name())));
        Set<Timing.Run> firstRuns = new HashSet<>();
        Function<Scoring, Optional<Ratio>> ratio =
                by -> Optional.of(judgement.ofQuery(settings, runs.baseline(), query, by));
        return new CandidateResult.QueryResult(
                query.name(),
                cold.map(Samples::median).map(Units::significant),
                cold.map(Samples::spread).map(Units::significant),
                Units.significant(warm.median()),
                Units.significant(warm.spread()),
                timings.size(),
                timings.stream().anyMatch(Timing::cutShort),
                ratio.apply(preference.scoring()),
                ratio.apply(Scoring.COLD).filter(_ -> runs.comparesCold(query)),
                ratio.apply(Scoring.WARM),
                plan.map(Plan::summary),
                plan.flatMap(after -> defaultPlan.flatMap(after::changeFrom)),
                timings.stream()
                        .flatMap(timing -> timing.runs().stream())
                        // Every turn of repeats has its plan's first run, which is listed once.
                        .filter(run -> !run.first() || firstRuns.add(run))
                        .limit(MAX_LISTED_RUNS)
                        .toList());
    }
}
