package pgahead.postgres.live;

import java.util.List;
import java.util.Optional;

/**
 * What a server was doing at one moment.
 *
 * @param seconds the time that it stands for
 * @param sessions the client backends and parallel workers that were running a query
 * @param workers the I/O workers
 * @param startup the process that replays WAL, on a standby
 * @param reads those under way, from 18 on
 */
public record Look(
        double seconds, List<Backend> sessions, List<Backend> workers, Optional<Backend> startup, List<Read> reads) {
    /**
     * A row of {@code pg_stat_activity}.
     *
     * @param run the same for all processes and moments of one run of a query
     * @param ageMs of that run
     */
    public record Backend(
            long pid,
            Wait doing,
            String waitType,
            String waitEvent,
            Optional<String> queryId,
            String query,
            long database,
            long role,
            String run,
            double ageMs) {}

    /**
     * A row of {@code pg_aios}.
     *
     * @param generation how often its handle has been used
     * @param synchronous whether its process makes it itself, having nothing else to do meanwhile
     * @param file the database's and the relation's numbers, as in {@code 5/16384}
     */
    public record Read(
            long pid, long handle, long generation, boolean synchronous, long bytes, Optional<String> file) {}
}
