package pgahead.watch.disk;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Optional;
import pgahead.measure.Named;
import pgahead.util.Checks;

/** What a volume can do at most, as far as that is known. */
public record DiskLimit(
        @JsonProperty("iops") Optional<Double> iops,
        @JsonProperty("mb_per_s") Optional<Double> mbPerS,
        @JsonProperty("source") Source source) {
    public enum Source {
        /** By the user, who pays for them. */
        GIVEN,
        PROFILE,
        /** The disk's rate was seen to stop there. */
        SEEN,
        /** It worked off a burst of reads at this rate, perhaps on credit. */
        BURST;

        @Override
        public String toString() {
            return Named.withHyphens(this);
        }
    }

    public DiskLimit {
        iops.ifPresent(known -> Checks.figure("iops", known));
        mbPerS.ifPresent(known -> Checks.figure("mb_per_s", known));
    }

    /** The larger of the shares that this load takes of the two limits. */
    public double usedShare(double requestsPerS, double loadMbPerS) {
        return Math.max(
                iops.map(most -> requestsPerS / most).orElse(0.0),
                mbPerS.map(most -> loadMbPerS / most).orElse(0.0));
    }

    /** Whether so many reads at once would each take long at this rate. */
    boolean wouldQueue(double readsAtOnce) {
        return iops.filter(most -> 1e3 * readsAtOnce / most >= DiskVerdict.SLOW_READ_MS)
                .isPresent();
    }
}
