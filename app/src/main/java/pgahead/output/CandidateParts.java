package pgahead.output;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.measure.Ratio;
import pgahead.postgres.testbed.Timing;
import pgahead.prove.result.CandidateResult;
import pgahead.prove.result.ProveResult;
import pgahead.util.Units;

/** How the candidates of a proof did, query by query and in all. */
record CandidateParts(ProveResult result) {
    List<Part> all() {
        if (result.queries().isEmpty() || result.candidates().size() < 2) {
            // The proof got no further than its search.
            return result.search().stream()
                    .<Part>map(step -> new Part.Note(
                            "Search",
                            inWords(step.settings())
                                    + (step.relative() == 1
                                            ? " was the start."
                                            : " looked " + RatioText.factor(step.relative()) + ".")))
                    .toList();
        }
        return List.of(totals(), settings(), queries(), PlanParts.changes(result));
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
        CandidateNames names = new CandidateNames(result);
        List<String> header = new ArrayList<>(
                hasCold() ? List.of("Query", "Cold", "Warm") : List.of("Query", "Repeats", "Repeats found pages"));
        Stream.of(candidates.getFirst(), shown).forEach(candidate -> header.add(names.of(candidate) + ", ms"));
        List<List<Part.Cell>> rows = new ArrayList<>();
        boolean cutShort = false;
        for (int index = 0; index < result.queries().size(); index++) {
            CandidateResult.QueryResult query = shown.queries().get(index);
            List<Part.Cell> row = new ArrayList<>(List.of(Part.Cell.plain(query.name())));
            row.addAll(
                    hasCold()
                            ? List.of(
                                    change(query.cold(), RatioText::inWords), change(query.warm(), RatioText::inWords))
                            : List.of(change(query.warm(), RatioText::inWords), Part.Cell.plain(cacheStates(query))));
            for (CandidateResult.QueryResult own :
                    List.of(candidates.getFirst().queries().get(index), query)) {
                row.add(Part.Cell.plain((own.cutShort() ? ">" : "")
                        + own.coldMs().map(Units::number).orElse("-") + " / " + Units.number(own.warmMs())));
                cutShort |= own.cutShort();
            }
            rows.add(row);
        }
        return new Part.Table(
                "Each query under “" + names.of(shown) + "”, against " + names.baseline() + ". The times are medians, "
                        + (isScratch() ? "cold / warm" : "of first runs / repeats") + "; the ratios count every run."
                        + (cutShort ? " A > marks runs that were cut off." : ""),
                header,
                rows);
    }

    private Part totals() {
        CandidateNames names = new CandidateNames(result);
        List<String> header =
                hasCold() ? List.of("Candidate", "Overall", "Cold", "Warm") : List.of("Candidate", "Overall");
        List<List<Part.Cell>> rows = new ArrayList<>();
        for (CandidateResult candidate : result.candidates().stream().skip(1).toList()) {
            rows.add(Stream.concat(
                            Stream.of(Part.Cell.plain(names.of(candidate))),
                            Stream.of(candidate.overall(), candidate.cold(), candidate.warm())
                                    .map(ratio -> candidate.standing() == CandidateResult.Standing.SAME
                                            ? Part.Cell.plain("not timed")
                                            : change(ratio, RatioText::withInterval)))
                    .limit(header.size())
                    .toList());
        }
        return new Part.Table(
                "The queries' total time under each set of settings that was tried, against " + names.baseline()
                        + ". In brackets are confidence intervals."
                        + (hasCold()
                                ? " Overall, a query counts as "
                                        + Units.exactPercent(
                                                result.setup().score().warmShare())
                                        + " warm (cached) and the rest cold (uncached)."
                                : ""),
                header,
                rows);
    }

    private Part settings() {
        CandidateNames names = new CandidateNames(result);
        List<Part.Entry> entries = new ArrayList<>();
        for (CandidateResult candidate : result.candidates().stream().skip(1).toList()) {
            entries.add(Part.Entry.of(
                    names.of(candidate),
                    (candidate.settings().equals(result.candidates().getFirst().settings())
                                    ? "It changes nothing."
                                    : names.changesOf(candidate) + ".")
                            + (candidate.advisable()
                                    ? ""
                                    : " It cannot be advised, since a server may fail to start with io_uring.")));
        }
        return new Part.Entries("What each candidate changes:", entries);
    }

    private static Part.Cell change(Optional<Ratio> ratio, Function<Ratio, String> words) {
        return ratio.map(known -> Part.Cell.ofRatio(words.apply(known), known.ratio(), known.differs()))
                .orElse(Part.Cell.plain("-"));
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
                .map(setting -> setting.getKey() + " = " + setting.getValue())
                .collect(Collectors.joining(", "));
    }
}
