package pgahead.experiment.sweep;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.ArrayList;
import java.util.List;
import pgahead.host.Machine;
import pgahead.result.CommandResult;
import pgahead.result.ResultFormat;

/**
 * What {@code sweep} prints and saves.
 *
 * @param complete false if it was interrupted or failed, and has only the cells that had finished
 * @param baselines no prefetch, once for each pattern and fraction
 */
public record SweepResult(
        @JsonProperty("format") int format,
        @JsonProperty("command") String command,
        @JsonProperty("machine") Machine machine,
        @JsonProperty("warnings") List<String> warnings,
        @JsonProperty("complete") boolean complete,
        @JsonProperty("trusted") boolean trusted,
        @JsonProperty("file_bytes") long fileBytes,
        @JsonProperty("conditions") Sweep.Conditions conditions,
        @JsonProperty("baselines") List<Cell> baselines,
        @JsonProperty("results") List<Cell> results)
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
