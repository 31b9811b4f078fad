package pgahead.output;

import static pgahead.util.Units.format;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import pgahead.measure.Ratio;
import pgahead.postgres.settings.Setting;
import pgahead.prove.result.BreakEven;
import pgahead.prove.result.CandidateResult;
import pgahead.prove.result.PlanStudyResult;
import pgahead.prove.result.ProveResult;
import pgahead.util.Units;

/** What {@code random_page_cost} does to plans. */
final class PlanParts {
    /** Besides the candidates' values, one in so many is shown. */
    private static final int STRIDE = 5;

    private PlanParts() {}

    /** Shows the candidates' values and a few others; the JSON has them all. */
    static List<Part> study(PlanStudyResult study, List<CandidateResult> candidates) {
        Set<Double> values = new HashSet<>();
        for (int index = 0; index < study.slowdowns().size(); index += STRIDE) {
            values.add(study.slowdowns().get(index).randomPageCost());
        }
        candidates.forEach(candidate -> values.add(
                Double.valueOf(candidate.settings().getOrDefault(Setting.RANDOM_PAGE_COST.settingName(), "4"))));
        List<PlanStudyResult.Slowdown> shown = study.slowdowns().stream()
                .filter(row -> values.contains(row.randomPageCost()))
                .toList();
        if (shown.isEmpty()) {
            return List.of();
        }
        boolean cold = shown.getFirst().worstCold().isPresent();
        List<List<String>> rows = new ArrayList<>(List.of(
                cold
                        ? List.of("random_page_cost", "All queries", "Worst cold query", "Worst warm query")
                        : List.of("random_page_cost", "All queries", "Worst query")));
        shown.forEach(row -> rows.add(Part.Table.row(
                Units.plain(row.randomPageCost()),
                Stream.of(Optional.of(row.mean()), row.worstCold(), Optional.of(row.worstWarm()))
                        .flatMap(Optional::stream)
                        .map(RatioText::factor))));
        Part slowdowns = Part.Table.of(
                "The plans that the planner picks at each random_page_cost, against the fastest plan that was timed for each query:",
                rows);
        return study.breakEven().isEmpty()
                ? List.of(slowdowns)
                : List.of(slowdowns, switchPoints(study.breakEven(), shown));
    }

    private static Part switchPoints(List<BreakEven> queries, List<PlanStudyResult.Slowdown> shown) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(row("By", queries, even -> "For a " + even.query()));
        rows.add(row("Timing, cold", queries, even -> share(even.coldShare())));
        rows.add(row("Timing, warm", queries, even -> share(even.warmShare())));
        shown.forEach(cost -> rows.add(row(
                "The planner, at " + Units.plain(cost.randomPageCost()),
                queries,
                even -> share(even.planner().stream()
                        .filter(at -> at.randomPageCost() == cost.randomPageCost())
                        .map(BreakEven.Planners::share)
                        .findFirst()))));
        return Part.Table.of(
                "The share of a table's rows from which a sequential scan beats an index, by timing and as the planner thinks:",
                rows);
    }

    static Part changes(ProveResult result) {
        List<CandidateResult> candidates = result.candidates();
        CandidateNames names = new CandidateNames(result);
        List<Part.Entry> entries = new ArrayList<>();
        for (int index = 0; index < candidates.getFirst().queries().size(); index++) {
            Map<String, List<String>> timesByChange = new LinkedHashMap<>();
            for (CandidateResult candidate : candidates) {
                CandidateResult.QueryResult query = candidate.queries().get(index);
                query.planChange()
                        .ifPresent(change -> timesByChange
                                .computeIfAbsent(query.name() + ": " + change, _ -> new ArrayList<>())
                                .add("Under “" + names.of(candidate) + "” it is "
                                        + (query.cold().isPresent()
                                                ? brief(query.cold()) + " cold, and " + brief(query.warm()) + " warm."
                                                : brief(query.warm()) + ".")));
            }
            timesByChange.forEach((change, times) -> entries.add(Part.Entry.of(change, String.join(" ", times))));
        }
        return new Part.Entries(entries.isEmpty() ? "No candidate changes a plan." : "These plans change:", entries);
    }

    static String brief(Optional<Ratio> ratio) {
        return ratio.map(RatioText::inWords).orElse("-");
    }

    private static List<String> row(String label, List<BreakEven> columns, Function<BreakEven, String> cell) {
        return Part.Table.row(label, columns.stream().map(cell));
    }

    private static String share(Optional<Double> share) {
        return share.map(known -> format(known < 0.001 ? "%.3f%%" : known < 0.1 ? "%.2f%%" : "%.0f%%", 100 * known))
                .orElse("not seen");
    }
}
