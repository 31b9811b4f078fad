package pgahead.tune.profile;

import com.fasterxml.jackson.annotation.JsonProperty;
import pgahead.util.Checks;

/**
 * Throughput at one request size or read-ahead window.
 *
 * @param mbPerS in millions of bytes, as disks are sold
 */
public record Throughput(
        @JsonProperty("kb") int kb,
        @JsonProperty("mb_per_s") double mbPerS,
        @JsonProperty("spread") double spread) {
    private static final int MAX_KB = 1 << 20;

    public Throughput {
        Checks.range("kb", kb, 1, MAX_KB);
        Checks.figure("mb_per_s", mbPerS);
        Checks.spread("spread", spread);
    }
}
