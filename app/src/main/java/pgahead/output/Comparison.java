package pgahead.output;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.measure.Ratio;
import pgahead.output.SavedResults.Subject;
import pgahead.postgres.settings.Advice;
import pgahead.util.Units;

/** Results of one command side by side, each against the first. */
final class Comparison {
    /** One figure of a later result. Its time over the first result's is {@code ratio}. */
    private record Judgement(Subject subject, String figure, double ratio, boolean differs) {}

    /** The rounds of one run share the host's load of that minute. Whole runs with nothing changed differ by about this share. */
    private static final double DRIFT_BETWEEN_RUNS = 0.15;

    private final List<Subject> subjects;
    private final int comparisons;
    private final List<List<Part.Cell>> figureRows = new ArrayList<>();
    private final List<Judgement> judgements = new ArrayList<>();

    Comparison(List<Subject> subjects) {
        this.subjects = subjects;
        List<Map<String, ReportSection.Figure>> figures = subjects.stream()
                .<Map<String, ReportSection.Figure>>map(subject -> subject.section().figures().stream()
                        // A time too short for its clock has no ratio to another.
                        .filter(figure -> figure.value() > 0)
                        .collect(Collectors.toMap(
                                ReportSection.Figure::name, figure -> figure, (first, _) -> first, LinkedHashMap::new)))
                .toList();
        comparisons = (int) figures.stream()
                .skip(1)
                .flatMap(later -> later.keySet().stream())
                .filter(figures.getFirst()::containsKey)
                .count();
        figures.getFirst().values().forEach(base -> compare(base, figures));
    }

    List<Part> verdict() {
        List<Part> parts = new ArrayList<>();
        subjects.stream().skip(1).forEach(subject -> parts.add(new Part.Verdict(answer(subject))));
        if (Variety.varies(subjects, subject -> subject.section().pgVersion())) {
            String versions = subjects.stream()
                    .map(subject -> subject.label() + ": "
                            + subject.section().pgVersion().map(String::valueOf).orElse("none"))
                    .collect(Collectors.joining("; "));
            parts.add(
                    new Part.Note(
                            "Note",
                            "These results are for different versions of PostgreSQL (" + versions
                                    + "), so a difference in the advice or in a query's time may be due to the version, and not to the disk."));
        }
        return parts;
    }

    String nextStep() {
        return subjects.stream().allMatch(subject -> subject.section().isTrusted())
                ? "Follow the advice of the result that was made on the disk that you will use. pgahead report FILE prints one result in full."
                : "Measure again where a result cannot be trusted. pgahead report FILE prints it with the reason.";
    }

    private String answer(Subject subject) {
        String first = "“" + subjects.getFirst().label() + "”";
        String own = "“" + subject.label() + "”";
        if (!subject.section().isTrusted() || !subjects.getFirst().section().isTrusted()) {
            return "Which of " + first + " and " + own + " is better is not known, because the measurement of "
                    + (subject.section().isTrusted() ? first : own) + " cannot be trusted.";
        }
        List<Judgement> all = judgements.stream()
                .filter(judgement -> judgement.subject().equals(subject))
                .toList();
        if (all.isEmpty()) {
            return first + " and " + own + " have no timing in common, so neither can be called better.";
        }
        List<Judgement> faster = all.stream()
                .filter(judgement -> judgement.differs() && judgement.ratio() < 1)
                .sorted(Comparator.comparingDouble(Judgement::ratio))
                .toList();
        List<Judgement> slower = all.stream()
                .filter(judgement -> judgement.differs() && judgement.ratio() > 1)
                .sorted(Comparator.comparingDouble(Judgement::ratio).reversed())
                .toList();
        if (faster.isEmpty() && slower.isEmpty()) {
            return "Neither of " + first + " and " + own + " is shown to be better: none of " + all.size()
                    + " figures differs beyond the noise.";
        }
        return (slower.isEmpty()
                        ? own + " is better than " + first + ". It is "
                        : faster.isEmpty()
                                ? first + " is better than " + own + ", which is "
                                : "Neither of " + first + " and " + own + " is better throughout. " + own + " is ")
                + Stream.of(faster, slower)
                        .filter(some -> !some.isEmpty())
                        .map(some -> (some.getFirst().ratio() < 1 ? "faster" : "slower") + " in " + some.size() + " of "
                                + all.size() + " figures (" + (some.size() > 1 ? "up to " : "")
                                + RatioText.factor(some.getFirst().ratio()) + ", for “"
                                + some.getFirst().figure() + "”)")
                        .collect(Collectors.joining(", and "))
                + ".";
    }

    List<Part> evidence() {
        List<Part> parts = new ArrayList<>();
        if (!figureRows.isEmpty()) {
            parts.add(table(
                    "Figure",
                    "Each figure against the first result's. A difference counts only if it is beyond what rounds, and whole runs, vary by on their own.",
                    figureRows));
        }
        List<List<Part.Cell>> settings = subjects.stream()
                .flatMap(subject -> subject.section().advice().stream())
                .map(Advice::label)
                .distinct()
                .map(this::settingRow)
                .toList();
        if (!settings.isEmpty()) {
            parts.add(table("Setting", "The advised settings:", settings));
        }
        IntStream.range(0, subjects.getFirst().section().curves().size())
                .mapToObj(this::overlay)
                .forEach(parts::add);
        return parts;
    }

    private void compare(ReportSection.Figure base, List<Map<String, ReportSection.Figure>> figures) {
        List<Part.Cell> row =
                new ArrayList<>(List.of(Part.Cell.plain(base.name()), Part.Cell.plain(Units.number(base.value()))));
        for (int index = 1; index < subjects.size(); index++) {
            ReportSection.Figure other = figures.get(index).get(base.name());
            row.add(other == null ? Part.Cell.plain("") : judge(base, other, subjects.get(index)));
        }
        if (figures.stream().skip(1).anyMatch(later -> later.containsKey(base.name()))) {
            figureRows.add(row);
        }
    }

    private Part.Cell judge(ReportSection.Figure base, ReportSection.Figure other, Subject subject) {
        if (!subject.section().isTrusted() || !subjects.getFirst().section().isTrusted()) {
            return Part.Cell.plain(Units.number(other.value()) + " (not compared)");
        }
        Ratio ratio = other.over(base).withDrift(DRIFT_BETWEEN_RUNS).among(comparisons);
        judgements.add(new Judgement(subject, base.name(), ratio.ratio(), ratio.differs()));
        return Part.Cell.ofRatio(
                Units.number(other.value()) + " (" + (ratio.differs() ? RatioText.inWords(ratio) : "within noise")
                        + ")",
                ratio.ratio(),
                ratio.differs());
    }

    private List<Part.Cell> settingRow(String setting) {
        List<String> values = subjects.stream()
                .map(subject -> subject.section().advice().stream()
                        .filter(advice -> advice.label().equals(setting))
                        .map(Advice::value)
                        .findFirst()
                        .orElse("–"))
                .toList();
        return Part.Table.row(
                Part.Cell.plain(setting),
                values.stream()
                        .map(value -> new Part.Cell(
                                value, value.equals(values.getFirst()) ? Part.Tone.PLAIN : Part.Tone.CHANGED)));
    }

    private Part table(String corner, String caption, List<List<Part.Cell>> rows) {
        return new Part.Table(caption, Part.Table.row(corner, subjects.stream().map(Subject::label)), rows);
    }

    /** Each result has steps of its own, so they go back to being values first. */
    private Chart overlay(int index) {
        Chart first = subjects.getFirst().section().curves().get(index);
        List<Chart.Series> lines = subjects.stream()
                .map(subject -> {
                    Chart own = subject.section().curves().get(index);
                    return Chart.Series.line(
                            subject.label(),
                            own.series().getFirst().points(),
                            point -> Double.parseDouble(own.x().label(point.x())),
                            Chart.Point::y);
                })
                .toList();
        String caption = first.series().size() > 1 ? first.series().getFirst().name() + " only." : "";
        return first.x().scale() == Chart.Scale.CATEGORY
                ? Chart.overSteps(first.title(), first.x().name(), first.y(), lines, List.of(), caption)
                : new Chart(first.title(), first.x(), first.y(), lines, List.of(), caption);
    }
}
