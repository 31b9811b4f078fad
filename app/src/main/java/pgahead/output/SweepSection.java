package pgahead.output;

import static pgahead.util.Units.format;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.experiment.sweep.Cell;
import pgahead.experiment.sweep.PolicyKind;
import pgahead.experiment.sweep.SweepResult;
import pgahead.measure.Samples;
import pgahead.util.Units;

public record SweepSection(SweepResult result) implements ReportSection {
    /** More cannot be told apart. */
    private static final int MAX_LINES = 8;

    @Override
    public List<Part> verdict() {
        if (result.results().isEmpty()) {
            return List.of(new Part.Verdict("Nothing was timed before the sweep ended."));
        }
        String caution = result.trusted() ? "" : "Not all of these figures can be trusted. ";
        if (result.results().stream().allMatch(cell -> cell.runs() < 2)) {
            return List.of(
                    new Part.Verdict(
                            caution
                                    + "Each way of reading was timed once, so a difference below may be noise. With --runs 3, that is tested."));
        }
        SweepTable table = new SweepTable(result);
        List<Cell> differing = result.results().stream().filter(table::differs).toList();
        long losses = differing.stream().filter(cell -> cell.relative() > 1).count();
        return List.of(new Part.Verdict(caution
                + (differing.size() == losses
                        ? "No way of reading ahead is faster than waiting for each read, beyond the noise."
                        : overall(table))
                + differing.stream()
                        .filter(cell -> cell.relative() > 1)
                        .max(Comparator.comparingDouble(Cell::relative))
                        .map(worst -> format(
                                " Reading ahead loses in %d of %d trials, and is %s at worst.",
                                losses, result.results().size(), RatioText.factor(worst.relative())))
                        .orElse("")));
    }

    /** By the mean over all patterns, since every way has some pattern that flatters it. */
    private String overall(SweepTable table) {
        Map<String, Double> meanByWay = new LinkedHashMap<>();
        result.results().stream()
                .collect(Collectors.groupingBy(
                        cell -> way(cell, table),
                        LinkedHashMap::new,
                        Collectors.mapping(Cell::relative, Collectors.toList())))
                .forEach((way, ratios) -> meanByWay.put(way, Samples.geometricMean(ratios)));
        Map.Entry<String, Double> best = Collections.min(meanByWay.entrySet(), Map.Entry.comparingByValue());
        return "At its best, reading ahead is " + RatioText.factor(best.getValue()) + " than waiting for each read"
                + (result.baselines().size() > 1
                        ? ", in the mean over " + result.baselines().size() + " patterns"
                        : "")
                + ". In the tables, that is “" + best.getKey() + "”.";
    }

    @Override
    public String nextStep() {
        return "These are timings, and not advice. pgahead tune DIR advises PostgreSQL's settings for this disk.";
    }

    @Override
    public boolean isTrusted() {
        return result.trusted();
    }

    @Override
    public List<Part> evidence() {
        SweepTable table = new SweepTable(result);
        List<Part> parts = new ArrayList<>(List.of(new Part.Paragraph(conditions())));
        result.baselines().forEach(baseline -> parts.add(speeds(baseline, table)));
        parts.addAll(Part.Entries.ifAny("The words in these tables:", SweepTerms.of(result)));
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

    private static Figure figure(String name, Cell cell) {
        return new Figure(name + ", ms", cell.medianMs(), cell.spread(), cell.runs(), false);
    }

    private String conditions() {
        return format(
                "These are %s reads, %s, of a %s of %s in %s.",
                result.conditions().warm() ? "cached" : "uncached",
                result.conditions().direct() ? "with O_DIRECT" : "through the page cache",
                result.results().stream().anyMatch(cell -> cell.policy() == PolicyKind.POSTGRES) ? "table" : "file",
                Units.size(result.fileBytes()),
                result.machine().directory());
    }

    private static Part speeds(Cell baseline, SweepTable table) {
        List<List<Part.Cell>> rows = new ArrayList<>();
        table.rowsOf(baseline)
                .forEach((way, cells) -> rows.add(Part.Table.row(
                        Part.Cell.plain(way),
                        table.columns().stream()
                                .map(column -> SweepTable.cellIn(cells, column)
                                        .map(cell -> Part.Cell.ofRatio(
                                                SweepTable.figure(cell), cell.relative(), table.differs(cell)))
                                        .orElse(Part.Cell.plain(""))))));
        return new Part.Table(
                format(
                        "%s: %,d blocks, which take %s without prefetch. Against that:",
                        workload(baseline), baseline.blocks(), Units.duration(baseline.medianMs())),
                Part.Table.row("Read by", table.columns().stream().map(SweepTable::heading)),
                rows);
    }

    private static Chart overDepth(Cell baseline, SweepTable table) {
        List<Integer> depths = table.depths();
        // Adaptive has no depth, and is a level line across the others'.
        List<Chart.Series> lines = table.rowsOf(baseline).entrySet().stream()
                .map(row -> Chart.Series.line(
                        row.getKey(),
                        depths.stream()
                                .filter(depth ->
                                        SweepTable.cellAt(row.getValue(), depth).isPresent())
                                .toList(),
                        depth -> depth,
                        depth -> SweepTable.cellAt(row.getValue(), depth)
                                .orElseThrow()
                                .relative()))
                .filter(line -> !line.points().isEmpty())
                .toList();
        return Chart.overSteps(
                workload(baseline),
                "Depth, in reads at once",
                Chart.Axis.speedAgainst("no prefetch"),
                lines.stream().limit(MAX_LINES).toList(),
                List.of(),
                lines.size() > MAX_LINES
                        ? "Higher is faster. These are the first " + MAX_LINES + " rows of the table."
                        : "Higher is faster.");
    }

    private static String workload(Cell cell) {
        return cell.pattern() + " " + Units.exactPercent(cell.fraction());
    }

    private static String describe(Cell cell, SweepTable table) {
        return workload(cell) + ", " + way(cell, table);
    }

    private static String way(Cell cell, SweepTable table) {
        return table.label(cell) + (cell.policy() == PolicyKind.ADAPTIVE ? "" : ", depth " + cell.depth());
    }
}
