package pgahead.watch;

import com.google.common.collect.Sets;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import pgahead.host.Machine;
import pgahead.postgres.live.Wait;
import pgahead.result.PackedJson;
import pgahead.util.Io;

/** All that was seen of a server in some time. A live watch is one, and history adds up those of its minutes, so both get the same diagnosis. */
public record Stretch(Observation seen, Surroundings server, Machine machine, Set<Limitation> limitations) {
    /** The time of one query, which has the same key in every stretch. */
    public record QueryTime(long key, double seconds, double lockSeconds, double readSeconds) {}

    /** History's format. A change to it, or to any record in it, needs a new format number and a migration. */
    private record Stored(
            Observation.Sums seen, StoredSurroundings server, Machine machine, List<Limitation> limitations) {}

    private static final int MOST_DETAIL = 200;

    /** The heaviest queries, statements and tables, as many as fit. */
    public byte[] packed(int mostBytes) {
        List<QueryTally> queries = seen.queries();
        for (int detail = MOST_DETAIL; ; ) {
            List<QueryTally> kept = queries.subList(0, Math.min(detail, queries.size()));
            Observation.Sums sums = seen.sums(kept, detail);
            byte[] packed = PackedJson.pack(new Stored(
                    sums, StoredSurroundings.of(server, seen, kept, sums), machine, List.copyOf(limitations)));
            if (packed.length <= mostBytes || detail == 1) {
                return packed;
            }
            detail = Math.max(1, (int) (0.9 * detail * mostBytes / packed.length));
        }
    }

    /** Of packed ones, in the order of time. One that is damaged gives way to its {@code parts}. Empty if none is left. */
    public static <T> Optional<Stretch> sumOf(
            List<T> places, Io.Function<T, Optional<byte[]>> packed, Function<T, List<T>> parts) throws IOException {
        Observation seen = new Observation();
        List<StoredSurroundings> servers = new ArrayList<>();
        Set<Limitation> limitations = new LinkedHashSet<>();
        Optional<Machine> machine = Optional.empty();
        for (Deque<T> left = new ArrayDeque<>(places); !left.isEmpty(); ) {
            T place = left.pop();
            Stored stored = packed.apply(place)
                    .flatMap(bytes -> PackedJson.unpack(bytes, Stored.class))
                    .orElse(null);
            if (stored == null) {
                parts.apply(place).reversed().forEach(left::push);
            } else {
                seen.add(stored.seen);
                servers.add(stored.server);
                limitations.addAll(stored.limitations);
                machine = Optional.of(stored.machine);
            }
        }
        return machine.map(last -> new Stretch(seen, StoredSurroundings.latestOf(servers), last, limitations));
    }

    public Stretch with(Limitation.Kind limitation) {
        return new Stretch(seen, server, machine, Sets.union(limitations, Set.of(Limitation.of(limitation))));
    }

    /** What the user says of the disk comes before what the stretch was recorded with. */
    public WatchResult diagnosis(Watch.Disk disk) {
        return Diagnosis.of(
                seen,
                SurroundingsBuilder.builder(server)
                        .disk(disk.profile())
                        .paidLimit(disk.paidLimit()
                                .or(() -> server.paidLimit()
                                        .filter(_ -> disk.profile().isEmpty())))
                        .savings(seen.savings())
                        .build(),
                machine,
                List.copyOf(limitations));
    }

    public double seconds() {
        return seen.seconds();
    }

    /** The sessions' time. */
    public Map<WaitKind, Double> secondsByWait() {
        return seen.waits.groupedBy(WaitKind::of).asMap();
    }

    /** In the order of the diagnosis's. */
    public List<QueryTime> queries() {
        return seen.queries().stream()
                .limit(Diagnosis.MAX_QUERIES)
                .map(query ->
                        new QueryTime(query.key, query.waits.total(), query.waits.of(Wait.LOCKS), query.readSeconds()))
                .toList();
    }
}
