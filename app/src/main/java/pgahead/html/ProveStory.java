package pgahead.html;

import static pgahead.common.Units.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import pgahead.common.Units;
import pgahead.prove.CandidateResult;
import pgahead.prove.Ratio;
import pgahead.report.Snippets;
import pgahead.result.ProveResult;
import pgahead.result.Provenance;
import pgahead.tune.advice.Advice;

record ProveStory(ProveResult result) implements Story {
    @Override
    public Optional<Integer> pgVersion() {
        return Optional.of(result.setup().pgVersion());
    }

    @Override
    public List<Advice> advice() {
        return result.advice();
    }

    @Override
    public List<Part> verdict() {
        String winner =
                result.winner().map(name -> "The winner is “" + name + "”: ").orElse("No winner: ");
        return Stream.concat(
                        Stream.of(new Part.Verdict(winner + result.verdict() + ".")),
                        AdviceParts.toPaste(Snippets.of(result)).stream())
                .toList();
    }

    @Override
    public List<Part> evidence() {
        List<Part> parts = new ArrayList<>();
        if (!result.candidates().isEmpty()) {
            candidatesChart().ifPresent(parts::add);
            parts.add(settingsTable());
            parts.add(queriesTable(true));
            parts.add(queriesTable(false));
        }
        result.planStudy().breakEven().forEach(even -> parts.addAll(PlanCharts.of(even, result)));
        parts.addAll(AdviceParts.reasons(result.advice()));
        result.leftOut()
                .forEach(statement ->
                        parts.add(new Part.Note("Left out: " + statement.name() + ": " + statement.reason())));
        if (result.setup().server().isPresent()) {
            result.queries().forEach(query -> parts.add(new Part.Code("-- " + query.name() + "\n" + query.sql())));
        }
        result.storage().ifPresent(storage -> parts.addAll(TuneStory.depthCharts(storage)));
        return parts;
    }

    /** Under the default settings, which every proof has. */
    @Override
    public List<Figure> figures() {
        List<Figure> figures = new ArrayList<>();
        for (CandidateResult candidate : result.candidates().stream().limit(1).toList()) {
            for (CandidateResult.QueryResult query : candidate.queries()) {
                query.coldMs()
                        .ifPresent(ms -> figures.add(new Figure(
                                query.name() + ", cold, ms",
                                ms,
                                query.rounds() > 1 ? query.coldSpread().orElse(Double.NaN) : Double.NaN,
                                false)));
                figures.add(new Figure(
                        query.name() + ", warm, ms",
                        query.warmMs(),
                        query.rounds() > 1 ? query.warmSpread() : Double.NaN,
                        false));
            }
        }
        return figures;
    }

    @Override
    public String method() {
        ProveResult.Setup setup = result.setup();
        return format(
                "Workload %s on %s, in %.0f s. Candidates were chosen first, then timed afresh by turns for %d rounds. %s Ratios are"
                        + " %s, with 95%% intervals.",
                setup.workload(),
                setup.server()
                        .orElse("a scratch cluster"
                                + setup.dataBytes()
                                        .map(bytes -> " of " + Units.size(bytes))
                                        .orElse("")),
                setup.seconds(),
                result.rounds(),
                setup.server().isPresent()
                        ? "Queries ran read-only, and only repeats are compared."
                        : "Cold runs follow a verified eviction.",
                setup.score()
                        .map(score -> "of total times"
                                + (score.warmShare() < 1
                                        ? ", in which each query counts as " + Units.exactPercent(score.warmShare())
                                                + " warm and the rest cold"
                                        : ""))
                        .orElse("geometric means"));
    }

    @Override
    public String likelyCommandLine() {
        ProveResult.Setup setup = result.setup();
        return setup.server().isPresent()
                ? "pgahead prove -d CONN --queries " + Provenance.quoted(setup.workload())
                : "pgahead prove " + Provenance.quoted(result.machine().directory()) + " --pg-version "
                        + setup.pgVersion() + " --workload " + Provenance.quoted(setup.workload());
    }

    private Optional<Chart> candidatesChart() {
        List<Chart.Series> series = Stream.of(
                        intervals("All", CandidateResult::overall),
                        intervals("Cold", CandidateResult::cold),
                        intervals("Warm", CandidateResult::warm))
                .filter(line -> !line.points().isEmpty())
                .toList();
        return series.isEmpty()
                ? Optional.empty()
                : Optional.of(new Chart(
                        "Candidates side by side",
                        Chart.Axis.categories(
                                "Candidate",
                                result.candidates().stream()
                                        .map(CandidateResult::name)
                                        .toList()),
                        Chart.Axis.linear("Time over the default's").asRelative(),
                        series,
                        List.of(),
                        "With 95% intervals. Below 1 is faster; an interval that includes 1 shows no difference."));
    }

    private Chart.Series intervals(String name, Function<CandidateResult, Optional<Ratio>> ratioOf) {
        List<Chart.Point> points = new ArrayList<>();
        for (int index = 0; index < result.candidates().size(); index++) {
            int position = index;
            ratioOf.apply(result.candidates().get(index))
                    .ifPresent(
                            ratio -> points.add(new Chart.Point(position, ratio.ratio(), ratio.low(), ratio.high())));
        }
        return new Chart.Series(name, false, points);
    }

    private Part settingsTable() {
        Map<String, String> defaults = result.candidates().getFirst().settings();
        List<List<Part.Cell>> rows = new ArrayList<>(List.of(header("Setting")));
        defaults.forEach((name, usual) -> rows.add(row(name, candidate -> {
            String value = candidate.settings().getOrDefault(name, "");
            return new Part.Cell(value, value.equals(usual) ? Part.Tone.PLAIN : Part.Tone.CHANGED);
        })));
        return new Part.Table("The candidates' settings", rows);
    }

    private Part queriesTable(boolean cold) {
        List<List<Part.Cell>> rows = new ArrayList<>(List.of(header("Query")));
        List<CandidateResult.QueryResult> queries =
                result.candidates().getFirst().queries();
        for (int index = 0; index < queries.size(); index++) {
            int position = index;
            rows.add(row(queries.get(index).name(), candidate -> {
                CandidateResult.QueryResult query = candidate.queries().get(position);
                return new Part.Cell(
                        (cold ? query.coldMs() : Optional.of(query.warmMs()))
                                .map(ms -> (query.cutShort() ? ">" : "") + Units.number(ms))
                                .orElse(""),
                        (cold ? query.cold() : query.warm())
                                .filter(Ratio::differs)
                                .map(ratio -> ratio.faster() ? Part.Tone.BETTER : Part.Tone.WORSE)
                                .orElse(Part.Tone.PLAIN));
            }));
        }
        String state = result.setup().server().isPresent() ? (cold ? "First runs" : "Repeats") : cold ? "Cold" : "Warm";
        return new Part.Table(state + ", ms: ✓ is faster than the default beyond noise, and ✗ slower", rows);
    }

    private List<Part.Cell> header(String first) {
        return row(first, candidate -> Part.Cell.plain(candidate.name()));
    }

    private List<Part.Cell> row(String name, Function<CandidateResult, Part.Cell> cell) {
        return Stream.concat(
                        Stream.of(Part.Cell.plain(name)),
                        result.candidates().stream().map(cell))
                .toList();
    }
}
