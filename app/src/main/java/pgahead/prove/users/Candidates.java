package pgahead.prove.users;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import pgahead.postgres.settings.Setting;
import pgahead.postgres.settings.Settings;
import pgahead.postgres.testbed.UsersServer;
import pgahead.postgres.workload.Query;
import pgahead.prove.result.Candidate;
import pgahead.prove.trial.Methods;
import pgahead.prove.trial.OutOfTime;
import pgahead.prove.trial.PageCosts;
import pgahead.prove.trial.QueryRunner;
import pgahead.prove.trial.Starting;

/** The candidates for the user's queries. They come from the planner's answers alone, so every run of them counts as evidence. */
final class Candidates {
    /** With less, a plan that reads ahead cannot show what it would gain. It is the default from PostgreSQL 18 on. */
    private static final int USEFUL_CONCURRENCY = 16;

    private static final int RAISED_CONCURRENCY = 64;

    /** More would let one query take a running server's whole disk. */
    static final int MAX_LIVE_CONCURRENCY = 256;

    private final QueryRunner runner;
    private final Settings current;
    private final Optional<Settings> advised;
    private final Settings ruleOfThumb;
    private final Map<Settings, Settings> essentials = new LinkedHashMap<>();

    Candidates(QueryRunner runner, Starting starting, Methods methods) {
        this.runner = runner;
        current = methods.current();
        advised = starting.advised(current).map(methods::runnable);
        ruleOfThumb = methods.runnable(starting.ruleOfThumb(current));
    }

    Optional<Settings> advised() {
        return advised;
    }

    /** The settings in which the page cost is varied. */
    Settings base(UsersServer server) {
        return advised.orElse(
                server.hasColdRuns()
                        ? current.with(Setting.EFFECTIVE_IO_CONCURRENCY, Math.max(concurrency(), USEFUL_CONCURRENCY))
                        : current);
    }

    /** In the order of preference, beginning with the present settings. */
    List<Settings> from(PlanSurvey survey) {
        int raised = Math.clamp(4L * concurrency(), RAISED_CONCURRENCY, MAX_LIVE_CONCURRENCY);
        return Stream.of(
                        Stream.of(current),
                        advised.stream(),
                        survey.candidates().stream(),
                        Stream.of(current.with(Setting.EFFECTIVE_IO_CONCURRENCY, raised))
                                .filter(_ -> raised >= 2 * concurrency()
                                        && survey.queries().stream()
                                                .anyMatch(query -> survey.presentPlan(query)
                                                        .mayReadAhead())),
                        Stream.of(ruleOfThumb))
                .flatMap(some -> some)
                .distinct()
                .toList();
    }

    /** Finds which of its changes make a difference to some query. No run can have proved the others. */
    void findEssentials(Settings candidate, List<Query> queries) throws IOException, OutOfTime {
        Settings essential = candidate;
        for (Setting setting : candidate.values().keySet()) {
            Settings without = essential.with(setting, current.get(setting));
            boolean matters = false;
            for (Query query : queries) {
                matters = matters
                        || (!without.equals(essential) && runner.tellsApart(query, List.of(essential, without)));
            }
            essential = matters ? essential : without;
        }
        essentials.put(candidate, essential);
    }

    Settings essentialsOf(Settings candidate) {
        return essentials.getOrDefault(candidate, candidate);
    }

    /** Without a profile, {@code advised} is what pgahead found, and with one {@code measured} is. */
    List<Candidate> named(List<Settings> contenders, Settings winner) {
        Settings found = winner.equals(ruleOfThumb) ? current : winner;
        List<Candidate> named = new ArrayList<>(List.of(
                new Candidate(Candidate.DEFAULT, current), new Candidate(Candidate.ADVISED, advised.orElse(found))));
        if (named.stream().noneMatch(known -> known.settings().equals(found))) {
            named.add(new Candidate(Candidate.MEASURED, found));
        }
        named.add(new Candidate(Candidate.RULE_OF_THUMB, ruleOfThumb));
        for (Settings other : contenders) {
            if (named.stream().noneMatch(known -> known.settings().equals(other))) {
                String name = PageCosts.valueOf(other) == PageCosts.valueOf(current)
                        ? "concurrency-" + other.get(Setting.EFFECTIVE_IO_CONCURRENCY)
                        : "page-cost-" + other.get(Setting.RANDOM_PAGE_COST);
                // Only the search's candidate, which comes last, can find its name taken.
                boolean taken = named.stream().anyMatch(known -> known.name().equals(name));
                named.add(new Candidate(taken ? name + "-searched" : name, other));
            }
        }
        return named;
    }

    private int concurrency() {
        return Integer.parseInt(current.get(Setting.EFFECTIVE_IO_CONCURRENCY));
    }
}
