package pgahead.output;

import static pgahead.util.Units.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import pgahead.output.json.Provenance;
import pgahead.postgres.settings.Advice;
import pgahead.prove.CandidateResult;
import pgahead.prove.ProveResult;
import pgahead.prove.Ratio;
import pgahead.util.Units;

public record ProveSection(ProveResult result) implements ReportSection {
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
        return List.of(
                new Part.Verdict((result.changeRequest().isPresent() ? "Verdict: " : winner) + result.verdict() + "."));
    }

    @Override
    public List<Part> toPaste() {
        return AdviceParts.toPaste(Snippets.of(result));
    }

    /** A change request leads with its verdict. After the long tables of other proofs it comes last, where a terminal leaves it in view. */
    @Override
    public List<Part> forTerminal() {
        if (result.changeRequest().isPresent()) {
            List<Part> next = result.advice().stream().anyMatch(Advice::changes)
                    ? List.of(
                            new Part.Note(
                                    "Next",
                                    "pgahead apply FILE -d CONN makes the change from a result saved with --save FILE, and can undo it."))
                    : List.of();
            return Stream.of(
                            verdict(),
                            changeRequest(),
                            adviceAndLeftOut(),
                            List.of(extent()),
                            Part.Note.all(result.warnings()),
                            next)
                    .<Part>flatMap(List::stream)
                    .toList();
        }
        List<Part> parts = new ArrayList<>(evidence());
        parts.removeIf(Part.Code.class::isInstance);
        parts.addAll(Part.Note.all(result.warnings()));
        parts.add(new Part.Note("Verdict", result.verdict() + "."));
        return parts;
    }

    private List<Part> changeRequest() {
        return result.changeRequest()
                .map(request -> new ChangeRequestParts(result, request).all())
                .orElse(List.of());
    }

    private Part extent() {
        ProveResult.Setup setup = result.setup();
        return new Part.Paragraph(format(
                "%s: PostgreSQL %d, workload %s%s; %d fresh rounds, %.0f s in all",
                setup.server().orElse(result.machine().directory()),
                setup.pgVersion(),
                setup.workload(),
                setup.dataBytes().map(bytes -> " on " + Units.size(bytes)).orElse(""),
                result.rounds(),
                setup.seconds()));
    }

    private List<Part> adviceAndLeftOut() {
        List<Part> parts = new ArrayList<>();
        if (!result.advice().isEmpty()) {
            parts.add(new Part.Paragraph(AdviceParts.headline(result.setup().pgVersion(), result.advice())));
            parts.addAll(AdviceParts.reasons(result.advice(), result.machine()));
        }
        result.leftOut()
                .forEach(statement ->
                        parts.add(new Part.Note("Left out", statement.name() + ": " + statement.reason())));
        return parts;
    }

    @Override
    public List<Part> evidence() {
        List<Part> parts = new ArrayList<>(changeRequest());
        parts.add(extent());
        parts.addAll(PlanParts.study(result.planStudy(), result.candidates()));
        result.planStudy().breakEven().forEach(even -> parts.addAll(PlanCharts.of(even, result)));
        parts.addAll(new CandidateParts(result).all());
        candidatesChart().ifPresent(parts::add);
        parts.addAll(adviceAndLeftOut());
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
                "Workload %s on %s, in %.0f s. Candidates were chosen first, then timed afresh by turns for %d rounds. %s Ratios are"
                        + " %s, with 95%% intervals.",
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
}
