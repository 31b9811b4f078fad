package pgahead.watch;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.Wait;
import pgahead.postgres.workload.StatementText;
import pgahead.util.Units;

/** All that the looks have shown of one query. */
final class QueryTally {
    private static final int MAX_KEYS = 64;

    final StatementText text;
    final long database;
    final long role;
    final Seconds<Wait> waits = new Seconds<>();
    final Seconds<String> ids = new Seconds<>();
    final Seconds<String> files = new Seconds<>();

    /** By how many reads it had asked for, while it waited for one that it had not made itself. */
    final Seconds<Integer> readsAhead = new Seconds<>();

    private final Map<Long, String> lastRunByPid = new HashMap<>();
    private long runsSeen;
    private double ageMsSeconds;
    private double reads;
    private double readBytes;
    private double overflowSeconds;

    QueryTally(StatementText text, Look.Backend first) {
        this.text = text;
        database = first.database();
        role = first.role();
    }

    /** The reads are the backend's own. */
    void add(Look look, Look.Backend backend, List<Look.Read> underWay) {
        double seconds = look.seconds();
        waits.add(backend.doing(), seconds);
        backend.queryId().filter(id -> hasRoom(ids, id)).ifPresent(id -> ids.add(id, seconds));
        ageMsSeconds += backend.ageMs() * seconds;
        if (!lastRunByPid.containsValue(backend.run())) {
            runsSeen++;
            if (lastRunByPid.size() > 16 * MAX_KEYS) {
                lastRunByPid.clear();
            }
            lastRunByPid.put(backend.pid(), backend.run());
        }
        for (Look.Read read : underWay) {
            read.file()
                    .filter(file -> hasRoom(files, file))
                    .ifPresent(file -> files.add(file, seconds / underWay.size()));
            reads++;
            readBytes += (double) read.bytes();
        }
        if (backend.doing() == Wait.ASYNCHRONOUS_READ && !underWay.isEmpty()) {
            readsAhead.add(underWay.size(), seconds);
        }
        if (WorkerTally.overflows(look, backend, underWay)) {
            overflowSeconds += seconds;
        }
    }

    double readSeconds() {
        return waits.where(Wait::isRead);
    }

    /** On reads that it meant to have made for it. */
    double asynchronousSeconds() {
        return (readsAhead.total() > 0 ? waits.of(Wait.ASYNCHRONOUS_READ) : 0) + overflowSeconds;
    }

    /** 0 where the version does not tell. */
    double blocksPerRead() {
        return Seconds.share(readBytes, reads) / Units.BLOCK_BYTES;
    }

    Optional<String> id() {
        return ids.keys().stream().findFirst();
    }

    /** A look finds a run half done on average. Such an age, uniform over the run, has this spread if the runs are alike. */
    WatchResult.Runs sampledRuns() {
        return new WatchResult.Runs(
                id(),
                runsSeen,
                Units.significant(Math.max(1e-3, 2 * ageMsSeconds / waits.total())),
                0.6,
                Optional.empty());
    }

    private static boolean hasRoom(Seconds<String> tally, String key) {
        return tally.of(key) > 0 || tally.keys().size() < MAX_KEYS;
    }
}
