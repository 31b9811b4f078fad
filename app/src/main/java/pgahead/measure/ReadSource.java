package pgahead.measure;

import java.util.Optional;
import java.util.OptionalDouble;
import pgahead.util.Units;

/**
 * The one judge of whether reads came from the disk or from the kernel's cache, which PostgreSQL counts alike. The kernel's own count tells
 * them apart where it is in sight, and otherwise the time for each block does.
 *
 * @param activeUs the time of all sessions, of which {@code readUs} waited for reads
 * @param blocksRead as PostgreSQL counts them; 0 while no query that read has ended
 * @param blocksFromDisk what the kernel read for the server meanwhile
 * @param elapsedUs by the clock
 * @param disk if it has been measured
 */
public record ReadSource(
        double activeUs,
        double readUs,
        double blocksRead,
        OptionalDouble blocksFromDisk,
        double elapsedUs,
        Optional<Disk> disk) {
    public record Disk(double randomReadUs, double peakMbPerS) {}

    /** A read from the kernel's cache takes 2 to 5 µs, and a few times that where sessions outnumber processors. */
    private static final double CACHED_READ_US = 15;

    private static final double SLOWEST_CACHED_READ_US = 60;
    private static final double SESSIONS_THAT_FIT = 4;
    private static final double USUAL_DISK_READ_US = 1000;
    private static final double NEGLIGIBLE_SHARE = 0.1;

    /** Of the sessions' time. With less, no cure for reads could gain much. */
    private static final double NOTABLE_SHARE = 0.2;

    /** For one run of one query, of which only the time that its reads took is known. */
    public static ReadSource ofRun(double readUs, double blocksRead, Optional<Disk> disk) {
        return new ReadSource(readUs, readUs, blocksRead, OptionalDouble.empty(), readUs, disk);
    }

    /** The part of the wait for reads that was the disk's. The rest went on copying pages, or on queueing for a processor to do so. */
    public double diskUs() {
        if (kernelRulesOutDisk()) {
            return countedDiskUs();
        }
        // A sequential scan waits as little for each block as a copy takes, even on a disk.
        double leastUs =
                blocksFromDisk.isPresent() ? Math.min(readUs / 2, countedDiskUs()) : isAsFastAsDisk() ? readUs / 2 : 0;
        return Math.max(leastUs, readUs - blocksRead * cachedReadUs());
    }

    /** Whether there were reads, and the disk had no part in them that matters. */
    public boolean fromCache() {
        return readUs > 0 && (kernelRulesOutDisk() || diskUs() < NEGLIGIBLE_SHARE * readUs);
    }

    private boolean kernelRulesOutDisk() {
        // A disk that was not measured may be several times slower than assumed.
        double negligibleUs =
                disk.isPresent() ? Math.min(readUs / 2, NOTABLE_SHARE * activeUs) : NEGLIGIBLE_SHARE * readUs;
        // The kernel does not count a network file system's reads, which are slow.
        boolean tooSlowForCache = blocksRead > 0 && readUs / blocksRead >= 4 * SLOWEST_CACHED_READ_US;
        return blocksFromDisk.isPresent() && countedDiskUs() < negligibleUs && !tooSlowForCache;
    }

    private double countedDiskUs() {
        return blocksFromDisk.orElseThrow() * disk.map(Disk::randomReadUs).orElse(USUAL_DISK_READ_US);
    }

    private double cachedReadUs() {
        double sessions = elapsedUs > 0 ? activeUs / elapsedUs : 1;
        double us = Math.clamp(CACHED_READ_US * sessions / SESSIONS_THAT_FIT, CACHED_READ_US, SLOWEST_CACHED_READ_US);
        return disk.map(known -> Math.min(us, known.randomReadUs / 4)).orElse(us);
    }

    private boolean isAsFastAsDisk() {
        double mbPerS = blocksRead * Units.BLOCK_BYTES / elapsedUs;
        return disk.filter(known -> Math.abs(Math.log(mbPerS / known.peakMbPerS)) < 0.2)
                .isPresent();
    }
}
