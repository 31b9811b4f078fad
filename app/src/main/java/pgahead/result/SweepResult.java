package pgahead.result;

import java.util.ArrayList;
import java.util.List;
import pgahead.common.ResultFormat;
import pgahead.sweep.Cell;
import pgahead.sweep.Findings;
import pgahead.sweep.Sweep;
import pgahead.tune.profile.CommandResult;
import pgahead.tune.profile.Machine;

/**
 * What {@code sweep} prints and saves.
 *
 * @param complete false if it was interrupted or failed, and has only the cells that had finished
 * @param baselines no prefetch, once for each pattern and fraction
 */
public record SweepResult(
        int format,
        String command,
        Machine machine,
        List<String> warnings,
        boolean complete,
        boolean trusted,
        long fileBytes,
        Sweep.Conditions conditions,
        List<Cell> baselines,
        List<Cell> results)
        implements CommandResult {

    public static final String COMMAND = "sweep";

    public static SweepResult of(Findings findings, Sweep.Conditions conditions, Machine machine) {
        List<String> warnings = new ArrayList<>(findings.warnings());
        if (!findings.isTrusted()) {
            warnings.addFirst("Some runs could not be verified as " + (conditions.warm() ? "warm" : "cold")
                    + "; their cells are marked, and cannot be trusted.");
        }
        if (!findings.isComplete()) {
            warnings.add("Interrupted: only the cells that had finished are here.");
        }
        return new SweepResult(
                ResultFormat.CURRENT,
                COMMAND,
                machine,
                warnings,
                findings.isComplete(),
                findings.isTrusted(),
                findings.fileBytes(),
                conditions,
                findings.baselines(),
                findings.cells());
    }
}
