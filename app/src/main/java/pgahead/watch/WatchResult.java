package pgahead.watch;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.host.Machine;
import pgahead.postgres.live.ServerIdentity;
import pgahead.result.CommandResult;

/**
 * What {@code watch} prints and saves; docs/reference.md explains each field. Shares are from 0 to 1.
 *
 * @param activeSessions the mean number that were running a query
 * @param readsFromCache whether the reads were too quick to have come from a disk
 * @param diskShare of the blocks read, those that the kernel read from a disk; known only on the server's host
 * @param statements from {@code pg_stat_statements}, for comparing two results
 */
@RecordBuilder
public record WatchResult(
        @JsonProperty("format") int format,
        @JsonProperty("command") String command,
        @JsonProperty("machine") Machine machine,
        @JsonProperty("warnings") List<String> warnings,
        @JsonProperty("server") ServerIdentity server,
        @JsonProperty("pg_version") int pgVersion,
        @JsonProperty("settings") Map<String, String> settings,
        @JsonProperty("seconds") double seconds,
        @JsonProperty("samples") long samples,
        @JsonProperty("answer") String answer,
        @JsonProperty("active_sessions") double activeSessions,
        @JsonProperty("read_wait_share") double readWaitShare,
        @JsonProperty("reads_from_cache") boolean readsFromCache,
        @JsonProperty("disk_share") Optional<Double> diskShare,
        @JsonProperty("waits") List<Share> waits,
        @JsonProperty("findings") List<Finding> findings,
        @JsonProperty("queries") List<QueryWaits> queries,
        @JsonProperty("workers") Optional<Workers> workers,
        @JsonProperty("replay") Optional<ReplayLag> replay,
        @JsonProperty("statements") List<Runs> statements)
        implements CommandResult {
    public static final String COMMAND = "watch";

    public WatchResult {
        waits = List.copyOf(waits);
        findings = List.copyOf(findings);
        queries = List.copyOf(queries);
        statements = List.copyOf(statements);
    }

    public record Share(
            @JsonProperty("name") String name,
            @JsonProperty("share") double share) {}

    /** The share is of the sessions' time, or of replay's. */
    public record Finding(
            @JsonProperty("cause") Cause cause,
            @JsonProperty("share") double share,
            @JsonProperty("summary") String summary,
            @JsonProperty("remedy") String remedy) {}

    /**
     * One query, without its values.
     *
     * @param timeShare of all sessions' time
     * @param readWaitShare of its own time
     * @param cause empty if its reads need nothing done, or nothing is known that would help
     * @param sampled its runs as the samples show them, which favour the long ones
     */
    public record QueryWaits(
            @JsonProperty("query_id") Optional<String> queryId,
            @JsonProperty("query") String query,
            @JsonProperty("database") String database,
            @JsonProperty("time_share") double timeShare,
            @JsonProperty("read_wait_share") double readWaitShare,
            @JsonProperty("cause") Optional<Cause> cause,
            @JsonProperty("relations") List<String> relations,
            @JsonProperty("explanation") String explanation,
            @JsonProperty("remedy") Optional<String> remedy,
            @JsonProperty("sampled") Runs sampled) {}

    /** The runs of one statement. The spread is their standard deviation over their mean. */
    public record Runs(
            @JsonProperty("query_id") Optional<String> queryId,
            @JsonProperty("calls") long calls,
            @JsonProperty("mean_ms") double meanMs,
            @JsonProperty("spread") double spread,
            @JsonProperty("blocks_read_per_call") Optional<Double> blocksReadPerCall) {}

    /**
     * The I/O workers.
     *
     * @param count at the end; from 19 on it moves between {@code leastCount} and {@code mostCount}
     * @param ownReadShare of the reads in progress, those that backends were making themselves
     * @param overflowShare the part of that which they made only because the workers' queue was full
     */
    public record Workers(
            @JsonProperty("count") int count,
            @JsonProperty("least_count") int leastCount,
            @JsonProperty("most_count") int mostCount,
            @JsonProperty("busy_share") double busyShare,
            @JsonProperty("queue_length") double queueLength,
            @JsonProperty("queue_wait_us") double queueWaitUs,
            @JsonProperty("own_read_share") double ownReadShare,
            @JsonProperty("overflow_share") double overflowShare) {}

    /** The lag is the WAL that had been received, or was known to be on the primary, and had not been replayed at the end. */
    public record ReplayLag(
            @JsonProperty("lag_bytes") long lagBytes,
            @JsonProperty("replayed_bytes_per_s") double replayedBytesPerS,
            @JsonProperty("streaming") boolean streaming,
            @JsonProperty("waits") List<Share> waits) {}
}
