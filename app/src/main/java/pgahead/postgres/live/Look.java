package pgahead.postgres.live;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Optional;

/**
 * What a server was doing at one moment.
 *
 * @param seconds the time that it stands for
 * @param sessions the client backends that were running a query, their parallel workers, and the other workers that were at work
 * @param workers the I/O workers
 * @param startup the process that replays WAL, on a standby
 * @param reads those that have been submitted and whose end nobody has yet noticed, from 18 on
 * @param roundTripMs of the look itself, which is always the same work
 */
public record Look(
        double seconds,
        List<Backend> sessions,
        List<Backend> workers,
        Optional<Backend> startup,
        List<Read> reads,
        double roundTripMs) {
    /** Begins the statements by which pgahead only looks, which are no part of a server's load. */
    public static final String OWN_MARK = "/* pgahead watch */ ";

    public static final String CLIENT = "client backend";
    public static final String PARALLEL_WORKER = "parallel worker";
    public static final String AUTOVACUUM = "autovacuum worker";
    public static final String WAL_SENDER = "walsender";

    /**
     * A row of {@code pg_stat_activity}.
     *
     * @param type its {@code backend_type}; for a parallel worker, that of its leader
     * @param run the same for all processes and moments of one run of a query
     * @param ageMs of that run
     */
    @RecordBuilder
    public record Backend(
            long pid,
            String type,
            boolean parallel,
            Wait doing,
            String waitType,
            String waitEvent,
            Optional<String> queryId,
            String query,
            long database,
            long role,
            String run,
            double ageMs) {
        /** As in {@code IO:DataFileRead}. */
        public String eventName() {
            return waitType + ":" + waitEvent;
        }
    }

    /**
     * A row of {@code pg_aios}.
     *
     * @param generation how often its handle has been used
     * @param synchronous whether its process makes it itself, having nothing else to do meanwhile
     * @param ofSameStatement false if its process has gone on to another statement since its row of {@code pg_stat_activity} was read
     */
    public record Read(
            long pid,
            long handle,
            long generation,
            boolean synchronous,
            long bytes,
            Optional<File> file,
            boolean ofSameStatement) {}

    /** A relation's file, by the three numbers that it takes to tell it from all others. */
    public record File(long tablespace, long database, long number) {}
}
