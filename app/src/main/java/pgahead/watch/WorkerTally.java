package pgahead.watch;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.Wait;
import pgahead.util.Units;

/** How the I/O workers fare. */
final class WorkerTally {
    record Sums(
            int count,
            int leastCount,
            int mostCount,
            double seconds,
            double workerSeconds,
            double busySeconds,
            double requestSeconds,
            double ownReadSeconds,
            double overflowSeconds,
            double busyRequestSeconds) {}

    private static final int QUEUE_SLOTS = 64;

    private int count;
    private int leastCount = Integer.MAX_VALUE;
    private int mostCount;
    private double seconds;
    private double workerSeconds;
    private double busySeconds;
    private double requestSeconds;
    private double ownReadSeconds;
    private double overflowSeconds;

    /** The busy share, weighted by the requests that were under way. */
    private double busyRequestSeconds;

    /** Whether the backend is making a read that it had meant for the workers. With a short queue, it has only moved on between the two views. */
    static boolean overflows(Look look, Look.Backend backend, List<Look.Read> itsReads) {
        return look.reads().size() >= QUEUE_SLOTS / 2
                && backend.doing() == Wait.OWN_READ
                && !itsReads.isEmpty()
                && itsReads.stream().noneMatch(Look.Read::synchronous);
    }

    void add(Look look, Map<Long, List<Look.Read>> readsByPid) {
        if (look.workers().isEmpty()) {
            return;
        }
        count = look.workers().size();
        leastCount = Math.min(leastCount, count);
        mostCount = Math.max(mostCount, count);
        long busy = look.workers().stream()
                .filter(worker -> worker.doing() != Wait.IDLE)
                .count();
        long requests =
                look.reads().stream().filter(read -> !read.synchronous()).count();
        seconds += look.seconds();
        workerSeconds += count * look.seconds();
        busySeconds += (double) busy * look.seconds();
        requestSeconds += (double) requests * look.seconds();
        busyRequestSeconds += (double) busy / count * (double) requests * look.seconds();
        for (Look.Backend backend : look.sessions()) {
            ownReadSeconds += backend.doing() == Wait.OWN_READ ? look.seconds() : 0;
            overflowSeconds +=
                    overflows(look, backend, readsByPid.getOrDefault(backend.pid(), List.of())) ? look.seconds() : 0;
        }
    }

    void add(Sums later) {
        count = later.seconds > 0 ? later.count : count;
        leastCount = Math.min(leastCount, later.leastCount);
        mostCount = Math.max(mostCount, later.mostCount);
        seconds += later.seconds;
        workerSeconds += later.workerSeconds;
        busySeconds += later.busySeconds;
        requestSeconds += later.requestSeconds;
        ownReadSeconds += later.ownReadSeconds;
        overflowSeconds += later.overflowSeconds;
        busyRequestSeconds += later.busyRequestSeconds;
    }

    Sums sums() {
        return new Sums(
                count,
                leastCount,
                mostCount,
                seconds,
                workerSeconds,
                busySeconds,
                requestSeconds,
                ownReadSeconds,
                overflowSeconds,
                busyRequestSeconds);
    }

    /** How busy the average request finds them. */
    double busyShareWhenWanted() {
        return Seconds.share(busyRequestSeconds, requestSeconds);
    }

    /** Requests that wait, for each that is being served. */
    double queuedPerBusyWorker() {
        return Seconds.share(queuedSeconds(), busySeconds);
    }

    /** Empty without I/O workers. */
    Optional<WatchResult.Workers> result(double requestUs) {
        return seconds == 0
                ? Optional.empty()
                : Optional.of(new WatchResult.Workers(
                        count,
                        leastCount,
                        mostCount,
                        Units.significant(busySeconds / workerSeconds),
                        Units.significant(queuedSeconds() / seconds),
                        Units.significant(requestUs * Seconds.share(queuedSeconds(), requestSeconds)),
                        Units.significant(Seconds.share(ownReadSeconds, ownReadSeconds + busySeconds)),
                        Units.significant(Seconds.share(overflowSeconds, ownReadSeconds + busySeconds))));
    }

    /** From the means, since the two views are read a moment apart. */
    private double queuedSeconds() {
        return Math.max(0, requestSeconds - busySeconds - overflowSeconds);
    }
}
