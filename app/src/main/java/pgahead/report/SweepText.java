package pgahead.report;

import static pgahead.common.Units.format;

import java.util.List;
import java.util.Map;
import pgahead.common.Units;
import pgahead.result.SweepResult;
import pgahead.sweep.Cell;
import pgahead.sweep.PolicyKind;

/** A sweep as a table of times relative to no prefetch. */
public final class SweepText {
    private static final String GREEN = "\033[32m";
    private static final String RED = "\033[31m";
    private static final String PLAIN = "\033[0m";

    private final SweepResult result;
    private final SweepTable table;
    private final boolean coloured;
    private final List<Integer> columns;
    private final int labelWidth;
    private final StringBuilder out = new StringBuilder();

    private SweepText(SweepResult result, boolean coloured) {
        this.result = result;
        this.coloured = coloured;
        table = new SweepTable(result);
        columns = table.columns();
        labelWidth = result.results().stream()
                .mapToInt(cell -> table.label(cell).length())
                .reduce("Read by".length(), Math::max);
    }

    public static String render(SweepResult result, boolean coloured) {
        return new SweepText(result, coloured).render();
    }

    private String render() {
        out.append(Text.printable(format(
                "%s: %s %s reads of a %s %s. Times relative to no prefetch, by depth; below 1 is faster.",
                result.machine().directory(),
                result.conditions().warm() ? "warm" : "cold",
                result.conditions().direct() ? "direct" : "buffered",
                Units.size(result.fileBytes()),
                result.results().stream().anyMatch(cell -> cell.policy() == PolicyKind.POSTGRES) ? "table" : "file")));
        out.append(format(
                "\n\n%-11s %8s %8s %11s  %-" + labelWidth + "s",
                "Pattern",
                "Fraction",
                "Blocks",
                "No prefetch",
                "Read by"));
        columns.forEach(column -> out.append(padded(SweepTable.heading(column), column)));
        out.append('\n');
        result.baselines().forEach(this::addRows);
        return out.append(Text.notes(result.warnings())).toString();
    }

    private void addRows(Cell baseline) {
        String lead = format(
                "%-11s %8s %,8d %8s ms",
                baseline.pattern(),
                Units.exactPercent(baseline.fraction()),
                baseline.blocks(),
                Units.number(baseline.medianMs()));
        for (Map.Entry<String, List<Cell>> row : table.rowsOf(baseline).entrySet()) {
            StringBuilder line = new StringBuilder(format("%s  %-" + labelWidth + "s", lead, row.getKey()));
            for (int column : columns) {
                line.append(SweepTable.cellIn(row.getValue(), column)
                        .map(cell -> figure(cell, column))
                        .orElse(padded("", column)));
            }
            out.append(line.toString().stripTrailing()).append('\n');
            lead = " ".repeat(lead.length());
        }
    }

    private String figure(Cell cell, int column) {
        String text = padded(SweepTable.figure(cell), column);
        return coloured && SweepTable.isNotable(cell) ? (cell.relative() < 1 ? GREEN : RED) + text + PLAIN : text;
    }

    private static String padded(String text, int column) {
        return format("%" + Math.max(7, SweepTable.heading(column).length() + 1) + "s", text);
    }
}
