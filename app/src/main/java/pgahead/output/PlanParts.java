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
import pgahead.postgres.settings.Setting;
import pgahead.prove.BreakEven;
import pgahead.prove.CandidateResult;
import pgahead.prove.PlanStudy;
import pgahead.prove.Ratio;
import pgahead.util.Units;

/** What {@code random_page_cost} does to plans. */
final class PlanParts {
    /** Besides the candidates' values, one in so many is shown. */
    private static final int STRIDE = 5;

    private PlanParts() {}

    /** Shows the candidates' values and a few others; the JSON has them all. */
    static List<Part> study(PlanStudy.Outcome study, List<CandidateResult> candidates) {
        Set<Double> values = new HashSet<>();
        for (int index = 0; index < study.slowdowns().size(); index += STRIDE) {
            values.add(study.slowdowns().get(index).randomPageCost());
        }
        candidates.forEach(candidate -> values.add(
                Double.valueOf(candidate.settings().getOrDefault(Setting.RANDOM_PAGE_COST.settingName(), "4"))));
        List<PlanStudy.Slowdown> shown = study.slowdowns().stream()
                .filter(row -> values.contains(row.randomPageCost()))
                .toList();
        if (shown.isEmpty()) {
            return List.of();
        }
        List<List<String>> rows = new ArrayList<>();
        rows.add(row(
                "random_page_cost",
                shown,
                slowdown -> Units.plain(slowdown.randomPageCost()),
                study.breakEven().isEmpty() ? List.of() : List.of("Really, cold", "warm")));
        rows.add(row(
                "Time of plans picked over best, total", shown, slowdown -> Units.number(slowdown.mean()), List.of()));
        if (shown.getFirst().worstCold().isPresent()) {
            rows.add(row(
                    "  worst cold",
                    shown,
                    slowdown -> Units.number(slowdown.worstCold().orElseThrow()),
                    List.of()));
        }
        rows.add(row("  worst warm", shown, slowdown -> Units.number(slowdown.worstWarm()), List.of()));
        for (BreakEven even : study.breakEven()) {
            rows.add(row(
                    "Rows from which a " + even.query() + " scans it all",
                    shown,
                    slowdown -> share(even.planner().stream()
                            .filter(at -> at.randomPageCost() == slowdown.randomPageCost())
                            .map(BreakEven.Planners::share)
                            .findFirst()),
                    List.of(share(even.coldShare()), share(even.warmShare()))));
        }
        return List.of(Part.Table.of("", rows));
    }

    static Part changes(List<CandidateResult> candidates) {
        List<Part.Entry> entries = new ArrayList<>();
        for (int index = 0; index < candidates.getFirst().queries().size(); index++) {
            Map<String, List<String>> timesByChange = new LinkedHashMap<>();
            for (CandidateResult candidate : candidates) {
                CandidateResult.QueryResult query = candidate.queries().get(index);
                query.planChange()
                        .ifPresent(change -> timesByChange
                                .computeIfAbsent(query.name() + ": " + change, _ -> new ArrayList<>())
                                .add(candidate.name()
                                        + (query.cold().isPresent() ? " cold " + brief(query.cold()) + ", warm " : " ")
                                        + brief(query.warm())));
            }
            timesByChange.forEach(
                    (change, times) -> entries.add(Part.Entry.of(change, "Time: " + String.join("; ", times) + ".")));
        }
        return new Part.Entries(
                entries.isEmpty()
                        ? "Every candidate has the default's plans."
                        : "Plans that differ from the default's:",
                entries);
    }

    static String brief(Optional<Ratio> ratio) {
        return ratio.map(Ratio::inWords).orElse("-");
    }

    private static List<String> row(
            String label,
            List<PlanStudy.Slowdown> columns,
            Function<PlanStudy.Slowdown, String> cell,
            List<String> further) {
        return Stream.of(Stream.of(label), columns.stream().map(cell), further.stream())
                .flatMap(cells -> cells)
                .toList();
    }

    private static String share(Optional<Double> share) {
        return share.map(known -> format(known < 0.001 ? "%.3f%%" : known < 0.1 ? "%.2f%%" : "%.0f%%", 100 * known))
                .orElse("not seen");
    }
}
