package pgahead.watch;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.host.Machine;
import pgahead.postgres.live.ServerIdentity;
import pgahead.result.CommandResult;
import pgahead.util.Checks;
import pgahead.watch.disk.DiskLimit;
import pgahead.watch.disk.DiskLoad;
import pgahead.watch.disk.DiskState;
import pgahead.watch.memory.Memory;
import pgahead.watch.memory.MemoryPoint;
import pgahead.watch.memory.Savings;

/**
 * The facts that {@code watch} found; docs/reference.md explains each field. Shares are from 0 to 1. {@code output} adds the sentences.
 *
 * @param activeSessions the mean number that were at work
 * @param readsFromCache whether the reads were too quick to have come from a disk
 * @param diskShare of the blocks read, those that the kernel read from a disk; known only on the server's host
 * @param unknownWaits the events that pgahead does not know, with their shares of all the time
 * @param processes the time by {@code backend_type}
 * @param lockHolders with their shares of the wait for locks
 * @param disk the one that was read most
 * @param followableShare of the read wait, what {@code index follow} is expected to remove
 * @param managed whether it is a managed service
 * @param logsStatements whether the server logs slow statements, which {@code prove} can take from its log
 * @param statements from {@code pg_stat_statements}, for comparing two results
 */
@RecordBuilder
public record WatchResult(
        @JsonProperty("format") int format,
        @JsonProperty("command") String command,
        @JsonProperty("machine") Machine machine,
        @JsonProperty("limitations") List<Limitation> limitations,
        @JsonProperty("server") ServerIdentity server,
        @JsonProperty("pg_version") int pgVersion,
        @JsonProperty("settings") Map<String, String> settings,
        @JsonProperty("seconds") double seconds,
        @JsonProperty("samples") long samples,
        @JsonProperty("outcome") Outcome outcome,
        @JsonProperty("active_sessions") double activeSessions,
        @JsonProperty("read_wait_share") double readWaitShare,
        @JsonProperty("reads_from_cache") boolean readsFromCache,
        @JsonProperty("disk_share") Optional<Double> diskShare,
        @JsonProperty("waits") List<Share<WaitKind>> waits,
        @JsonProperty("unknown_waits") List<Share<String>> unknownWaits,
        @JsonProperty("processes") List<Share<String>> processes,
        @JsonProperty("lock_holders") List<Share<LockHolder>> lockHolders,
        @JsonProperty("disk") Optional<DiskLoad> disk,
        @JsonProperty("disk_state") DiskState diskState,
        @JsonProperty("disk_limit") Optional<DiskLimit> diskLimit,
        @JsonProperty("memory") Memory memory,
        @JsonProperty("memory_curve") List<MemoryPoint> memoryCurve,
        @JsonProperty("follower") Follower follower,
        @JsonProperty("followable_share") Optional<Double> followableShare,
        @JsonProperty("managed") boolean managed,
        @JsonProperty("logs_statements") boolean logsStatements,
        @JsonProperty("findings") List<Finding> findings,
        @JsonProperty("queries") List<QueryWaits> queries,
        @JsonProperty("workers") Optional<Workers> workers,
        @JsonProperty("replay") Optional<ReplayLag> replay,
        @JsonProperty("host_load") HostLoad hostLoad,
        @JsonProperty("statements") List<Runs> statements)
        implements CommandResult {
    public static final String COMMAND = "watch";

    public WatchResult {
        Checks.spread("seconds", seconds);
        Checks.spread("active_sessions", activeSessions);
        followableShare.ifPresent(share -> Checks.share("followable_share", share));
    }

    public Savings savings() {
        return new Savings(memory, memoryCurve);
    }

    /** What would shorten the sessions' wait for reads, in order of gain. */
    public List<Step> steps() {
        return new Steps(this).inOrderOfGain();
    }

    /** The step to take first. */
    public Optional<Step> recommendedStep() {
        return Steps.recommended(steps());
    }

    /** Of the sessions' time. */
    public double shareOf(WaitKind wait) {
        return Share.of(wait, waits);
    }

    /** Of all the sessions' wait for reads. */
    public double readWaitShareOf(QueryWaits query) {
        return Math.min(1, Seconds.share(query.timeShare() * query.readWaitShare(), readWaitShare));
    }

    /** {@code output} makes them from the limitations. */
    @Override
    public List<String> warnings() {
        return List.of();
    }

    public record Share<N>(
            @JsonProperty("name") N name,
            @JsonProperty("share") double share) {
        public Share {
            Checks.share("share", share);
        }

        /** 0 if it is not among them. */
        static <N> double of(N name, List<Share<N>> shares) {
            return shares.stream()
                    .filter(part -> part.name.equals(name))
                    .mapToDouble(Share::share)
                    .sum();
        }
    }

    /** The share is of the sessions' time, or of replay's. The settings are those at fault, the most telling first. */
    public record Finding(
            @JsonProperty("cause") Cause cause,
            @JsonProperty("share") double share,
            @JsonProperty("settings") List<SettingAtFault> settings) {}

    /**
     * One query of one database, without its values.
     *
     * @param query empty for a worker that shows none
     * @param backendType of the process that runs it, or leads it
     * @param timeShare of all sessions' time
     * @param readWaitShare of its own time
     * @param parallelShare of its own time, that of parallel workers
     * @param cause empty if its reads need nothing done, or nothing is known that would help
     * @param reads empty unless it waits for a disk
     * @param sampled its runs as the samples show them, which favour the long ones
     */
    @RecordBuilder
    public record QueryWaits(
            @JsonProperty("query_id") Optional<String> queryId,
            @JsonProperty("query") String query,
            @JsonProperty("database") String database,
            @JsonProperty("backend_type") String backendType,
            @JsonProperty("time_share") double timeShare,
            @JsonProperty("read_wait_share") double readWaitShare,
            @JsonProperty("parallel_share") double parallelShare,
            @JsonProperty("waits") List<Share<WaitKind>> waits,
            @JsonProperty("cause") Optional<Cause> cause,
            @JsonProperty("read_relations") List<Relation> relations,
            @JsonProperty("reads") Optional<Reads> reads,
            @JsonProperty("sampled") Runs sampled) {
        public QueryWaits {
            Checks.share("time_share", timeShare);
            boolean single = reads.flatMap(Reads::pattern)
                    .filter(pattern -> pattern == ReadPattern.ONE_AT_A_TIME || pattern == ReadPattern.TOAST)
                    .isPresent();
            if (reads.isPresent()
                    && !cause.equals(Optional.of(Cause.DISK_LIMIT))
                    && !cause.equals(Optional.of(Cause.UNDETERMINED))
                    && (reads.get().pattern().isEmpty() || single != cause.equals(Optional.of(Cause.SINGLE_READS)))) {
                throw new IllegalArgumentException("the pattern of its reads does not fit its cause");
            }
        }
    }

    /**
     * A relation that a query reads. For TOAST it is the table that owns it.
     *
     * @param oid empty for a file that could not be named
     */
    public record Relation(
            @JsonProperty("oid") Optional<Long> oid,
            @JsonProperty("name") String name,
            @JsonProperty("toast") boolean toast) {}

    /**
     * How a query reads from the disk.
     *
     * @param pattern empty in a result that did not record it
     * @param form only for {@link ReadPattern#ONE_AT_A_TIME}
     * @param mayBeSequential nothing was seen of its tables, so the pattern is a guess
     * @param followable whether {@code index follow} would read ahead of it
     * @param lateShare of its wait, that which comes after a run's first reads, and so could be foreseen; only for single reads
     */
    public record Reads(
            @JsonProperty("pattern") Optional<ReadPattern> pattern,
            @JsonProperty("form") Optional<QueryForm> form,
            @JsonProperty("may_be_sequential") boolean mayBeSequential,
            @JsonProperty("followable") boolean followable,
            @JsonProperty("late_share") Optional<Double> lateShare,
            @JsonProperty("setting") Optional<SettingAtFault> setting) {
        public Reads {
            if (form.isPresent() && !pattern.equals(Optional.of(ReadPattern.ONE_AT_A_TIME))) {
                throw new IllegalArgumentException("form is only for reads of one page at a time");
            }
            lateShare.ifPresent(share -> Checks.share("late_share", share));
        }

        static Reads of(ReadPattern pattern, Optional<SettingAtFault> setting) {
            return new Reads(Optional.of(pattern), Optional.empty(), false, false, Optional.empty(), setting);
        }
    }

    /**
     * The runs of one statement in one database.
     *
     * @param spread their standard deviation over their mean
     * @param blocksUsedPerCall whether they were cached or not, so that only the plan and the data decide it
     * @param slices how the mean moved while the server was watched
     */
    @RecordBuilder
    public record Runs(
            @JsonProperty("query_id") Optional<String> queryId,
            @JsonProperty("database") Optional<String> database,
            @JsonProperty("calls") long calls,
            @JsonProperty("mean_ms") double meanMs,
            @JsonProperty("spread") double spread,
            @JsonProperty("blocks_read_per_call") Optional<Double> blocksReadPerCall,
            @JsonProperty("blocks_used_per_call") Optional<Double> blocksUsedPerCall,
            @JsonProperty("slices") Optional<Slices> slices) {
        public Runs {
            Checks.range("calls", calls, 1, Long.MAX_VALUE);
            Checks.figure("mean_ms", meanMs);
            Checks.spread("spread", spread);
            blocksUsedPerCall.ifPresent(blocks -> Checks.spread("blocks_used_per_call", blocks));
        }
    }

    /** The stretches of a few seconds in which a statement ran. The spread is that of their means. */
    public record Slices(
            @JsonProperty("count") long count,
            @JsonProperty("spread") double spread) {
        public Slices {
            Checks.range("count", count, 2, Long.MAX_VALUE);
            Checks.spread("spread", spread);
        }
    }

    /**
     * What shows how busy the server's host was.
     *
     * @param roundTripMs the geometric mean of the samples' own
     * @param queueShare of the time that the server's processes wanted a processor, the part in which they had none; only on its host
     * @param sessionQueueShare that part over all the sessions' time
     */
    public record HostLoad(
            @JsonProperty("round_trip_ms") Optional<Double> roundTripMs,
            @JsonProperty("queue_share") Optional<Double> queueShare,
            @JsonProperty("session_queue_share") Optional<Double> sessionQueueShare) {
        public HostLoad {
            roundTripMs.ifPresent(ms -> Checks.figure("round_trip_ms", ms));
            queueShare.ifPresent(share -> Checks.share("queue_share", share));
            sessionQueueShare.ifPresent(share -> Checks.share("session_queue_share", share));
        }
    }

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

    /**
     * A figure that the server refused is empty.
     *
     * @param lagBytes the WAL that had been received, or was known to be on the primary, and had not been replayed at the end
     * @param lagSeconds for how long the oldest of that had been seen waiting, so no longer than the watch
     * @param otherWaits the events behind {@link Cause#REPLAY_OTHER_WAITS}, with their shares of replay's time
     */
    public record ReplayLag(
            @JsonProperty("lag_bytes") Optional<Long> lagBytes,
            @JsonProperty("lag_s") Optional<Double> lagSeconds,
            @JsonProperty("peak") Optional<PeakLag> peak,
            @JsonProperty("replayed_bytes_per_s") Optional<Double> replayedBytesPerS,
            @JsonProperty("streaming") Optional<Boolean> streaming,
            @JsonProperty("waits") List<Share<Cause>> waits,
            @JsonProperty("other_waits") List<Share<String>> otherWaits) {}

    /** The most that replay was behind. The cause is what it did most while that was notably far, and is empty if it never was. */
    public record PeakLag(
            @JsonProperty("lag_bytes") long lagBytes,
            @JsonProperty("lag_s") double lagSeconds,
            @JsonProperty("cause") Optional<Cause> cause) {}
}
