package pgahead.output;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.experiment.sweep.Cell;
import pgahead.experiment.sweep.PolicyKind;
import pgahead.experiment.sweep.SweepResult;
import pgahead.experiment.sweep.Variant;
import pgahead.measure.Difference;
import pgahead.measure.Samples;

/** A sweep's cells, laid out with a row for each way of reading and a column for each depth. */
final class SweepTable {
    /** Runs that happen to agree must not make every per cent count. */
    private static final double LEAST_SPREAD = 0.03;

    private static final int ADAPTIVE_COLUMN = Integer.MAX_VALUE;

    private final SweepResult result;
    private final boolean combineVaries;
    private final boolean gapVaries;
    private final double usualSpread;

    SweepTable(SweepResult result) {
        this.result = result;
        List<Cell> withChoice = result.results().stream()
                .filter(cell -> cell.policy() != PolicyKind.ADAPTIVE && cell.policy() != PolicyKind.PG16)
                .toList();
        combineVaries = Variety.varies(withChoice, Cell::combine);
        gapVaries = Variety.varies(withChoice, Cell::gap);
        List<Double> spreads = result.results().stream().map(Cell::spread).toList();
        usualSpread = spreads.isEmpty()
                ? LEAST_SPREAD
                : Math.max(LEAST_SPREAD, Samples.of(spreads).median());
    }

    boolean combineVaries() {
        return combineVaries;
    }

    List<Integer> columns() {
        return result.results().stream()
                .map(SweepTable::columnOf)
                .distinct()
                .sorted()
                .toList();
    }

    List<Integer> depths() {
        return columns().stream().filter(column -> column != ADAPTIVE_COLUMN).toList();
    }

    static String heading(int column) {
        return column == ADAPTIVE_COLUMN ? "Its own depth" : "Depth " + column;
    }

    /** Those for the same pattern and fraction as a baseline, by label. */
    Map<String, List<Cell>> rowsOf(Cell baseline) {
        Map<String, List<Cell>> rows = new LinkedHashMap<>();
        List<Cell> cells = result.results().stream()
                .filter(cell -> cell.pattern() == baseline.pattern() && cell.fraction() == baseline.fraction())
                .toList();
        for (Cell cell : cells) {
            rows.computeIfAbsent(label(cell), _ -> new ArrayList<>()).add(cell);
        }
        return rows;
    }

    static Optional<Cell> cellIn(List<Cell> row, int column) {
        return row.stream().filter(cell -> columnOf(cell) == column).findFirst();
    }

    /** A way that finds its own depth stands for every one. */
    static Optional<Cell> cellAt(List<Cell> row, int depth) {
        return cellIn(row, depth).or(() -> cellIn(row, ADAPTIVE_COLUMN));
    }

    /** Against no prefetch. */
    static String figure(Cell cell) {
        return (cell.verified() ? "" : "?") + RatioText.factor(cell.relative());
    }

    /** From no prefetch. A cell that was run once shows nothing of its noise. */
    boolean differs(Cell cell) {
        return result.baselines().stream()
                .filter(baseline -> baseline.pattern() == cell.pattern() && baseline.fraction() == cell.fraction())
                .filter(baseline -> baseline.runs() > 1 && cell.runs() > 1)
                .anyMatch(baseline -> timeOf(cell)
                        .over(timeOf(baseline))
                        .among(result.results().size())
                        .differs());
    }

    /** A cell's few runs say little of its noise, and all cells' together say much. So none is taken to be steadier than the usual one. */
    private Difference timeOf(Cell cell) {
        double spread = Math.max(cell.spread(), usualSpread);
        return new Difference(
                Math.log(cell.medianMs()),
                spread * spread / cell.runs(),
                (cell.runs() - 1.0) * result.results().size());
    }

    String label(Cell cell) {
        StringBuilder label = new StringBuilder(cell.method() + " " + cell.policy());
        if (cell.variant() != Variant.PLAIN) {
            label.append(' ').append(cell.variant());
        }
        if (cell.policy() != PolicyKind.ADAPTIVE) {
            label.append(combineVaries ? " combine " + cell.combine() : "");
            label.append(gapVaries || cell.gap() > 0 ? " gap " + cell.gap() : "");
        }
        label.append(cell.workers() > 0 ? " workers " + cell.workers() : "");
        return label.append(cell.batch() > 0 ? " of " + cell.batch() : "").toString();
    }

    private static int columnOf(Cell cell) {
        return cell.policy() == PolicyKind.ADAPTIVE ? ADAPTIVE_COLUMN : cell.depth();
    }
}
