package pgahead.experiment.sweep;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import pgahead.host.Machine;
import pgahead.measure.Turns;
import pgahead.result.ResultFormat;

/** What a sweep has found so far. It outlives a sweep that fails or is stopped. */
public final class Findings {
    /** Makes one run, of type {@code R}, of a contestant. */
    interface RowTrial<C, R> {
        R run(C contestant, double shareDone) throws IOException;
    }

    private final List<Cell> baselines = new ArrayList<>();
    private final List<Cell> cells = new ArrayList<>();
    private final Set<String> warnings = new LinkedHashSet<>();
    private boolean complete;
    private long fileBytes;

    /** Runs a row's contestants by turns with no prefetch. Whatever has run is kept, even if a later turn throws. */
    <C, R> void addRow(
            C noPrefetch, List<C> contestants, int rounds, RowTrial<C, R> trial, BiFunction<C, List<R>, Cell> cellOf)
            throws IOException {
        Map<C, List<R>> runs = new HashMap<>();
        try {
            Turns.take(
                    Stream.concat(Stream.of(noPrefetch), contestants.stream())
                            .distinct()
                            .toList(),
                    rounds,
                    (next, shareDone) -> {
                        R run = trial.run(next, shareDone);
                        runs.computeIfAbsent(next, _ -> new ArrayList<>()).add(run);
                    });
        } finally {
            if (runs.containsKey(noPrefetch)) {
                Cell baseline = cellOf.apply(noPrefetch, runs.get(noPrefetch));
                baselines.add(baseline.relativeTo(baseline));
                contestants.stream()
                        .filter(runs::containsKey)
                        .forEach(next -> cells.add(cellOf.apply(next, Objects.requireNonNull(runs.get(next)))
                                .relativeTo(baseline)));
            }
        }
    }

    void warn(String warning) {
        warnings.add(warning);
    }

    void setFileBytes(long bytes) {
        fileBytes = bytes;
    }

    void markComplete() {
        complete = true;
    }

    public SweepResult result(Sweep.Conditions conditions, Machine machine) {
        boolean trusted = Stream.concat(baselines.stream(), cells.stream()).allMatch(Cell::verified);
        List<String> all = new ArrayList<>(warnings);
        if (!trusted) {
            all.addFirst("Some runs could not be verified as " + (conditions.warm() ? "warm" : "cold")
                    + "; their cells are marked, and cannot be trusted.");
        }
        if (!complete) {
            all.add("Interrupted: only the cells that had finished are here.");
        }
        return new SweepResult(
                ResultFormat.CURRENT,
                SweepResult.COMMAND,
                machine,
                all,
                complete,
                trusted,
                fileBytes,
                conditions,
                List.copyOf(baselines),
                List.copyOf(cells));
    }
}
