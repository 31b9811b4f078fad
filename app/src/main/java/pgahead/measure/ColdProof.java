package pgahead.measure;

import java.util.Optional;
import pgahead.util.Units;

/** The evidence that reads meant to be cold were: nothing cached before, and as many bytes from storage as asked for. */
public final class ColdProof {
    private static final double MAX_RESIDENT_SHARE = 0.02;
    private static final double USUAL_LEAST_REACHED_SHARE = 0.95;

    private final double leastReachedShare;
    private double residentBefore;
    private long askedBytes;
    private long reachedBytes;

    public ColdProof() {
        this(USUAL_LEAST_REACHED_SHARE);
    }

    public ColdProof(double leastReachedShare) {
        this.leastReachedShare = leastReachedShare;
    }

    public void addResidency(double share) {
        residentBefore = Math.max(residentBefore, share);
    }

    public void addTrial(long asked, long readFromStorage) {
        askedBytes += asked;
        // One trial's read-ahead must not make up for another's cache hits.
        reachedBytes += Math.min(asked, readFromStorage);
    }

    public double residentBefore() {
        return residentBefore;
    }

    public double reachedShare() {
        return askedBytes == 0 ? 1 : (double) reachedBytes / askedBytes;
    }

    /** Why the reads cannot be called cold, if so. */
    public Optional<String> whyUntrusted() {
        if (reachedShare() < leastReachedShare) {
            return Optional.of("Only " + Units.percent(reachedShare())
                    + " of the bytes read are known to have come from storage, so the times may be a cache's.");
        }
        if (residentBefore > MAX_RESIDENT_SHARE) {
            return Optional.of(Units.percent(residentBefore)
                    + " of the scratch file stayed in the page cache after eviction, so its reads were not cold.");
        }
        return Optional.empty();
    }
}
