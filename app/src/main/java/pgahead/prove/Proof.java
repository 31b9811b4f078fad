package pgahead.prove;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.Testbed;
import pgahead.postgres.workload.Query;
import pgahead.postgres.workload.QueryFile;
import pgahead.postgres.workload.QuerySet;
import pgahead.result.ResultFormat;
import pgahead.stream.engine.Clock;
import pgahead.tune.CacheHit;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Progress;
import pgahead.util.Units;

/**
 * Searches around the advice, studies the plans, and then judges all candidates on fresh runs. docs/prove.md gives the
 * method.
 */
final class Proof {
    /** The time is for the whole proof, and the run time for each statement. */
    public record Limits(Duration time, Duration runTime) {}

    /**
     * The profile, if there is one, is of the server's disk, and the advice is tune's from it.
     */
    public record Request(
            ServerFacts server,

            Optional<StorageProfile> storage,
            List<Advice> tuneAdvice,
            Optional<CacheHit> measuredCacheHit,
            QuerySet queries,
            Limits limits) {
        boolean hasUsersQueries() {
            return queries.all().stream().anyMatch(query -> query.use().isPresent());
        }

        /** The unit of every page cost that is tried. */
        double seqPageCost() {
            double cost = server.number(ContextSetting.SEQ_PAGE_COST);
            return cost > 0 ? cost : 1;
        }
    }

    private static final double FIRST_PHASE_ENDS = 0.3;
    private static final double SECOND_PHASE_ENDS = 0.6;

    private final Request request;
    private final Testbed testbed;
    private final QueryRunner runner;
    private final Preference preference;
    private final Search search;
    private final PlanStudy study;
    private final Settings current;
    private final Optional<Settings> advised;
    private final List<String> warnings = new ArrayList<>();
    private final List<String> shortened = new ArrayList<>();
    private @Nullable FinalRuns finalRuns;
    private boolean complete;

    public Proof(Request request, Testbed testbed, Clock clock, Progress progress, BooleanSupplier stop) {
        this.request = request;
        this.testbed = testbed;
        runner = new QueryRunner(
                testbed, request.limits(), new Budget(request.limits().time(), clock), progress, stop);
        current = Settings.of(request.server().version(), request.server()::current)
                .only(setting -> testbed.controlsCache() || setting.isPerSession());
        preference = new Preference(Scoring.of(testbed, request), current);
        search = new Search(runner, preference, request.server());
        study = new PlanStudy(runner, preference.scoring(), request.seqPageCost());
        advised = request.storage()
                .map(_ -> current.following(
                        request.tuneAdvice().stream().filter(Advice::changes).toList()));
    }

    /** Whether this returns, throws or is stopped, what has finished stays in {@link #result}. */
    public void run() throws IOException {
        try {
            List<String> methods = startingMethods();
            Settings start = withMethodFrom(methods, advised.orElse(current));
            Settings found = improve(start, methods);

            List<Candidate> candidates = new ArrayList<>(List.of(new Candidate(Candidate.DEFAULT, current)));
            candidates.add(new Candidate(Candidate.ADVISED, advised.isPresent() ? start : found));
            if (advised.isPresent() && !found.equals(start)) {
                candidates.add(new Candidate(Candidate.MEASURED, found));
            }
            Settings usual = withMethodFrom(methods, Candidate.ruleOfThumb(current, advised, request.storage()));
            candidates.add(new Candidate(
                    Candidate.RULE_OF_THUMB,
                    PlanStudy.at(
                            usual, request.seqPageCost() * Double.parseDouble(usual.get(Setting.RANDOM_PAGE_COST)))));
            for (double value : request.hasUsersQueries() ? study.valuesForSingleQueries(found) : List.<Double>of()) {
                Settings other = PlanStudy.at(found, value);
                if (candidates.stream().noneMatch(known -> known.settings().equals(other))) {
                    candidates.add(new Candidate("page-cost-" + Units.plain(value), other));
                }
            }
            finalRuns = new FinalRuns(runner, preference, candidates, request);
            finalRuns.run();
            complete = finalRuns.unfinishedQueries().isEmpty();
        } catch (CancellationException stopped) {
            warnings.add(stopped.getMessage() + " Only what had finished is here.");
        }
    }

    /** The built-in scans have their plans fixed. The user's queries read ahead only once they have plans that do. */
    private Settings improve(Settings start, List<String> methods) throws IOException {
        Settings found = request.hasUsersQueries()
                ? searchAround(studyPlans(start, FIRST_PHASE_ENDS), methods, SECOND_PHASE_ENDS)
                : studyPlans(searchAround(start, methods, FIRST_PHASE_ENDS), SECOND_PHASE_ENDS);
        if (!shortened.isEmpty()) {
            warnings.add("There was no time to finish " + String.join(" or ", shortened)
                    + ", so a longer --time may find better settings.");
        }
        return found;
    }

    private Settings searchAround(Settings start, List<String> methods, double untilShare) throws IOException {
        runner.budget().startPhase(untilShare, request.queries().all());
        Settings found = search.improve(start, request.queries(), methods, untilShare);
        noteIfCutShort("the search");
        return found;
    }

    private Settings studyPlans(Settings start, double untilShare) throws IOException {
        runner.budget().startPhase(untilShare, request.queries().all());
        try {
            study.run(start, current, request.queries());
            Settings found = study.improve(start, current, search, untilShare);
            noteIfCutShort("the plan study");
            return found;
        } catch (OutOfTime late) {
            shortened.add("the plan study");
            return start;
        }
    }

    private void noteIfCutShort(String phase) {
        if (search.wasCutShort() && shortened.isEmpty()) {
            shortened.add(phase);
        }
    }

    Optional<ProveResult.Score> score() {
        return Optional.of(new ProveResult.Score(
                preference.scoring().warmShare(), preference.scoring().basis()));
    }

    /**
     * All but where it ran. Without a winner there is no advice, and the verdict says why.
     *
     * @param verified false if a run that should have been cold may not have been
     */
    ProveResultBuilder result(boolean verified, List<String> earlierWarnings, List<QueryFile.LeftOut> neverRun) {
        Optional<FinalRuns> runs = Optional.ofNullable(finalRuns);
        List<ProveResult.QueryCheck> checks = runs.stream()
                .flatMap(done -> done.finishedQueries().stream()
                        .map(query -> new ProveResult.QueryCheck(query.name(), query.sql(), done.rows(query))))
                .toList();
        List<String> reasonsToDistrust = new ArrayList<>();
        List<String> remarks = new ArrayList<>(warnings);
        if (!verified) {
            reasonsToDistrust.add(
                    "The tables stayed in the page cache after eviction, so the cold runs were not cold.");
        }
        runs.map(FinalRuns::unfinishedQueries)
                .filter(unfinished -> !unfinished.isEmpty())
                .ifPresent(unfinished -> remarks.add(
                        "There was no time for two rounds of these queries, so the verdict leaves them out: "
                                + unfinished.stream().map(Query::name).collect(Collectors.joining("; ")) + "."));
        for (Testbed.Rows rows : Testbed.Rows.values()) {
            String names = checks.stream()
                    .filter(check -> check.rows() == rows)
                    .map(ProveResult.QueryCheck::name)
                    .collect(Collectors.joining("; "));
            rowsWarning(rows)
                    .filter(_ -> !names.isEmpty())
                    .map(warning -> warning + ": " + names + ".")
                    .ifPresent(
                            testbed.controlsCache() && !request.hasUsersQueries() && rows == Testbed.Rows.DIFFERENT
                                    ? reasonsToDistrust::add
                                    : remarks::add);
        }
        Optional<ProofAdvice> advice = runs.filter(done -> done.canJudge() && reasonsToDistrust.isEmpty())
                .map(done -> new ProofAdvice(request, done, advised, search.steps(), testbed.controlsCache()));
        advice.ifPresent(judged -> remarks.addAll(judged.remarks()));
        return ProveResultBuilder.builder()
                .format(ResultFormat.CURRENT)
                .command(ProveResult.COMMAND)
                .storage(request.storage())
                .currentIsDefault(Optional.of(request.server().origin() == ServerFacts.Origin.DEFAULTS))
                .complete(complete)
                .trusted(reasonsToDistrust.isEmpty())
                .verdict(advice.map(ProofAdvice::verdict)
                        .orElse(
                                reasonsToDistrust.isEmpty()
                                        ? "none: no query finished two rounds of fresh runs; give a longer --time"
                                        : "none: the runs cannot be trusted"))
                .winner(advice.map(judged -> judged.winner().name()))
                .rounds(runs.map(FinalRuns::rounds).orElse(0))
                .candidates(runs.map(FinalRuns::results).orElse(List.of()))
                .advice(advice.map(ProofAdvice::advice).orElse(List.of()))
                .queries(checks)
                .changeRequest(advice.flatMap(ProofAdvice::changeRequest))
                .leftOut(Stream.concat(neverRun.stream(), runner.failures().stream())
                        .toList())
                .search(search.steps())
                .planStudy(study.outcome())
                .warnings(Stream.of(reasonsToDistrust, remarks, earlierWarnings)
                        .flatMap(List::stream)
                        .distinct()
                        .toList());
    }

    private List<String> startingMethods() throws IOException {
        List<String> methods = new ArrayList<>();
        for (String method :
                current.has(Setting.IO_METHOD) ? List.of("sync", "worker", Candidate.IO_URING) : List.<String>of()) {
            testbed.refusal(current.with(Setting.IO_METHOD, method))
                    .ifPresentOrElse(
                            reason -> warnings.add("io_method = " + method
                                    + " is left out, and candidates with it ran with the default. " + reason + "."),
                            () -> methods.add(method));
        }
        return methods;
    }

    private Settings withMethodFrom(List<String> methods, Settings settings) {
        return !settings.has(Setting.IO_METHOD) || methods.contains(settings.get(Setting.IO_METHOD))
                ? settings
                : settings.with(Setting.IO_METHOD, current.get(Setting.IO_METHOD));
    }

    private static Optional<String> rowsWarning(Testbed.Rows rows) {
        return switch (rows) {
            case SAME -> Optional.empty();
            case DIFFERENT ->
                Optional.of("A LIMIT without a full ORDER BY, a floating-point sum, or a damaged index or disk may be"
                        + " why these queries gave different rows under different settings");
            case UNSTABLE -> Optional.of("These queries give other rows each time, so their rows cannot be compared");
            case UNCHECKED -> Optional.of("These queries did not finish in time for their rows to be compared");
        };
    }
}
