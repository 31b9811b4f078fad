package pgahead.tune.advice;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * How much of a server's query time goes on waiting for the disk. Reads that the kernel's cache serves do not count.
 *
 * @param basis a sentence on how that was measured
 */
public record DiskWait(
        @JsonProperty("share") double share,
        @JsonProperty("basis") String basis) {
    public DiskWait {
        if (!(share >= 0 && share <= 1)) {
            throw new IllegalArgumentException("share must be from 0 to 1, not " + share);
        }
    }
}
