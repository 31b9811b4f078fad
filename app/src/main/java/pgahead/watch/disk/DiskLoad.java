package pgahead.watch.disk;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Optional;
import pgahead.util.Checks;
import pgahead.util.Units;

/**
 * The reads that reach a device. Its own counters give them exactly. Through SQL alone some may have come from the kernel's cache, so the
 * rates are the most that they can be, and the time the least.
 *
 * @param readingShare of the time, that in which any session waited for a read
 * @param device empty through SQL alone
 */
public record DiskLoad(
        @JsonProperty("reads_per_s") double readsPerS,
        @JsonProperty("mb_per_s") double mbPerS,
        @JsonProperty("read_ms") double readMs,
        @JsonProperty("reading_share") double readingShare,
        @JsonProperty("device") Optional<String> device) {
    /** From here on, a volume's bandwidth runs out before its IOPS do. */
    static final double LONG_READ_BYTES = 48 * Units.KB;

    public DiskLoad {
        Checks.spread("reads_per_s", readsPerS);
        Checks.spread("mb_per_s", mbPerS);
        Checks.spread("read_ms", readMs);
        Checks.share("reading_share", readingShare);
    }

    static DiskLoad of(
            double reads,
            double bytes,
            double readSeconds,
            double seconds,
            double readingShare,
            Optional<String> device) {
        return new DiskLoad(
                Units.significant(reads / seconds),
                Units.significant(bytes / seconds / 1e6),
                Units.significant(reads > 0 ? 1e3 * readSeconds / reads : 0),
                Units.significant(Math.min(1, readingShare)),
                device);
    }

    /** While sessions wait for it. */
    public double busyReadsPerS() {
        return readingShare > 0 ? readsPerS / readingShare : readsPerS;
    }

    /** While sessions wait for it, by Little's law. */
    public double readsAtOnce() {
        return busyReadsPerS() * readMs / 1e3;
    }

    public boolean hasLongReads() {
        return 1e6 * mbPerS > LONG_READ_BYTES * readsPerS;
    }

    /** While sessions wait for it. */
    public double usedShareOf(DiskLimit limit) {
        return limit.usedShare(readsPerS, mbPerS) / (readingShare > 0 ? readingShare : 1);
    }

    /** Whether the limit that is known is the one that such reads meet first. */
    public boolean isBoundBy(DiskLimit limit) {
        return (hasLongReads() ? limit.mbPerS() : limit.iops()).isPresent();
    }
}
