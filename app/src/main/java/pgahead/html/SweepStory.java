package pgahead.html;

import static pgahead.common.Units.format;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import pgahead.common.Units;
import pgahead.report.SweepTable;
import pgahead.result.Provenance;
import pgahead.result.SweepResult;
import pgahead.sweep.Cell;
import pgahead.sweep.Pattern;
import pgahead.sweep.PolicyKind;

record SweepStory(SweepResult result) implements Story {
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
        List<Part> parts = new ArrayList<>();
        for (Pattern pattern :
                result.baselines().stream().map(Cell::pattern).distinct().toList()) {
            List<Cell> baselines = result.baselines().stream()
                    .filter(cell -> cell.pattern() == pattern)
                    .toList();
            parts.add(new Part.Heading("Pattern " + pattern));
            parts.add(relativeTimes(baselines, table));
            baselines.stream()
                    .map(baseline -> overDepth(baseline, table))
                    .filter(chart -> !chart.series().isEmpty())
                    .forEach(parts::add);
        }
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

    private static Part relativeTimes(List<Cell> baselines, SweepTable table) {
        List<List<Part.Cell>> rows = new ArrayList<>();
        rows.add(Stream.concat(
                        Stream.of("Fraction and way of reading", "No prefetch, ms"),
                        table.columns().stream().map(SweepTable::heading))
                .map(Part.Cell::plain)
                .toList());
        for (Cell baseline : baselines) {
            table.rowsOf(baseline)
                    .forEach((label, cells) -> rows.add(Stream.concat(
                                    Stream.of(
                                                    Units.exactPercent(baseline.fraction()) + ", " + label,
                                                    Units.number(baseline.medianMs()))
                                            .map(Part.Cell::plain),
                                    table.columns().stream()
                                            .map(column -> SweepTable.cellIn(cells, column)
                                                    .map(SweepStory::toned)
                                                    .orElse(Part.Cell.plain(""))))
                            .toList()));
        }
        return new Part.Table(
                "Time over that of no prefetch, by depth: ✓ is faster by a tenth or more, and ✗ slower", rows);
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
