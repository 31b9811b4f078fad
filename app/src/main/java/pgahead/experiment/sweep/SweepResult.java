package pgahead.experiment.sweep;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import pgahead.host.Machine;
import pgahead.result.CommandResult;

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
}
