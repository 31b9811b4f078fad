package pgahead.host;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Optional;
import pgahead.util.Checks;

/**
 * Where a measurement was made.
 *
 * @param memoryBytes 0 if unknown
 * @param memoryLimitBytes of the server's cgroup where that was in sight, else of the measuring process's
 */
@RecordBuilder
public record Machine(
        @JsonProperty("kernel") String kernel,
        @JsonProperty("architecture") String architecture,
        @JsonProperty("cores") int cores,
        @JsonProperty("memory_bytes") long memoryBytes,
        @JsonProperty("memory_limit_bytes") Optional<Long> memoryLimitBytes,
        @JsonProperty("directory") String directory,
        @JsonProperty("file_system") String fileSystem,
        @JsonProperty("device") Optional<String> device,
        @JsonProperty("read_ahead_kb") Optional<Long> readAheadKb,
        @JsonProperty("read_ahead_file") Optional<String> readAheadFile) {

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
        return MachineBuilder.builder(this)
                .memoryBytes(bytes)
                .memoryLimitBytes(limitBytes)
                .build();
    }
}
