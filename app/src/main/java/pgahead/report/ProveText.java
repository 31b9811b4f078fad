package pgahead.report;

import static pgahead.common.Units.format;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import pgahead.common.Units;
import pgahead.prove.CandidateResult;
import pgahead.prove.Ratio;
import pgahead.result.ProveResult;
import pgahead.testbed.Timing;

/** A result of {@code prove}: the evidence first and the verdict last, where a terminal leaves it in view. */
public final class ProveText {
    private final ProveResult result;
    private final List<CandidateResult> candidates;
    private final boolean scratch;
    private final StringBuilder out = new StringBuilder();

    private ProveText(ProveResult result) {
        this.result = result;
        candidates = result.candidates();
        scratch = result.setup().server().isEmpty();
    }

    public static String render(ProveResult result) {
        return new ProveText(result).render();
    }

    private String render() {
        ProveResult.Setup setup = result.setup();
        line(format(
                "%s: PostgreSQL %d, workload %s%s; %d fresh rounds, %.0f s in all",
                setup.server().orElse(result.machine().directory()),
                setup.pgVersion(),
                setup.workload(),
                setup.dataBytes().map(bytes -> " on " + Units.size(bytes)).orElse(""),
                result.rounds(),
                setup.seconds()));
        out.append(PlanText.study(result.planStudy(), candidates));
        if (candidates.isEmpty()) {
            listSearch();
        } else if (!result.queries().isEmpty()) {
            out.append(PlanText.changes(candidates));
            listQueries();
            listCandidates();
        }
        out.append('\n');
        if (!result.advice().isEmpty()) {
            out.append(Text.hanging("", AdviceText.headline(setup.pgVersion(), result.advice())))
                    .append(AdviceText.details(result.advice(), result.machine()))
                    .append('\n');
        }
        result.leftOut()
                .forEach(statement ->
                        out.append(Text.hanging("Left out: ", statement.name() + ": " + statement.reason())));
        out.append(Text.notes(result.warnings()));
        return out.append(Text.hanging("Verdict: ", result.verdict() + ".")).toString();
    }

    /** Of a proof that got no further. */
    private void listSearch() {
        result.search()
                .forEach(step -> line("Search: " + inWords(step.settings())
                        + (step.relative() == 1 ? " was the start." : " was " + Ratio.factor(step.relative()) + ".")));
    }

    private void listQueries() {
        CandidateResult shown = candidates.stream()
                .filter(candidate ->
                        result.winner().filter(candidate.name()::equals).isPresent()
                                && !candidate.equals(candidates.getFirst()))
                .findFirst()
                .orElse(candidates.get(1));
        List<List<String>> rows = new ArrayList<>();
        List<String> header = new ArrayList<>(List.of(scratch ? "Cold / warm, ms" : "First run / repeats, ms"));
        candidates.forEach(candidate -> header.add(candidate.name()));
        header.addAll(scratch ? List.of("Change, cold", "warm") : List.of("Change", "Repeats were"));
        rows.add(header);
        for (int index = 0; index < result.queries().size(); index++) {
            CandidateResult.QueryResult query = shown.queries().get(index);
            List<String> row = new ArrayList<>(List.of(query.name()));
            for (CandidateResult candidate : candidates) {
                row.add(times(candidate.queries().get(index)));
            }
            row.addAll(
                    scratch
                            ? List.of(PlanText.brief(query.cold()), PlanText.brief(query.warm()))
                            : List.of(PlanText.brief(query.warm()), cacheStates(query)));
            rows.add(row);
        }
        out.append('\n').append(Text.table(rows));
        line("The change is from default" + (scratch ? "" : ", the server's own settings,") + " to " + shown.name()
                + "."
                + (candidates.stream()
                                .flatMap(candidate -> candidate.queries().stream())
                                .anyMatch(CandidateResult.QueryResult::cutShort)
                        ? " A > marks runs cut off at --timeout."
                        : ""));
    }

    private void listCandidates() {
        out.append('\n');
        line("Total times against default, with 95% intervals."
                + result.setup()
                        .score()
                        .filter(_ -> scratch)
                        .map(score -> " Overall, a query counts as " + Units.exactPercent(score.warmShare())
                                + " warm and the rest cold.")
                        .orElse(""));
        Map<String, String> defaults = candidates.getFirst().settings();
        for (CandidateResult candidate : candidates.subList(1, candidates.size())) {
            Map<String, String> changed = new LinkedHashMap<>(candidate.settings());
            changed.entrySet().removeAll(defaults.entrySet());
            String states = scratch ? "; cold " + ratio(candidate.cold()) + "; warm " + ratio(candidate.warm()) : "";
            out.append(Text.hanging(
                    format("%-15s", candidate.name()),
                    changed.isEmpty()
                            ? "The same as the default."
                            : "Overall " + ratio(candidate.overall()) + states + ". With " + inWords(changed) + "."));
        }
    }

    private static String times(CandidateResult.QueryResult query) {
        return (query.cutShort() ? ">" : "") + query.coldMs().map(Units::number).orElse("-") + " / "
                + Units.number(query.warmMs());
    }

    static String ratio(Optional<Ratio> ratio) {
        return ratio.map(Ratio::withInterval).orElse("-");
    }

    private static String cacheStates(CandidateResult.QueryResult query) {
        return query.runs().stream()
                .filter(run -> !run.first())
                .collect(Collectors.groupingBy(Timing.Run::cache, TreeMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .map(state -> state.getValue() + " " + state.getKey())
                .collect(Collectors.joining(", "));
    }

    private static String inWords(Map<String, String> settings) {
        return settings.entrySet().stream()
                .map(setting -> setting.getKey() + "=" + setting.getValue())
                .collect(Collectors.joining(", "));
    }

    private void line(String text) {
        out.append(Text.printable(text)).append('\n');
    }
}
