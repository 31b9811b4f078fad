package pgahead.watch;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.Wait;
import pgahead.postgres.workload.StatementText;

/** The looks and counters of some stretch of time, added up in bounded memory. */
final class Observation {
    private record Key(long database, String shape) {}

    private static final int MAX_QUERIES = 2000;

    final Seconds<Wait> waits = new Seconds<>();
    final WorkerTally workers = new WorkerTally();
    final ReplayTally replay = new ReplayTally();

    private final Map<Key, QueryTally> queries = new HashMap<>();
    private final Map<String, QueryTally> queriesById = new HashMap<>();
    private Counters counters = Counters.NONE;
    private double seconds;
    private long looks;
    private long sessionsSeen;
    private double readingSeconds;
    private double diskReadSeconds;
    private double countedReadSeconds;
    private double countedSeconds;

    void add(Look look) {
        seconds += look.seconds();
        looks++;
        sessionsSeen += look.sessions().size();
        Map<Long, List<Look.Read>> readsByPid = look.reads().stream().collect(Collectors.groupingBy(Look.Read::pid));
        for (Look.Backend backend : look.sessions()) {
            waits.add(backend.doing(), look.seconds());
            tallyOf(backend).add(look, backend, readsByPid.getOrDefault(backend.pid(), List.of()));
        }
        workers.add(look, readsByPid);
        look.startup().ifPresent(startup -> replay.add(startup, look.seconds()));
        if (look.sessions().stream().anyMatch(backend -> backend.doing().isRead())) {
            // Without workers, every read that is under way has reached the kernel.
            long atDisk = Stream.concat(look.sessions().stream(), look.workers().stream())
                            .filter(process -> process.doing() == Wait.OWN_READ)
                            .count()
                    + (look.workers().isEmpty()
                            ? look.reads().stream()
                                    .filter(read -> !read.synchronous())
                                    .count()
                            : 0);
            readingSeconds += look.seconds();
            diskReadSeconds += (double) atDisk * look.seconds();
        }
    }

    void add(Counters growth) {
        counters = counters.plus(growth);
        countedReadSeconds = waits.where(Wait::isRead);
        countedSeconds = seconds;
    }

    Counters counters() {
        return counters;
    }

    double seconds() {
        return seconds;
    }

    long looks() {
        return looks;
    }

    long sessionsSeen() {
        return sessionsSeen;
    }

    /** The time in which any session waited for a read. */
    double readingSeconds() {
        return readingSeconds;
    }

    /** In that time, as far as they can be seen: those that the kernel makes ahead of a scan cannot. */
    double readsAtDisk() {
        return Seconds.share(diskReadSeconds, readingSeconds);
    }

    /** Empty while no query that read has ended, since only then does it report its blocks. */
    OptionalDouble waitUsPerBlock() {
        return counters.blocksRead() > 0
                ? OptionalDouble.of(1e6 * countedReadSeconds / counters.blocksRead())
                : OptionalDouble.empty();
    }

    double blocksPerSecond() {
        return Seconds.share(counters.blocksRead(), countedSeconds);
    }

    /** Those that took most time first. */
    List<QueryTally> queries() {
        return queries.values().stream()
                .sorted(Comparator.comparingDouble(query -> -query.waits.total()))
                .toList();
    }

    Set<String> files() {
        return queries.values().stream()
                .flatMap(query -> query.files.keys().stream())
                .collect(Collectors.toSet());
    }

    /** A query has no id while it is parsed, nor on every server; and where its text is cut short, only the id unites its forms. */
    private QueryTally tallyOf(Look.Backend backend) {
        if (queries.size() > MAX_QUERIES || queriesById.size() > MAX_QUERIES) {
            queries.values().retainAll(Set.copyOf(queries().subList(0, Math.min(queries.size(), MAX_QUERIES / 2))));
            queriesById.clear();
        }
        Supplier<QueryTally> byShape = () -> {
            StatementText text = new StatementText(backend.query());
            return queries.computeIfAbsent(
                    new Key(backend.database(), text.shape()), _ -> new QueryTally(text, backend));
        };
        return backend.queryId()
                .map(id -> queriesById.computeIfAbsent(backend.database() + " " + id, _ -> byShape.get()))
                .orElseGet(byShape);
    }
}
