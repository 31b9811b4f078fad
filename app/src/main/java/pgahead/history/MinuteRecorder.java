package pgahead.history;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Supplier;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.ServerRun;
import pgahead.stream.engine.Clock;
import pgahead.watch.Recorder;
import pgahead.watch.Stretch;

/** Cuts what is sampled into the minutes of the wall clock, and notices events. */
final class MinuteRecorder implements Recorder {
    /** Less is a clock being corrected. */
    private static final Duration LEAST_JUMP = Duration.ofSeconds(5);

    private final Backlog backlog;
    private final InstantSource wall;
    private final Clock clock;
    private final Supplier<Prefetched> prefetched;
    private final Queue<Event> othersEvents;
    private Prefetched recordedPrefetched = Prefetched.NONE;
    private Instant lastSeen;
    private long lastSeenNanos;
    private long epochMinute;
    private Optional<ServerState> state = Optional.empty();
    private String reloaded = "";
    private boolean isConnected;
    private boolean wasLost;

    /** {@code prefetched} gives totals. */
    MinuteRecorder(
            Backlog backlog,
            InstantSource wall,
            Clock clock,
            Supplier<Prefetched> prefetched,
            Queue<Event> othersEvents) {
        this.backlog = backlog;
        this.wall = wall;
        this.clock = clock;
        this.prefetched = prefetched;
        this.othersEvents = othersEvents;
        lastSeen = wall.instant();
        lastSeenNanos = clock.nanos();
        epochMinute = minuteOf(lastSeen);
    }

    void note(Event.Kind kind) {
        backlog.add(Event.of(now(), kind));
        flush();
    }

    @Override
    public boolean isStretchOver() {
        return minuteOf(now()) != epochMinute;
    }

    @Override
    public void add(Stretch stretch) {
        Prefetched total = prefetched.get();
        backlog.add(
                Minute.of(epochMinute, stretch, total.since(recordedPrefetched)),
                stretch.packed(HistoryFile.MINUTE_BYTES));
        recordedPrefetched = total;
        epochMinute = minuteOf(now());
        flush();
    }

    @Override
    public void connected(LiveServer server) throws IOException {
        ServerState found = ServerState.of(ServerRun.of(server.session()), server);
        state = state.or(backlog::storedState);
        if (wasLost
                && state.filter(earlier -> earlier.run().equals(found.run())).isPresent()) {
            note(Event.Kind.SERVER_BACK);
        }
        update(found);
        isConnected = true;
        wasLost = false;
        epochMinute = minuteOf(now());
        flush();
    }

    @Override
    public void check(LiveServer server) throws IOException {
        String latest = server.session()
                .value("SELECT pg_catalog.concat(pg_catalog.pg_conf_load_time(), pg_catalog.pg_is_in_recovery())");
        if (!latest.equals(reloaded)) {
            server.refresh();
            update(ServerState.of(state.orElseThrow().run(), server));
            reloaded = latest;
        }
        flush();
    }

    @Override
    public void lost() {
        if (isConnected) {
            backlog.add(Event.of(now(), Event.Kind.SERVER_LOST));
            isConnected = false;
            wasLost = true;
        }
        flush();
    }

    private void update(ServerState found) {
        if (!state.equals(Optional.of(found))) {
            state.ifPresent(earlier -> found.eventsSince(earlier, now()).forEach(backlog::add));
            state = Optional.of(found);
            backlog.set(found);
        }
    }

    private void flush() {
        for (Event event = othersEvents.poll(); event != null; event = othersEvents.poll()) {
            backlog.add(event);
        }
        backlog.writeIfDue();
    }

    private Instant now() {
        Instant now = wall.instant();
        long nowNanos = clock.nanos();
        Duration jump = Duration.between(lastSeen, now).minusNanos(nowNanos - lastSeenNanos);
        if (jump.abs().compareTo(LEAST_JUMP) >= 0) {
            backlog.add(Event.clockJump(now, (double) jump.toSeconds()));
        }
        lastSeen = now;
        lastSeenNanos = nowNanos;
        return now;
    }

    private static long minuteOf(Instant moment) {
        return Math.floorDiv(moment.getEpochSecond(), 60);
    }
}
