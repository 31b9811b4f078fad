package pgahead.tune.profile;

import java.util.Optional;

/**
 * Where a measurement was made.
 *
 * @param memoryBytes 0 if unknown
 * @param memoryLimitBytes of the server's cgroup where that was in sight, else of the measuring process's
 */
public record Machine(
        String kernel,
        String architecture,
        int cores,
        long memoryBytes,
        Optional<Long> memoryLimitBytes,
        String directory,
        String fileSystem,
        Optional<String> device,
        Optional<Long> readAheadKb,
        Optional<String> readAheadFile) {

    private static final long MAX_MEMORY_BYTES = 1L << 60;

    public Machine {
        Checks.range("memory_bytes", memoryBytes, 0, MAX_MEMORY_BYTES);
        memoryLimitBytes.ifPresent(bytes -> Checks.range("memory_limit_bytes", bytes, 0, MAX_MEMORY_BYTES));
        readAheadKb.ifPresent(kb -> Checks.range("read_ahead_kb", kb, 0, Integer.MAX_VALUE));
        // This goes into a command that the user is invited to run as root.
        if (!readAheadFile
                .orElse("/sys/block/a/queue/read_ahead_kb")
                .matches(
                        "/sys/(block/[\\w!-]{1,64}/queue|class/bdi/[\\d:]{1,32}|fs/btrfs/[\\da-f-]{36}/bdi)/read_ahead_kb")) {
            throw new IllegalArgumentException("read_ahead_file is not a device's read_ahead_kb under /sys");
        }
    }

    /** Within the limit; 0 if unknown. */
    public long usableMemoryBytes() {
        return Math.min(memoryBytes, memoryLimitBytes.orElse(Long.MAX_VALUE));
    }

    public Machine withMemory(long bytes, Optional<Long> limitBytes) {
        return new Machine(
                kernel,
                architecture,
                cores,
                bytes,
                limitBytes,
                directory,
                fileSystem,
                device,
                readAheadKb,
                readAheadFile);
    }
}
