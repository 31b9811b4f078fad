package pgahead.tune.advice;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Optional;
import pgahead.util.Checks;

/**
 * How much a server stores, and how much memory it has.
 *
 * @param largestTableBytes no table, counted with its partitions, is larger
 * @param memoryBytes within the server's cgroup limit; empty where its host is not in sight
 */
public record DataSize(
        @JsonProperty("total_bytes") long totalBytes,
        @JsonProperty("largest_table_bytes") long largestTableBytes,
        @JsonProperty("memory_bytes") Optional<Long> memoryBytes) {
    private static final long MAX_BYTES = 1L << 60;

    public DataSize {
        Checks.range("total_bytes", totalBytes, 0, MAX_BYTES);
        Checks.range("largest_table_bytes", largestTableBytes, 0, MAX_BYTES);
        memoryBytes.ifPresent(bytes -> Checks.range("memory_bytes", bytes, 1, MAX_BYTES));
    }
}
