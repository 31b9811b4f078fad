package pgahead.output;

import static pgahead.util.Units.format;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.measure.Ratio;
import pgahead.postgres.settings.Advice;
import pgahead.prove.result.CandidateResult;
import pgahead.prove.result.ProveResult;
import pgahead.util.Units;

public record ProveSection(ProveResult result) implements ReportSection {
    private record Worded(
            @JsonUnwrapped ProveResult result,
            @JsonProperty("verdict") String verdict,
            @JsonProperty("warnings") List<String> warnings) {}

    @Override
    public Optional<Integer> pgVersion() {
        return Optional.of(result.setup().pgVersion());
    }

    @Override
    public List<Advice> advice() {
        return new ProofReasons(result).advice();
    }

    /** The facts, and the sentences that scripts have been promised beside them. */
    @Override
    public Object forJson() {
        return new Worded(result.withAdvice(advice()), headline(), warnings());
    }

    public String headline() {
        ProofVerdict verdict = new ProofVerdict(result);
        return Stream.concat(Stream.of(verdict.headline()), verdict.aboutQueries().stream())
                .collect(Collectors.joining(" "));
    }

    @Override
    public List<String> warnings() {
        return Stream.concat(new ProofNotes(result).all().stream(), result.warnings().stream())
                .toList();
    }

    @Override
    public List<Part> verdict() {
        ProofVerdict verdict = new ProofVerdict(result);
        List<Part> parts = new ArrayList<>(List.of(new Part.Verdict(verdict.headline())));
        verdict.aboutQueries().forEach(sentence -> parts.add(new Part.Paragraph(sentence)));
        if (verdict.changesServer()) {
            parts.add(new Part.Paragraph(AdviceParts.extent(result.setup().pgVersion(), result.advice())));
            parts.addAll(AdviceParts.changes(advice(), result.machine()));
        }
        return parts;
    }

    @Override
    public String nextStep() {
        return new ProofVerdict(result).nextStep();
    }

    @Override
    public boolean isTrusted() {
        return result.trusted();
    }

    @Override
    public List<Part> toPaste() {
        return AdviceParts.toPaste(Snippets.of(result));
    }

    /** The user's own queries are told one by one, which makes the tables needless in a terminal. */
    @Override
    public List<Part> forTerminal() {
        List<Part> evidence = result.changeRequest().isPresent()
                ? Stream.of(changeRequest(), leftOut(), List.of(extent()))
                        .flatMap(List::stream)
                        .toList()
                : timings();
        return Stream.of(verdict(), Part.Note.all(warnings()), evidence, List.of(Part.Note.next(nextStep())))
                .flatMap(List::stream)
                .toList();
    }

    private List<Part> changeRequest() {
        return result.changeRequest()
                .map(request -> new ChangeRequestParts(result, request).all())
                .orElse(List.of());
    }

    private Part extent() {
        ProveResult.Setup setup = result.setup();
        return new Part.Paragraph(format(
                "This ran on %s, with PostgreSQL %d and the workload %s%s. It took %.0f s%s.",
                setup.server().orElse(result.machine().directory()),
                setup.pgVersion(),
                setup.workload(),
                setup.dataBytes().map(bytes -> " on " + Units.size(bytes)).orElse(""),
                setup.seconds(),
                result.rounds() == 0 ? "" : ", with up to " + result.rounds() + " rounds of a query"));
    }

    private List<Part> leftOut() {
        List<Part> parts = new ArrayList<>(AdviceParts.leftAlone(new ProofReasons(result).worthTelling()));
        result.leftOut()
                .forEach(statement ->
                        parts.add(new Part.Note("Left out", statement.name() + ": " + statement.reason())));
        return parts;
    }

    private List<Part> timings() {
        List<Part> parts = new ArrayList<>(new CandidateParts(result).all());
        parts.addAll(PlanParts.study(result.planStudy(), result.candidates()));
        parts.addAll(leftOut());
        parts.add(extent());
        return parts;
    }

    @Override
    public List<Part> evidence() {
        List<Part> parts = new ArrayList<>(changeRequest());
        parts.addAll(timings());
        candidatesChart().ifPresent(parts::add);
        result.planStudy().breakEven().forEach(even -> parts.addAll(PlanCharts.of(even, result)));
        if (result.setup().server().isPresent() || result.setup().copy().isPresent()) {
            result.queries().forEach(query -> parts.add(new Part.Code("-- " + query.name() + "\n" + query.sql())));
        }
        result.storage().ifPresent(storage -> parts.addAll(TuneSection.depthCharts(storage)));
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
                "Workload %s on %s, in %.0f s. The candidates took turns, for up to %d rounds. %s Ratios are of total times%s.",
                setup.workload(),
                setup.server()
                        .or(() -> setup.copy().map(copy -> "the copy in " + copy))
                        .orElse("a scratch cluster"
                                + setup.dataBytes()
                                        .map(bytes -> " of " + Units.size(bytes))
                                        .orElse("")),
                setup.seconds(),
                result.rounds(),
                setup.server().isPresent()
                        ? "Queries ran read-only. First reads are compared only where each candidate had values of its own."
                        : "Cold runs follow a verified eviction.",
                setup.score().warmShare() < 1
                        ? ", in which each query counts as "
                                + Units.exactPercent(setup.score().warmShare()) + " warm and the rest cold"
                        : "");
    }

    private Optional<Chart> candidatesChart() {
        List<Chart.Series> series = Stream.of(
                        intervals("Overall", CandidateResult::overall),
                        intervals("Cold (uncached)", CandidateResult::cold),
                        intervals("Warm (cached)", CandidateResult::warm))
                .filter(line -> !line.points().isEmpty())
                .toList();
        return series.isEmpty()
                ? Optional.empty()
                : Optional.of(
                        new Chart(
                                "Candidates side by side",
                                Chart.Axis.categories(
                                        "Candidate",
                                        result.candidates().stream()
                                                .map(new CandidateNames(result)::of)
                                                .toList()),
                                Chart.Axis.speedAgainst("the first"),
                                series,
                                List.of(),
                                "Higher is faster. The bars are confidence intervals, and one that crosses the dashed line shows no difference."));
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
}
