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
import pgahead.common.Progress;
import pgahead.postgres.settings.ContextSetting;
import pgahead.postgres.settings.Setting;
import pgahead.stream.engine.Clock;
import pgahead.testbed.Settings;
import pgahead.testbed.Testbed;
import pgahead.tune.advice.Advice;
import pgahead.tune.advice.ServerFacts;
import pgahead.tune.profile.StorageProfile;
import pgahead.workload.Query;
import pgahead.workload.QueryFile;
import pgahead.workload.QuerySet;

/**
 * Searches around the advice, studies the plans, and then judges all candidates on fresh runs. docs/prove.md gives the
 * method.
 */
public final class Proof {
    /** The time is for the whole proof, and the run time for each statement. */
    public record Limits(Duration time, Duration runTime) {}

    /**
     * The profile, if there is one, is of the server's disk, and the advice is tune's from it.
     */
    public record Request(
            ServerFacts server,

            Optional<StorageProfile> storage,
            List<Advice> tuneAdvice,
            QuerySet queries,
            Limits limits) {
        /** The unit of every page cost that is tried. */
        double seqPageCost() {
            double cost = server.number(ContextSetting.SEQ_PAGE_COST);
            return cost > 0 ? cost : 1;
        }
    }

    public record QueryCheck(String name, String sql, Testbed.Rows rows) {}

    /**
     * Without a winner there is no advice, and the verdict says why.
     *
     * @param warmShare the weight of a query's warm time in the score; its cold time has the rest
     */
    public record Outcome(
            boolean complete,
            boolean trusted,
            String verdict,
            Optional<String> winner,
            int rounds,
            double warmShare,
            List<CandidateResult> candidates,
            List<Advice> advice,
            List<QueryCheck> queries,
            List<QueryFile.LeftOut> leftOut,
            List<Search.Step> search,
            PlanStudy.Outcome plans,
            List<String> warnings) {}

    private static final double SEARCH_ENDS = 0.3;
    private static final double STUDY_ENDS = 0.6;

    private final Request request;
    private final Testbed testbed;
    private final Referee referee;
    private final Preference preference;
    private final Search search;
    private final PlanStudy study;
    private final Settings current;
    private final Optional<Settings> advised;
    private final List<String> warnings = new ArrayList<>();
    private @Nullable Confirmation confirmation;
    private boolean complete;

    public Proof(Request request, Testbed testbed, Clock clock, Progress progress, BooleanSupplier stop) {
        this.request = request;
        this.testbed = testbed;
        referee = new Referee(
                testbed, request.limits(), new Budget(request.limits().time(), clock), progress, stop);
        current = Settings.current(request.server()).only(setting -> testbed.controlsCache() || setting.isPerSession());
        preference = new Preference(Scoring.of(testbed, request.server(), request.storage()), current);
        search = new Search(referee, preference, request.server());
        study = new PlanStudy(referee, preference.scoring(), request.seqPageCost());
        advised = request.storage()
                .map(_ -> current.following(
                        request.tuneAdvice().stream().filter(Advice::changes).toList()));
    }

    /** Whether this returns, throws or is stopped, what has finished stays in {@link #outcome}. */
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
            confirmation = new Confirmation(referee, preference, candidates, request);
            confirmation.run();
            complete = confirmation.unfinishedQueries().isEmpty();
        } catch (CancellationException stopped) {
            warnings.add(stopped.getMessage() + " Only what had finished is here.");
        }
    }

    private Settings improve(Settings start, List<String> methods) throws IOException {
        referee.budget().startPhase(SEARCH_ENDS, request.queries().all());
        Settings found = search.improve(start, request.queries(), methods, SEARCH_ENDS);
        List<String> shortened = new ArrayList<>(search.wasCutShort() ? List.of("the search") : List.of());
        referee.budget().startPhase(STUDY_ENDS, request.queries().all());
        try {
            study.run(found, current, request.queries());
            found = study.improve(found, current, search, STUDY_ENDS);
            if (search.wasCutShort() && shortened.isEmpty()) {
                shortened.add("the plan study");
            }
        } catch (OutOfTime late) {
            shortened.add("the plan study");
        }
        if (!shortened.isEmpty()) {
            warnings.add("There was no time to finish " + String.join(" or ", shortened)
                    + ", so a longer --time may find better settings.");
        }
        return found;
    }

    /** Not {@code verified} if a run that should have been cold may not have been. */
    public Outcome outcome(boolean verified) {
        Optional<Confirmation> runs = Optional.ofNullable(confirmation);
        List<QueryCheck> checks = runs.stream()
                .flatMap(done -> done.finishedQueries().stream()
                        .map(query -> new QueryCheck(query.name(), query.sql(), done.rows(query))))
                .toList();
        List<String> doubts = new ArrayList<>();
        List<String> remarks = new ArrayList<>(warnings);
        if (!verified) {
            doubts.add("The tables stayed in the page cache after eviction, so the cold runs were not cold.");
        }
        runs.map(Confirmation::unfinishedQueries)
                .filter(unfinished -> !unfinished.isEmpty())
                .ifPresent(unfinished -> remarks.add(
                        "There was no time for two rounds of these queries, so the verdict leaves them out: "
                                + unfinished.stream().map(Query::name).collect(Collectors.joining("; ")) + "."));
        for (Testbed.Rows rows : Testbed.Rows.values()) {
            String names = checks.stream()
                    .filter(check -> check.rows() == rows)
                    .map(QueryCheck::name)
                    .collect(Collectors.joining("; "));
            rowsWarning(rows)
                    .filter(_ -> !names.isEmpty())
                    .map(warning -> warning + ": " + names + ".")
                    .ifPresent(testbed.controlsCache() && rows == Testbed.Rows.DIFFERENT ? doubts::add : remarks::add);
        }
        Optional<Judgement> judgement = runs.filter(done -> done.canJudge() && doubts.isEmpty())
                .map(done -> new Judgement(request, done, advised, search.steps(), testbed.controlsCache()));
        judgement.ifPresent(judged -> remarks.addAll(judged.remarks()));
        return new Outcome(
                complete,
                doubts.isEmpty(),
                judgement
                        .map(Judgement::verdict)
                        .orElse(
                                doubts.isEmpty()
                                        ? "none: no query finished two rounds of fresh runs; give a longer --time"
                                        : "none: the runs cannot be trusted"),
                judgement.map(judged -> judged.winner().name()),
                runs.map(Confirmation::rounds).orElse(0),
                preference.scoring().warmShare(),
                runs.map(Confirmation::results).orElse(List.of()),
                judgement.map(Judgement::advice).orElse(List.of()),
                checks,
                referee.failures(),
                search.steps(),
                study.outcome(),
                Stream.concat(doubts.stream(), remarks.stream()).toList());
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
