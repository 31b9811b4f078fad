package pgahead.result;

import java.util.List;
import pgahead.common.ResultFormat;
import pgahead.profile.Machine;
import pgahead.sweep.Cell;
import pgahead.sweep.Sweep;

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
        List<Cell> results) {

    public static SweepResult of(Sweep sweep, Sweep.Conditions conditions, Machine machine) {
        return new SweepResult(
                ResultFormat.CURRENT,
                "sweep",
                machine,
                sweep.warnings(),
                sweep.isComplete(),
                sweep.isTrusted(),
                sweep.fileBytes(),
                conditions,
                sweep.baselines(),
                sweep.cells());
    }
}
