package pgahead.prefetch.budget;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.DoubleSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import pgahead.host.Volume;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.live.LiveServer;
import pgahead.stream.engine.Clock;
import pgahead.util.Allowance;
import pgahead.util.Io;

/**
 * Makes work that the server does for pgahead yield to the application. Its depth is the server's to choose, so all that can be
 * chosen is when it starts. As in a {@link DiskBudget}, what others lose by it is a debt, and it rests until time has paid that off.
 */
public final class Pacer {
    /** A way to see the disk's other users. */
    public interface Gauge {
        /** Listens for a moment, while pgahead does nothing. */
        boolean othersRead() throws IOException;

        /** Begins to measure what they lose, as a share of the time. */
        DoubleSupplier measure();
    }

    /** Of their time. More than a follower may take, since a proof is brief and somebody is waiting for it. */
    private static final double TOLERATED_SHARE = 0.05;

    /** Where it cannot be measured: as if the work had as many reads under way as all others. */
    private static final double ASSUMED_LOSS = 0.5;

    /** On a disk with room to spare a loss counts for less, but at least for this much. */
    private static final double LEAST_WEIGHT = 0.15;

    private static final long LISTENING_NANOS = 2 * DiskBudget.PERIOD_NANOS;
    private static final long FRESH_NANOS = 1_000_000_000;
    private static final long REST_NANOS = 200_000_000;

    private final Gauge gauge;
    private final Clock clock;
    private final Allowance savedNanos;
    private boolean shared;
    private long listenedNanos;
    private long seenNanos;
    private long restedNanos;

    public Pacer(Gauge gauge, Clock clock) {
        this.gauge = gauge;
        this.clock = clock;
        savedNanos = new Allowance(1e9 * TOLERATED_SHARE, 1e9 * TOLERATED_SHARE, clock);
        listenedNanos = seenNanos = clock.nanos() - FRESH_NANOS;
    }

    /** For a server that nobody else uses. */
    public static Pacer unhindered() {
        return new Pacer(assuming(() -> false), Clock.SYSTEM);
    }

    /** By the server's own disks if they are in sight, and otherwise by the backends that {@code sessions} sees waiting for a read. */
    public static Gauge gaugeOf(LiveServer server, Io.Supplier<Session> sessions) throws IOException {
        List<Volume> disks = server.process().map(ServerProcesses::disksOf).orElse(List.of());
        return disks.isEmpty()
                ? assuming(() -> LiveServer.othersWaitForReads(sessions.get()))
                : measuring(
                        () -> disks.stream()
                                .flatMap(disk -> disk.counters().stream())
                                .reduce(Volume.Counters.NONE, Volume.Counters::plus),
                        Clock.SYSTEM);
    }

    static Gauge measuring(Supplier<Volume.Counters> disk, Clock clock) {
        return new Gauge() {
            private Volume.Counters heard = Volume.Counters.NONE;
            private long heardNanos = 1;

            @Override
            public boolean othersRead() {
                Volume.Counters before = disk.get();
                long startNanos = clock.nanos();
                clock.sleepUntil(startNanos + LISTENING_NANOS);
                Volume.Counters since = disk.get().minus(before);
                if (since.readLatencyNanos() > 0) {
                    heard = since;
                    heardNanos = clock.nanos() - startNanos;
                }
                return since.readLatencyNanos() > 0;
            }

            @Override
            public DoubleSupplier measure() {
                Volume.Counters before = disk.get();
                long startNanos = clock.nanos();
                return () -> {
                    Volume.Counters since = disk.get().minus(before);
                    double othersReads =
                            (double) heard.reads() * (double) (clock.nanos() - startNanos) / (double) heardNanos;
                    return since.readLatencyNanos() <= heard.readLatencyNanos()
                            ? 0
                            : (1 - heard.readLatencyNanos() / since.readLatencyNanos())
                                    * Math.clamp(othersReads / (double) since.reads(), LEAST_WEIGHT, 1);
                };
            }
        };
    }

    private static Gauge assuming(Io.Supplier<Boolean> othersRead) {
        return new Gauge() {
            @Override
            public boolean othersRead() throws IOException {
                return othersRead.get();
            }

            @Override
            public DoubleSupplier measure() {
                return () -> ASSUMED_LOSS;
            }
        };
    }

    /** Rests for as long as it owes. Returns false if it was told to give up first. */
    public boolean awaitTurn(BooleanSupplier givesUp) throws IOException {
        while (true) {
            if (clock.nanos() - listenedNanos >= (savedNanos.balance() < 0 ? REST_NANOS : FRESH_NANOS)) {
                seenNanos = gauge.othersRead() ? clock.nanos() : seenNanos;
                listenedNanos = clock.nanos();
                shared = listenedNanos - seenNanos < FRESH_NANOS;
            }
            long restNanos = Math.min(REST_NANOS, savedNanos.nanosUntil(0));
            if (restNanos == 0 || !shared) {
                savedNanos.spend(Math.min(0, savedNanos.balance()));
                return true;
            }
            if (givesUp.getAsBoolean()) {
                return false;
            }
            clock.sleepUntil(clock.nanos() + restNanos);
            restedNanos += restNanos;
        }
    }

    /** Does the work, and is charged for it if its result shows that it may have used the disk. */
    public <T> T run(Io.Supplier<T> work, Predicate<T> hasRead) throws IOException {
        if (!shared) {
            return work.get();
        }
        long startNanos = clock.nanos();
        DoubleSupplier lostShare = gauge.measure();
        T result = work.get();
        savedNanos.spend(hasRead.test(result) ? (double) (clock.nanos() - startNanos) * lostShare.getAsDouble() : 0);
        return result;
    }

    /** In all. */
    public Duration rested() {
        return Duration.ofNanos(restedNanos);
    }
}
