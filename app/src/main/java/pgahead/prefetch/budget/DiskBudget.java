package pgahead.prefetch.budget;

import java.io.IOException;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Supplier;
import pgahead.host.Volume;
import pgahead.stream.engine.Clock;
import pgahead.util.Io;
import pgahead.util.LoadLimit;
import pgahead.util.Units;

/**
 * How much pgahead may read from one disk, so that the application comes first. It is told nothing of the disk. It goes by the
 * kernel's counters, in periods of a sixtieth of a second, and is in one of three states:
 *
 * <pre>
 *         others read or write            they have lost more than is tolerated
 *   alone ────────────────────→ sharing ──────────────────────────────────────→ yielding
 *         ←────────────────────         ←──────────────────────────────────────
 *         a moment without them           that has been made up for
 * </pre>
 *
 * <p><b>Alone.</b> {@link OtherUsers} finds no reads but pgahead's and its waiters'. The depth grows until reads queue for a few
 * milliseconds, which is all that a newcomer would wait. Once that has been seen for certain, a batch may have the whole disk for a slice.
 *
 * <p><b>Sharing.</b> Reads are short, and {@link Losses} compares their latency with what the disk shows while pgahead listens. The
 * depth settles where latency begins to rise. A limit on depth, unlike one on the rate, also holds when a disk's saved-up credit runs out.
 *
 * <p><b>Yielding.</b> A latency alone cannot tell a slow disk from a full one, but what it does under more load can: on a full disk,
 * others lose a read for each that pgahead gains. That soon runs up a debt, and nothing is read until time has paid it off. So a
 * saturated disk gets a brief trial about once a second, whether or not it was ever seen quiet.
 *
 * <p><b>Several processes.</b> All listen during the same twentieth of each second, by the clock that the host's processes share, and
 * begin their trials together after it. So none takes another's load for the application's, and each is charged for the loss that all cause.
 */
public final class DiskBudget {
    /** Reads that are under way. */
    public final class Grant {
        private final Priority priority;
        private final int reads;
        private final long bytes;

        private Grant(Priority priority, int reads, long bytes) {
            this.priority = priority;
            this.reads = reads;
            this.bytes = bytes;
        }

        public void end(long latencyNanos) {
            synchronized (DiskBudget.this) {
                abandon();
                period.countEnd(latencyNanos);
                losses.sawOwnRead(latencyNanos);
            }
        }

        public void abandon() {
            synchronized (DiskBudget.this) {
                readsUnderWay -= reads;
                awaitedUnderWay -= priority == Priority.AWAITED ? reads : 0;
                bytesUnderWay -= bytes;
                endedNanos = clock.nanos();
            }
        }
    }

    private enum State {
        ALONE,
        SHARING,
        YIELDING
    }

    static final long PERIOD_NANOS = 1 << 24;
    private static final long IDLE_PERIOD_NANOS = 15 * PERIOD_NANOS;
    private static final long CYCLE_NANOS = 64 * PERIOD_NANOS;

    /** One period for reads to end, and two to measure. */
    private static final long LISTENING_NANOS = 3 * PERIOD_NANOS;

    private static final int FIRST_DEPTH = 16;

    /** The first reads may take this long between them, if they turn out to be served one after another. */
    private static final double FIRST_READS_NANOS = 12e6;

    private static final int MAX_DEPTH = 128;

    /** Alone, a read may take this many times as long as on the quiet disk, and so much more, which no query notices. */
    private static final int TOLERATED_FACTOR = 2;

    private static final long TOLERATED_NANOS = 2_000_000;

    /** Others wait behind a read for as long as it takes to transfer. */
    private static final int SHARED_READ_BLOCKS = 4;

    /** The adaptive policy has no more under way. */
    private static final int SLICE_BLOCKS_UNDER_WAY = 4096;

    private final Supplier<Optional<Volume.Counters>> counters;
    private final Budgets all;
    private final Clock clock;
    private final OtherUsers others;
    private final Losses losses;
    private State state = State.ALONE;
    private Period period;
    private double depth = FIRST_DEPTH;
    private double quietLatencyNanos = Double.MAX_VALUE;

    /** Of periods with enough reads to tell. It creeps up, since the volume may be changed. */
    private double leastLatencyNanos = Double.POSITIVE_INFINITY;

    private int readsUnderWay;
    private int awaitedUnderWay;
    private long bytesUnderWay;
    private long askedBytes;
    private long endedNanos;
    private long wantedNanos;
    private long awaitedNanos;
    private long awaitedRefusedNanos;
    private long listensUntilNanos;
    private long pauses;

    DiskBudget(Supplier<Optional<Volume.Counters>> counters, Budgets all) {
        this.counters = counters;
        this.all = all;
        clock = all.clock;
        others = new OtherUsers(clock.nanos());
        losses = new Losses(clock);
        period = new Period(clock.nanos(), reading(), true);
        endedNanos = wantedNanos = awaitedNanos = awaitedRefusedNanos = clock.nanos() - CYCLE_NANOS;
        listensUntilNanos = clock.nanos() + (period.start.isPresent() ? PERIOD_NANOS : 0);
    }

    /** How many more reads may start now. */
    public synchronized int room(Priority priority) {
        long now = want(priority);
        int free = (int) depth - (priority == Priority.AWAITED ? awaitedUnderWay : readsUnderWay);
        period.wasFull |= free <= 0;
        boolean held = state == State.YIELDING
                || (state == State.SHARING ? isListening(now) : listensUntilNanos - now > 0)
                || (priority == Priority.BACKGROUND && now - awaitedRefusedNanos < PERIOD_NANOS);
        int room = held ? 0 : (int) Math.max(0, Math.min(free, all.roomUnderCaps()));
        awaitedRefusedNanos = room == 0 && priority == Priority.AWAITED ? now : awaitedRefusedNanos;
        return room;
    }

    /** When to ask for room again, if no read of one's own will end before. */
    public long retryNanos() {
        long capsNanos = all.nanosUntilUnderCaps();
        return capsNanos > 0 ? Math.min(capsNanos, PERIOD_NANOS) : PERIOD_NANOS / 4;
    }

    public synchronized int longestReadBlocks() {
        return state == State.ALONE ? (int) (LoadLimit.BYTES_PER_REQUEST / Units.BLOCK_BYTES) : SHARED_READ_BLOCKS;
    }

    /** For reads that there was room for. {@code requests} is what they become at the device. */
    public synchronized Grant start(Priority priority, int reads, long requests, long blocks) {
        charge(requests, blocks * Units.BLOCK_BYTES);
        period.priority = priority == Priority.AWAITED ? priority : period.priority;
        readsUnderWay += reads;
        awaitedUnderWay += priority == Priority.AWAITED ? reads : 0;
        bytesUnderWay += blocks * Units.BLOCK_BYTES;
        return new Grant(priority, reads, blocks * Units.BLOCK_BYTES);
    }

    /** For a predictor's own reads, of an index's page or the WAL, which are mostly cached. Only the caps hold them up. */
    public void readDirectly(Io.Action reading) throws IOException {
        if (!chargesDirectReads()) {
            reading.run();
        } else {
            clock.sleepUntil(clock.nanos() + all.nanosUntilUnderCaps());
            charging(reading);
        }
    }

    public boolean isCapped() {
        return all.capped;
    }

    /** Then {@link #readDirectly} costs more than reading a cached page does. */
    public boolean chargesDirectReads() {
        return all.capped || !all.hasOneDisk();
    }

    /** For one call of {@link #readDirectly}, which is charged only afterwards. */
    public long mostDirectBytes() {
        return Math.max(Units.BLOCK_BYTES, all.limit.bulkBytesPerSecond() / 20);
    }

    /** Whether {@link #takeWhole} is worth waiting for one's reads to end. */
    public synchronized boolean seemsFree(Priority priority) {
        long now = want(priority);
        return state == State.ALONE
                && period.start.isPresent()
                && !all.capped
                && others.haveBeenAwayFor(PERIOD_NANOS, period.startNanos)
                && (priority == Priority.AWAITED || now - awaitedNanos > CYCLE_NANOS);
    }

    /** Runs work that chooses its own depth and merging, if the disk is free. Reads under way could hide others', so it looks anew. */
    public void takeWhole(Priority priority, Io.Action work) throws IOException {
        Grant grant;
        synchronized (this) {
            endPeriod(clock.nanos());
            if (!seemsFree(priority)) {
                return;
            }
            period.isSlice = true;
            grant = start(priority, MAX_DEPTH, 1, 0);
            bytesUnderWay += (long) SLICE_BLOCKS_UNDER_WAY * Units.BLOCK_BYTES;
        }
        try {
            charging(work);
        } finally {
            synchronized (this) {
                grant.abandon();
                bytesUnderWay -= (long) SLICE_BLOCKS_UNDER_WAY * Units.BLOCK_BYTES;
                period.isSlice = true;
            }
        }
    }

    /** What a read takes at the device without pgahead or, if that was not seen lately, the least that it has taken. */
    public synchronized OptionalDouble latencyNanos() {
        return losses.hasHeardEnough()
                ? OptionalDouble.of(losses.heardLatencyNanos())
                : leastLatencyNanos == Double.POSITIVE_INFINITY
                        ? OptionalDouble.empty()
                        : OptionalDouble.of(leastLatencyNanos);
    }

    synchronized long pauses() {
        return pauses;
    }

    synchronized void tick() {
        long now = clock.nanos();
        long leastNanos = period.wasWanted || !period.isQuiet ? PERIOD_NANOS / 2 : IDLE_PERIOD_NANOS;
        if (now - period.startNanos >= leastNanos
                && Math.floorDiv(now, PERIOD_NANOS) != Math.floorDiv(period.startNanos, PERIOD_NANOS)) {
            endPeriod(now);
        }
    }

    private long want(Priority priority) {
        long now = clock.nanos();
        if (!period.wasWanted && now - wantedNanos > PERIOD_NANOS && now - period.startNanos > PERIOD_NANOS / 16) {
            endPeriod(now);
        }
        tick();
        period.wasWanted = true;
        wantedNanos = now;
        awaitedNanos = priority == Priority.AWAITED ? now : awaitedNanos;
        return now;
    }

    private void charging(Io.Action reading) throws IOException {
        long bytesBefore = all.meters.ownBytesRead().orElse(0);
        try {
            reading.run();
        } finally {
            long bytes = all.meters.ownBytesRead().orElse(0) - bytesBefore;
            charge(Math.ceilDiv(bytes, LoadLimit.BYTES_PER_REQUEST), bytes);
        }
    }

    private synchronized void charge(long requests, long bytes) {
        all.charge(requests, bytes);
        askedBytes += bytes;
        period.countStart(requests, bytes);
    }

    private void endPeriod(long now) {
        Period ended = period;
        // Reads that queued behind pgahead's are still slow when those have ended.
        period = new Period(
                now, reading(), readsUnderWay == 0 && (double) (now - endedNanos) > losses.heardLatencyNanos());
        ended.endAt(period);
        others.count(ended, bytesUnderWay, !all.expectsWrites());
        if (ended.latencyNanos() > 0 && !ended.isSlice) {
            // A volume may be changed while in use. If even one read at a time is slow, the disk is.
            quietLatencyNanos =
                    Math.min(depth < 2 && !ended.isQuiet ? Double.MAX_VALUE : quietLatencyNanos, ended.latencyNanos());
        }
        if ((double) ended.disk.readNanos() >= Losses.LEAST_HEARD_NANOS && ended.latencyNanos() > 0) {
            leastLatencyNanos = Math.min(1.001 * leastLatencyNanos, ended.latencyNanos());
        }
        // While this process yields, another may be making its trial.
        if (ended.isQuiet
                && (!ended.wasWanted
                        || (isListening(ended.startNanos - PERIOD_NANOS) && isListening(ended.startNanos)))) {
            losses.listened(ended);
            depth = askedBytes == 0
                    ? Math.clamp(FIRST_READS_NANOS / losses.heardLatencyNanos(), 1, FIRST_DEPTH)
                    : depth;
        }
        State before = state;

        if (!others.arePresent(now)) {
            state = State.ALONE;
            losses.forgive();
            adjustDepth(ended, (TOLERATED_NANOS + TOLERATED_FACTOR * quietLatencyNanos) / ended.latencyNanos());
        } else if (before == State.ALONE && (ended.isSlice || !losses.hasListenedLately())) {
            state = State.SHARING;
            listensUntilNanos = now + LISTENING_NANOS;
            depth = 1;
        } else {
            adjustDepth(ended, losses.charge(ended, quietLatencyNanos, others.areReading(now)));
            boolean mayTry = before != State.YIELDING
                    || Math.floorDiv(now, CYCLE_NANOS) != Math.floorDiv(ended.startNanos, CYCLE_NANOS);
            state = mayTry && !losses.isInDebt() ? State.SHARING : State.YIELDING;
            pauses += state == State.YIELDING && before != State.YIELDING ? 1 : 0;
        }
    }

    /** Where reads queue, their latency is in proportion to their number. */
    private void adjustDepth(Period ended, double toleratedOverSeenLatency) {
        if (!ended.isQuiet && !ended.isSlice && ended.latencyNanos() > 0) {
            depth = Math.clamp(
                    depth * Math.clamp(toleratedOverSeenLatency, 0.5, ended.wasFull ? 1.5 : 1), 1, MAX_DEPTH);
        }
    }

    private boolean isListening(long nanos) {
        return Math.floorMod(nanos, CYCLE_NANOS) < LISTENING_NANOS || listensUntilNanos - nanos > 0;
    }

    /** The disk first, so that whatever it has counted of pgahead's reads is in the second figure too. */
    private Optional<Period.Reading> reading() {
        return counters.get()
                .flatMap(disk -> all.ownBytesBeside(askedBytes).stream()
                        .mapToObj(ownBytes -> new Period.Reading(disk, ownBytes))
                        .findFirst());
    }
}
