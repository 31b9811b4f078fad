package pgahead.output;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import pgahead.postgres.testbed.Timing;
import pgahead.prove.CandidateResult;
import pgahead.prove.ProveResult;
import pgahead.prove.Ratio;
import pgahead.util.Units;

/** How the candidates of a proof did, query by query and in all. */
record CandidateParts(ProveResult result) {
    List<Part> all() {
        if (result.candidates().isEmpty()) {
            // The proof got no further than its search.
            return result.search().stream()
                    .<Part>map(step -> new Part.Note(
                            "Search",
                            inWords(step.settings())
                                    + (step.relative() == 1
                                            ? " was the start."
                                            : " was " + Ratio.factor(step.relative()) + ".")))
                    .toList();
        }
        return result.queries().isEmpty()
                ? List.of()
                : List.of(PlanParts.changes(result.candidates()), queries(), totals());
    }

    private boolean isScratch() {
        return result.setup().server().isEmpty();
    }

    private boolean hasCold() {
        return isScratch() || result.candidates().getFirst().cold().isPresent();
    }

    private Part queries() {
        List<CandidateResult> candidates = result.candidates();
        CandidateResult shown = candidates.stream()
                .skip(1)
                .filter(candidate -> result.winner().equals(Optional.of(candidate.name())))
                .findFirst()
                .orElse(candidates.get(1));
        List<String> header = new ArrayList<>(List.of(isScratch() ? "Cold / warm, ms" : "First run / repeats, ms"));
        candidates.forEach(candidate -> header.add(candidate.name()));
        header.addAll(hasCold() ? List.of("Change, cold", "warm") : List.of("Change", "Repeats were"));
        List<List<Part.Cell>> rows =
                new ArrayList<>(List.of(header.stream().map(Part.Cell::plain).toList()));
        boolean cutShort = false;
        for (int index = 0; index < result.queries().size(); index++) {
            CandidateResult.QueryResult query = shown.queries().get(index);
            List<Part.Cell> row = new ArrayList<>(List.of(Part.Cell.plain(query.name())));
            for (CandidateResult candidate : candidates) {
                CandidateResult.QueryResult own = candidate.queries().get(index);
                row.add(Part.Cell.plain((own.cutShort() ? ">" : "")
                        + own.coldMs().map(Units::number).orElse("-") + " / " + Units.number(own.warmMs())));
                cutShort |= own.cutShort();
            }
            row.addAll(
                    hasCold()
                            ? List.of(change(query.cold()), change(query.warm()))
                            : List.of(change(query.warm()), Part.Cell.plain(cacheStates(query))));
            rows.add(row);
        }
        return new Part.Table(
                "The change is from default" + (isScratch() ? "" : ", the server's own settings,") + " to "
                        + shown.name() + "." + (cutShort ? " A > marks runs cut off at --timeout." : ""),
                rows);
    }

    private Part totals() {
        Map<String, String> defaults = result.candidates().getFirst().settings();
        List<Part.Entry> entries = new ArrayList<>();
        for (CandidateResult candidate : result.candidates().stream().skip(1).toList()) {
            Map<String, String> changed = new LinkedHashMap<>(candidate.settings());
            changed.entrySet().removeAll(defaults.entrySet());
            String states = hasCold() ? "; cold " + ratio(candidate.cold()) + "; warm " + ratio(candidate.warm()) : "";
            entries.add(Part.Entry.of(
                    candidate.name(),
                    changed.isEmpty()
                            ? "The same as the default."
                            : "Overall " + ratio(candidate.overall()) + states + ". With " + inWords(changed) + "."));
        }
        Optional<ProveResult.Score> score = result.setup().score();
        return new Part.Entries(
                (score.isPresent() ? "Total times" : "Geometric means") + " against default, with 95% intervals."
                        + score.filter(_ -> hasCold())
                                .map(mix -> " Overall, a query counts as " + Units.exactPercent(mix.warmShare())
                                        + " warm and the rest cold.")
                                .orElse(""),
                entries);
    }

    private static Part.Cell change(Optional<Ratio> ratio) {
        return new Part.Cell(
                PlanParts.brief(ratio),
                ratio.filter(Ratio::differs)
                        .map(known -> known.faster() ? Part.Tone.BETTER : Part.Tone.WORSE)
                        .orElse(Part.Tone.PLAIN));
    }

    private static String ratio(Optional<Ratio> ratio) {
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
}
