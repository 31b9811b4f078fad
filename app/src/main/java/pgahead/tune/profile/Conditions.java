package pgahead.tune.profile;

import java.util.Optional;

/**
 * How a profile was measured, and the proof that its reads were cold.
 *
 * @param flushBytes the second file, written to push the first out of the device's cache; 0 if skipped
 * @param direct false if {@code O_DIRECT} was refused or ignored, and evicted buffered reads stood in
 * @param gentle true if the measuring rested between bursts, for a running server's sake
 * @param residentBefore the greatest share of a trial's blocks that was in the page cache when it should have been cold
 * @param via {@code data-files} or {@code sql}; empty for a scratch file
 * @param reachedDevice the share of the bytes that cold trials asked for which the kernel read from storage
 */
public record Conditions(
        double seconds,
        int rounds,
        long fileBytes,
        long flushBytes,
        boolean direct,
        boolean gentle,
        double residentBefore,
        double reachedDevice,
        Optional<String> via) {
    public static final String VIA_SQL = "sql";
    public static final String VIA_DATA_FILES = "data-files";
}
