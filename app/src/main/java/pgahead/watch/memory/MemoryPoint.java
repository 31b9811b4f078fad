package pgahead.watch.memory;

import com.fasterxml.jackson.annotation.JsonProperty;
import pgahead.util.Checks;

/** The share of the disk's reads that so much more cache would remove. */
public record MemoryPoint(
        @JsonProperty("extra_bytes") long extraBytes,
        @JsonProperty("reads_removed_share") double readsRemovedShare) {
    public MemoryPoint {
        Checks.range("extra_bytes", extraBytes, 1, Long.MAX_VALUE);
        Checks.share("reads_removed_share", readsRemovedShare);
    }
}
