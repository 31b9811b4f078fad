package pgahead.tune.advice;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Optional;
import pgahead.util.Checks;

/**
 * How much of a server's query time goes on waiting for the disk. Reads that the kernel's cache serves do not count.
 *
 * @param basis a sentence on how that was measured
 * @param readAheadShare of that wait, the part in scans that read ahead; known only from a sample
 */
public record DiskWait(
        @JsonProperty("share") double share,
        @JsonProperty("basis") String basis,
        @JsonProperty("read_ahead_share") Optional<Double> readAheadShare) {
    public DiskWait(double share, String basis) {
        this(share, basis, Optional.empty());
    }

    @JsonCreator
    public DiskWait {
        Checks.share("share", share);
    }

    /** Whether queries were seen to read just now, and not only counted to have done so since some time. */
    boolean isSampled() {
        return readAheadShare.isPresent();
    }

    public boolean isMostlyInReadAhead() {
        return readAheadShare.filter(part -> part > 0.5).isPresent();
    }
}
