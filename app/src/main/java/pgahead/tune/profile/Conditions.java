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
 * @param sustainedSeconds the length of the trial without pauses; empty if there was none
 * @param pinLimitBlocks the buffers that the scans assumed a backend may pin; empty if no scans were timed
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
        Optional<String> via,
        Optional<Double> sustainedSeconds,
        Optional<Integer> pinLimitBlocks) {
    public static final String VIA_SQL = "sql";
    public static final String VIA_DATA_FILES = "data-files";

    public Conditions {
        sustainedSeconds.ifPresent(value -> Checks.spread("sustained_seconds", value));
        pinLimitBlocks.ifPresent(blocks -> Checks.range("pin_limit_blocks", blocks, 1, Integer.MAX_VALUE));
    }

    /** Without a sustained trial or scans. */
    public Conditions(
            double seconds,
            int rounds,
            long fileBytes,
            long flushBytes,
            boolean direct,
            boolean gentle,
            double residentBefore,
            double reachedDevice,
            Optional<String> via) {
        this(
                seconds,
                rounds,
                fileBytes,
                flushBytes,
                direct,
                gentle,
                residentBefore,
                reachedDevice,
                via,
                Optional.empty(),
                Optional.empty());
    }

    public static Conditions viaSql(double seconds, int rounds, long tableBytes, double reachedDevice) {
        return new Conditions(seconds, rounds, tableBytes, 0, false, true, 0, reachedDevice, Optional.of(VIA_SQL));
    }

    public static Conditions viaDataFiles(double seconds, int rounds, long tableBytes, double reachedDevice) {
        return new Conditions(
                seconds, rounds, tableBytes, 0, true, true, 0, reachedDevice, Optional.of(VIA_DATA_FILES));
    }

    public Conditions withSustainedSeconds(double trialSeconds) {
        return new Conditions(
                seconds,
                rounds,
                fileBytes,
                flushBytes,
                direct,
                gentle,
                residentBefore,
                reachedDevice,
                via,
                Optional.of(trialSeconds),
                pinLimitBlocks);
    }

    public Conditions withPinLimit(int blocks) {
        return new Conditions(
                seconds,
                rounds,
                fileBytes,
                flushBytes,
                direct,
                gentle,
                residentBefore,
                reachedDevice,
                via,
                sustainedSeconds,
                Optional.of(blocks));
    }
}
