package pgahead.tune.profile;

import com.fasterxml.jackson.annotation.JsonProperty;
import pgahead.util.Checks;

/**
 * How long a scan took for each block that it wanted.
 *
 * @param quietUs the first decile of the rounds. A busy processor or host only ever adds time, and makes the disk
 *     seem to need more concurrency than it does; the quiet rounds are the ones that repeat from run to run.
 */
public record ScanTime(
        @JsonProperty("scan") Scan scan,
        @JsonProperty("us_per_block") double usPerBlock,
        @JsonProperty("spread") double spread,
        @JsonProperty("quiet_us_per_block") double quietUs) {
    public ScanTime {
        Checks.figure("us_per_block", usPerBlock);
        Checks.spread("spread", spread);
        Checks.figure("quiet_us_per_block", quietUs);
    }
}
