package pgahead.output;

import static pgahead.util.Units.format;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import pgahead.experiment.sweep.Cell;
import pgahead.experiment.sweep.PolicyKind;
import pgahead.experiment.sweep.SweepResult;
import pgahead.output.json.Provenance;
import pgahead.util.Units;

public record SweepSection(SweepResult result) implements ReportSection {
    /** More cannot be told apart. */
    private static final int MAX_LINES = 8;

    @Override
    public List<Part> verdict() {
        if (result.results().isEmpty()) {
            return List.of(new Part.Verdict("No cell finished."));
        }
        SweepTable table = new SweepTable(result);
        Cell best = Collections.min(result.results(), Comparator.comparingDouble(Cell::relative));
        Cell worst = Collections.max(result.results(), Comparator.comparingDouble(Cell::relative));
        return List.of(new Part.Verdict((result.trusted() ? "" : "Not all of these figures can be trusted. ")
                + "Against no prefetch, the best time is " + Units.number(best.relative()) + " ("
                + describe(best, table)
                + ") and the worst " + Units.number(worst.relative()) + " (" + describe(worst, table)
                + "); below 1 is faster."));
    }

    @Override
    public List<Part> evidence() {
        SweepTable table = new SweepTable(result);
        List<Part> parts = new ArrayList<>(List.of(relativeTimes(table)));
        result.baselines().stream()
                .map(baseline -> overDepth(baseline, table))
                .filter(chart -> !chart.series().isEmpty())
                .forEach(parts::add);
        return parts;
    }

    @Override
    public List<Figure> figures() {
        SweepTable table = new SweepTable(result);
        return Stream.concat(
                        result.baselines().stream().map(cell -> figure(workload(cell) + ", no prefetch", cell)),
                        result.results().stream().map(cell -> figure(describe(cell, table), cell)))
                .toList();
    }

    @Override
    public String method() {
        return format(
                "%s %s reads of %s. The ways of reading take turns; each figure is the median of its runs, before each of which the cache's state is verified. A ? marks one where it could not be.",
                result.conditions().warm() ? "Warm" : "Cold",
                result.conditions().direct() ? "direct" : "buffered",
                Units.size(result.fileBytes()));
    }

    @Override
    public String likelyCommandLine() {
        return "pgahead sweep " + Provenance.quoted(result.machine().directory());
    }

    private static Figure figure(String name, Cell cell) {
        return new Figure(name + ", ms", cell.medianMs(), cell.runs() > 1 ? cell.spread() : Double.NaN, false);
    }

    private Part relativeTimes(SweepTable table) {
        List<List<Part.Cell>> rows = new ArrayList<>();
        rows.add(Stream.concat(
                        Stream.of("Pattern", "Fraction", "Blocks", "No prefetch", "Read by"),
                        table.columns().stream().map(SweepTable::heading))
                .map(Part.Cell::plain)
                .toList());
        for (Cell baseline : result.baselines()) {
            List<String> lead = List.of(
                    baseline.pattern().toString(),
                    Units.exactPercent(baseline.fraction()),
                    format("%,d", baseline.blocks()),
                    Units.number(baseline.medianMs()) + " ms");
            for (Map.Entry<String, List<Cell>> way : table.rowsOf(baseline).entrySet()) {
                rows.add(Stream.concat(
                                Stream.concat(lead.stream(), Stream.of(way.getKey()))
                                        .map(Part.Cell::plain),
                                table.columns().stream()
                                        .map(column -> SweepTable.cellIn(way.getValue(), column)
                                                .map(SweepSection::toned)
                                                .orElse(Part.Cell.plain(""))))
                        .toList());
                lead = Collections.nCopies(lead.size(), "");
            }
        }
        return new Part.Table(
                format(
                        "%s: %s %s reads of a %s %s. Times relative to no prefetch, by depth; below 1 is faster.",
                        result.machine().directory(),
                        result.conditions().warm() ? "warm" : "cold",
                        result.conditions().direct() ? "direct" : "buffered",
                        Units.size(result.fileBytes()),
                        result.results().stream().anyMatch(cell -> cell.policy() == PolicyKind.POSTGRES)
                                ? "table"
                                : "file"),
                rows);
    }

    private static Part.Cell toned(Cell cell) {
        return new Part.Cell(
                SweepTable.figure(cell),
                !SweepTable.isNotable(cell)
                        ? Part.Tone.PLAIN
                        : cell.relative() < 1 ? Part.Tone.BETTER : Part.Tone.WORSE);
    }

    private static Chart overDepth(Cell baseline, SweepTable table) {
        List<Chart.Series> lines = table.rowsOf(baseline).entrySet().stream()
                .map(row -> Chart.Series.line(
                        row.getKey(),
                        row.getValue().stream()
                                .filter(cell -> cell.policy() != PolicyKind.ADAPTIVE)
                                .toList(),
                        Cell::depth,
                        Cell::relative))
                .filter(line -> !line.points().isEmpty())
                .toList();
        return Chart.overSteps(
                workload(baseline),
                "Depth",
                Chart.Axis.log("Time over no prefetch").asRelative(),
                lines.stream().limit(MAX_LINES).toList(),
                List.of(),
                lines.size() > MAX_LINES ? "The first " + MAX_LINES + " rows of the table." : "");
    }

    private static String workload(Cell cell) {
        return cell.pattern() + " " + Units.exactPercent(cell.fraction());
    }

    private static String describe(Cell cell, SweepTable table) {
        return workload(cell) + ", " + table.label(cell)
                + (cell.policy() == PolicyKind.ADAPTIVE ? "" : ", depth " + cell.depth());
    }
}
