package pgahead.report;

import static pgahead.common.Units.format;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import pgahead.common.Units;
import pgahead.result.SweepResult;
import pgahead.sweep.Cell;
import pgahead.sweep.PolicyKind;
import pgahead.sweep.Variant;

/** A sweep as a table of times relative to no prefetch: a row for each way of reading, a column for each depth. */
public final class SweepText {
    /** Smaller differences get no colour. */
    private static final double NOTABLE = 1.1;

    private static final String GREEN = "\033[32m";
    private static final String RED = "\033[31m";
    private static final String PLAIN = "\033[0m";
    private static final int ADAPTIVE_COLUMN = Integer.MAX_VALUE;

    private final SweepResult result;
    private final boolean coloured;
    private final List<Integer> columns;
    private final int labelWidth;
    private final StringBuilder out = new StringBuilder();

    private SweepText(SweepResult result, boolean coloured) {
        this.result = result;
        this.coloured = coloured;
        columns = result.results().stream()
                .map(SweepText::columnOf)
                .distinct()
                .sorted()
                .toList();
        labelWidth =
                result.results().stream().mapToInt(cell -> label(cell).length()).reduce("Read by".length(), Math::max);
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
        columns.forEach(column -> out.append(
                format(column == ADAPTIVE_COLUMN ? "%9s" : "%7s", column == ADAPTIVE_COLUMN ? "adaptive" : column)));
        out.append('\n');
        result.baselines().forEach(this::addRows);
        result.warnings().forEach(warning -> out.append(Text.hanging("Note: ", warning)));
        return out.toString();
    }

    private void addRows(Cell baseline) {
        Map<String, List<Cell>> rows = new LinkedHashMap<>();
        List<Cell> cells = result.results().stream()
                .filter(cell -> cell.pattern() == baseline.pattern() && cell.fraction() == baseline.fraction())
                .toList();
        for (Cell cell : cells) {
            // Having no depth of its own, adaptive goes beside the first row with the same method.
            Cell first = cells.stream()
                    .filter(other -> cell.policy() == PolicyKind.ADAPTIVE
                            && other.policy() != PolicyKind.ADAPTIVE
                            && other.method().equals(cell.method())
                            && other.workers() == cell.workers())
                    .findFirst()
                    .orElse(cell);
            rows.computeIfAbsent(label(first), _ -> new ArrayList<>()).add(cell);
        }
        String lead = format(
                "%-11s %8s %,8d %8s ms",
                baseline.pattern(),
                Units.exactPercent(baseline.fraction()),
                baseline.blocks(),
                Units.number(baseline.medianMs()));
        for (Map.Entry<String, List<Cell>> row : rows.entrySet()) {
            StringBuilder line = new StringBuilder(format("%s  %-" + labelWidth + "s", lead, row.getKey()));
            for (int column : columns) {
                int width = column == ADAPTIVE_COLUMN ? 9 : 7;
                line.append(row.getValue().stream()
                        .filter(cell -> columnOf(cell) == column)
                        .findFirst()
                        .map(cell -> figure(cell, width))
                        .orElse(" ".repeat(width)));
            }
            out.append(line.toString().stripTrailing()).append('\n');
            lead = " ".repeat(lead.length());
        }
    }

    private String figure(Cell cell, int width) {
        String number =
                format(cell.relative() < 0.1 ? "%.3f" : cell.relative() < 100 ? "%.2f" : "%.0f", cell.relative());
        String text = format("%" + width + "s", cell.verified() ? number : "?" + number);
        if (!coloured || Math.max(cell.relative(), 1 / cell.relative()) < NOTABLE) {
            return text;
        }
        return (cell.relative() < 1 ? GREEN : RED) + text + PLAIN;
    }

    private String label(Cell cell) {
        StringBuilder label = new StringBuilder(cell.method() + " " + cell.policy());
        if (cell.variant() != Variant.PLAIN) {
            label.append(' ').append(cell.variant());
        }
        if (cell.policy() != PolicyKind.ADAPTIVE) {
            label.append(varies(Cell::combine) ? " combine " + cell.combine() : "");
            label.append(varies(Cell::gap) || cell.gap() > 0 ? " gap " + cell.gap() : "");
        }
        label.append(cell.workers() > 0 ? " workers " + cell.workers() : "");
        return label.append(cell.batch() > 0 ? " of " + cell.batch() : "").toString();
    }

    private boolean varies(Function<Cell, Integer> setting) {
        return result.results().stream()
                        .filter(cell -> cell.policy() != PolicyKind.ADAPTIVE && cell.policy() != PolicyKind.PG16)
                        .map(setting)
                        .distinct()
                        .limit(2)
                        .count()
                > 1;
    }

    private static int columnOf(Cell cell) {
        return cell.policy() == PolicyKind.ADAPTIVE ? ADAPTIVE_COLUMN : cell.depth();
    }
}
