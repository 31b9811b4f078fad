package pgahead.watch;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import pgahead.host.Host;
import pgahead.host.Machine;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.Wait;
import pgahead.postgres.workload.StatementText;
import pgahead.watch.disk.Slice;

/** A stretch of a made-up server, for the tests of history. */
public final class MadeUpMinute {
    public static final String READ = "IO:DataFileRead";
    public static final String CPU = "";
    public static final String LOCK = "Lock:relation";

    /** Its share of the looks finds so many sessions in this query and wait event. */
    public record Load(String query, String event, int sessions, double share) {
        public Load(String query, String event, int sessions) {
            this(query, event, sessions, 1);
        }
    }

    private static final int LOOKS = 30;
    private static final Machine MACHINE = Host.withoutDisk();
    private static final Surroundings SERVER = MadeUp.server("worker")
            .deviceByTablespace(Map.of(MadeUp.TABLESPACE, "sda"))
            .build();

    private final List<Observation> all;
    private final Random random;

    /** Each minute is also added to a whole, as by a live watch. */
    public MadeUpMinute(long seed, boolean keepsWhole) {
        all = keepsWhole ? List.of(new Observation()) : List.of();
        random = new Random(seed);
    }

    public Stretch whole() {
        return stretchOf(all.getFirst());
    }

    /** A disk that is {@code held} makes exactly 3,000 reads a second. */
    public Stretch next(List<Load> loads, boolean held) {
        Observation minute = new Observation();
        List<Observation> both = Stream.concat(Stream.of(minute), all.stream()).toList();
        double seconds = 60.0 / LOOKS;
        for (int look = 0; look < LOOKS; look++) {
            List<Look.Backend> sessions = new ArrayList<>();
            for (Load load : loads) {
                for (int session = 0;
                        session < load.sessions && (load.share == 1 || random.nextDouble() < load.share);
                        session++) {
                    sessions.add(MadeUp.backend(sessions.size(), load.event)
                            .query(load.query)
                            .queryId(Optional.of(idOf(load)))
                            .run(String.valueOf(random.nextLong()))
                            .ageMs(random.nextDouble(100))
                            .build());
                }
            }
            long reading = sessions.stream()
                    .filter(session -> session.doing().isRead())
                    .count();
            double reads = seconds * (held ? 3000 : (double) reading * random.nextDouble(700, 1300));
            Slice slice = new Slice(
                    seconds,
                    reads,
                    8192 * reads,
                    seconds * (double) reading * (held ? random.nextDouble(0.8, 1.2) : 1),
                    0,
                    0);
            for (Observation seen : both) {
                seen.add(new Look(seconds, sessions, List.of(), Optional.empty(), List.of(), 1), SERVER);
                seen.addDevices(Map.of("sda", slice));
                sessions.stream()
                        .filter(session -> session.doing() == Wait.LOCKS)
                        .forEach(_ -> seen.lockHolders.add(new LockHolder("ALTER TABLE t ...", true), seconds));
            }
        }
        Map<Counters.StatementKey, StatementCounts> statements = new HashMap<>();
        for (Load load : loads) {
            double calls = random.nextInt(500, 1000);
            statements.put(
                    new Counters.StatementKey(MadeUp.DATABASE, idOf(load)),
                    StatementCounts.ofSlice(new StatementCounts.Totals(
                            calls, 6e4 * load.sessions * load.share, 1e7, 50 * calls, 90 * calls)));
        }
        Counters growth = new Counters(
                60_000,
                OptionalDouble.of(60_000),
                ProcessorQueue.Times.NONE,
                Map.of(MadeUp.TABLE, new Counters.Table(60_000, 0, 60_000, 0, 0)),
                statements);
        both.forEach(seen -> seen.add(growth));
        return stretchOf(minute);
    }

    private static String idOf(Load load) {
        return String.valueOf(
                0x9E3779B97F4A7C15L * new StatementText(load.query).shape().hashCode());
    }

    private static Stretch stretchOf(Observation seen) {
        return new Stretch(seen, SERVER, MACHINE, Set.of());
    }
}
