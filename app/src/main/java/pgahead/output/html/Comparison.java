package pgahead.output.html;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgahead.output.Chart;
import pgahead.output.Part;
import pgahead.output.ReportSection;
import pgahead.postgres.settings.Advice;
import pgahead.util.Units;

/** Results of one command side by side, each against the first. */
final class Comparison {
    /** The spread is that of rounds within a run. Whole runs on one disk differ by this much more. */
    private static final double LEAST_NOISE = 0.10;

    /** Where a figure was measured only once. */
    private static final double UNKNOWN_SPREAD = 0.25;

    private final List<Report.Subject> subjects;
    private final List<List<Part.Cell>> figureRows = new ArrayList<>();
    private int differences;
    private int compared;
    private double greatestLog;
    private String greatest = "";

    Comparison(List<Report.Subject> subjects) {
        this.subjects = subjects;
        List<Map<String, ReportSection.Figure>> figures = subjects.stream()
                .<Map<String, ReportSection.Figure>>map(subject -> subject.section().figures().stream()
                        .collect(Collectors.toMap(
                                ReportSection.Figure::name, figure -> figure, (first, _) -> first, LinkedHashMap::new)))
                .toList();
        figures.getFirst().values().forEach(base -> compare(base, figures));
    }

    private static boolean exceedsNoise(ReportSection.Figure one, ReportSection.Figure other) {
        double noise = Stream.of(one, other)
                .mapToDouble(figure -> Double.isNaN(figure.spread()) ? UNKNOWN_SPREAD : figure.spread())
                .sum();
        return Math.abs(Math.log(other.value() / one.value())) > Math.log1p(Math.max(LEAST_NOISE, noise));
    }

    Part verdict() {
        String against = "Against " + subjects.getFirst().label() + ", ";
        return new Part.Verdict(
                compared == 0
                        ? "These results of "
                                + subjects.getFirst().section().result().command()
                                + " have no measured figure in common."
                        : differences == 0
                                ? against + "none of " + compared + " figures differs beyond the noise."
                                : against + differences + " of " + compared
                                        + " figures differ beyond the noise. Most of all: " + greatest + ".");
    }

    List<Part> evidence() {
        List<Part> parts = new ArrayList<>();
        if (compared > 0) {
            parts.add(table(
                    "Figure",
                    "Against the first: ✓ is better and ✗ worse, by more than both spreads together and by 10% at least",
                    figureRows));
        }
        List<List<Part.Cell>> settings = subjects.stream()
                .flatMap(subject -> subject.section().advice().stream())
                .map(Advice::label)
                .distinct()
                .map(this::settingRow)
                .toList();
        if (!settings.isEmpty()) {
            parts.add(table("Setting", "Advised settings: ≠ differs from the first", settings));
        }
        IntStream.range(0, subjects.getFirst().section().curves().size())
                .mapToObj(this::overlay)
                .forEach(parts::add);
        return parts;
    }

    private void compare(ReportSection.Figure base, List<Map<String, ReportSection.Figure>> figures) {
        List<Part.Cell> row =
                new ArrayList<>(List.of(Part.Cell.plain(base.name()), Part.Cell.plain(Units.number(base.value()))));
        int before = compared;
        for (int index = 1; index < subjects.size(); index++) {
            ReportSection.Figure other = figures.get(index).get(base.name());
            row.add(
                    other == null
                            ? Part.Cell.plain("")
                            : judge(base, other, subjects.get(index).label()));
        }
        if (compared > before) {
            figureRows.add(row);
        }
    }

    private Part.Cell judge(ReportSection.Figure base, ReportSection.Figure other, String label) {
        compared++;
        double ratio = other.value() / base.value();
        String text = Units.number(other.value()) + " (" + Units.number(ratio) + "×)";
        if (!exceedsNoise(base, other)) {
            return Part.Cell.plain(text);
        }
        differences++;
        if (Math.abs(Math.log(ratio)) > greatestLog) {
            greatestLog = Math.abs(Math.log(ratio));
            greatest = "“" + base.name() + "” is " + Units.number(other.value()) + " in " + label + ", against "
                    + Units.number(base.value());
        }
        return new Part.Cell(text, (ratio > 1) == base.higherIsBetter() ? Part.Tone.BETTER : Part.Tone.WORSE);
    }

    private List<Part.Cell> settingRow(String setting) {
        List<String> values = subjects.stream()
                .map(subject -> subject.section().advice().stream()
                        .filter(advice -> advice.label().equals(setting))
                        .map(Advice::value)
                        .findFirst()
                        .orElse("–"))
                .toList();
        return Stream.concat(
                        Stream.of(Part.Cell.plain(setting)),
                        values.stream()
                                .map(value -> new Part.Cell(
                                        value, value.equals(values.getFirst()) ? Part.Tone.PLAIN : Part.Tone.CHANGED)))
                .toList();
    }

    private Part table(String corner, String caption, List<List<Part.Cell>> rows) {
        List<Part.Cell> header = Stream.concat(
                        Stream.of(corner), subjects.stream().map(Report.Subject::label))
                .map(Part.Cell::plain)
                .toList();
        return new Part.Table(
                caption, Stream.concat(Stream.of(header), rows.stream()).toList());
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
