package pgahead.tune.profile;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Optional;
import pgahead.util.Checks;

/**
 * How a profile was measured, and the proof that its reads were cold.
 *
 * @param flushBytes the second file, written to push the first out of the device's cache; 0 if skipped
 * @param direct false if {@code O_DIRECT} was refused or ignored, and evicted buffered reads stood in
 * @param gentle true if the measuring rested between bursts, for a running server's sake
 * @param residentBefore the greatest share of a trial's blocks that was in the page cache when it should have been cold
 * @param via {@code data-files} or {@code sql}; empty for a scratch file
 * @param reachedDevice the share of the bytes that cold trials asked for which the kernel read from storage
 * @param sustainedSeconds the length of the trial without pauses; empty if there was none
 * @param pinLimitBlocks the buffers that the scans assumed a backend may pin; empty if no scans were timed
 */
@RecordBuilder
public record Conditions(
        @JsonProperty("seconds") double seconds,
        @JsonProperty("rounds") int rounds,
        @JsonProperty("file_bytes") long fileBytes,
        @JsonProperty("flush_bytes") long flushBytes,
        @JsonProperty("direct") boolean direct,
        @JsonProperty("gentle") boolean gentle,
        @JsonProperty("resident_before") double residentBefore,
        @JsonProperty("reached_device") double reachedDevice,
        @JsonProperty("via") Optional<String> via,
        @JsonProperty("sustained_seconds") Optional<Double> sustainedSeconds,
        @JsonProperty("pin_limit_blocks") Optional<Integer> pinLimitBlocks) {
    public static final String VIA_SQL = "sql";
    public static final String VIA_DATA_FILES = "data-files";

    public Conditions {
        sustainedSeconds.ifPresent(value -> Checks.spread("sustained_seconds", value));
        pinLimitBlocks.ifPresent(blocks -> Checks.range("pin_limit_blocks", blocks, 1, Integer.MAX_VALUE));
    }
}
