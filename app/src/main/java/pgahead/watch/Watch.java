package pgahead.watch;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgahead.host.Host;
import pgahead.host.Machine;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.ActivitySampler;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.Look;
import pgahead.postgres.settings.Versions;
import pgahead.stream.engine.Clock;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.MetricsServer;
import pgahead.util.Progress;
import pgahead.util.UntrustedException;
import pgahead.watch.disk.DiskLimit;
import pgahead.watch.disk.Slice;
import pgahead.watch.memory.Savings;

/** The entry to {@code watch}: samples a running server until the time is up or it is stopped, through restarts too. */
public final class Watch {
    /** With no time, it goes on until it is stopped. {@code paidLimit} is that of each volume. */
    public record Request(
            Connector connector,
            Optional<Duration> time,
            Optional<StorageProfile> disk,
            Optional<DiskLimit> paidLimit,
            Optional<InetSocketAddress> metricsAddress) {
        public Request {
            if (disk.filter(profile -> !profile.trusted()).isPresent()) {
                throw new UntrustedException("the profile holds a measurement that cannot be trusted; measure again");
            }
        }
    }

    private static final Duration REFRESH_TIME = Duration.ofSeconds(2);

    /** Counters are read when this many times their cost has passed, which makes a quarter of a percent of a core. */
    private static final int PAUSE_OVER_COST = 400;

    /** The gauges speak of the last one to two of these. */
    private static final Duration WINDOW = Duration.ofSeconds(30);

    private final Request request;
    private final Progress progress;
    private final Consumer<WatchResult> soFar;
    private final BooleanSupplier stopped;
    private final Machine machine = Host.withoutDisk();
    private final Observation whole = new Observation();
    private final Deque<Observation> windows = new ArrayDeque<>();
    private final Optional<WatchMetrics> metrics;
    private long startNanos = System.nanoTime();
    private @Nullable Surroundings server;
    private boolean interrupted;
    private List<String> refused = List.of();

    /** {@code soFar} gets a result every few seconds. */
    public Watch(Request request, Progress progress, Consumer<WatchResult> soFar, BooleanSupplier stopped) {
        this.request = request;
        this.progress = progress;
        this.soFar = soFar;
        this.stopped = stopped;
        metrics = request.metricsAddress().map(_ -> new WatchMetrics());
    }

    /** Fails if it got no sample, since nothing could then be said. */
    public WatchResult run() throws IOException {
        try (MetricsServer _ = metrics.isEmpty()
                ? null
                : new MetricsServer(
                        request.metricsAddress().orElseThrow(), metrics.get().registry(), progress::note)) {
            return sample();
        }
    }

    private WatchResult sample() throws IOException {
        IOException lastFailure = null;
        for (boolean told = false; server == null || !isOver(); ) {
            long looksBefore = whole.looks();
            try (Session session = request.connector().open()) {
                session.markStatements(Look.OWN_MARK);
                watch(new LiveServer(session));
            } catch (IOException failure) {
                if (server == null) {
                    throw failure;
                }
                lastFailure = failure;
                if (!told || whole.looks() > looksBefore) {
                    progress.note(failure.getMessage() + "; trying again");
                    told = true;
                }
                interrupted = true;
                metrics.ifPresent(WatchMetrics::markDown);
                Clock.SYSTEM.sleepUntil(System.nanoTime() + REFRESH_TIME.toNanos() / 2);
            }
        }
        if (lastFailure != null && whole.looks() == 0) {
            throw new IOException("no sample could be taken: " + lastFailure.getMessage(), lastFailure);
        }
        return resultOf(whole);
    }

    private void watch(LiveServer live) throws IOException {
        Versions.requireKnown(live.version(), live.session().address());
        live.requireMonitoring();
        Surroundings found = Surroundings.of(live);
        CounterReader reader = new CounterReader(live, found.relations().isPresent());
        FileNames files = new FileNames(live.refusals(), found.database(), found.charset());
        Optional<ServerHost> host = ServerHost.of(live);
        startNanos = server == null ? System.nanoTime() : startNanos;
        server = completed(found, host, Map.of());
        ActivitySampler sampler = new ActivitySampler(live, true);
        long refreshNanos = System.nanoTime();
        long countNanos = refreshNanos + REFRESH_TIME.toNanos();
        for (boolean last = false; !last; ) {
            Look look = sampler.next();
            last = isOver();
            forAll(observation -> observation.add(look, Objects.requireNonNull(server)));
            metrics.ifPresent(served -> served.add(look));
            if (host.isPresent()) {
                Map<String, Slice> growth = host.get().deviceGrowth();
                forAll(observation -> observation.addDevices(growth));
                host.get().lookAtCacheIfDue();
                if (request.paidLimit().isEmpty()
                        && request.disk().isEmpty()
                        && look.sessions().stream()
                                .anyMatch(session -> session.doing().isRead())) {
                    host.get().addBurstsIfDue(growth);
                }
            }
            long nowNanos = System.nanoTime();
            if (last || nowNanos - countNanos >= 0) {
                Counters growth = reader.growth();
                forAll(observation -> observation.add(growth));
                if (!last && request.time().isEmpty()) {
                    live.refresh();
                    found = Surroundings.of(live);
                } else if (found.isOutdatedBy(whole, growth)) {
                    found = Surroundings.of(live);
                }
                Map<Counters.StatementKey, QueryTally> cut = whole.cutQueries(Diagnosis.MAX_QUERIES);
                reader.textsOf(cut.keySet(), found)
                        .forEach((key, text) ->
                                Optional.ofNullable(cut.get(key)).ifPresent(query -> query.complete(text)));
                server = completed(found, host, files.ownersOf(whole.files()));
                countNanos =
                        nowNanos + Math.max(REFRESH_TIME.toNanos(), PAUSE_OVER_COST * (System.nanoTime() - nowNanos));
            }
            if (last || nowNanos - refreshNanos >= 0) {
                if (look.startup().isPresent()) {
                    reader.replayPosition()
                            .ifPresent(position -> forAll(observation -> observation.replay.add(position)));
                }
                refused = live.refusals().sources();
                publish();
                refreshNanos = nowNanos + REFRESH_TIME.toNanos();
            }
        }
    }

    private Surroundings completed(
            Surroundings found, Optional<ServerHost> host, Map<Look.File, FileNames.Owner> fileOwners)
            throws IOException {
        return SurroundingsBuilder.builder(found)
                .fileOwners(fileOwners)
                .disk(request.disk())
                .paidLimit(request.paidLimit())
                .deviceByTablespace(host.map(ServerHost::deviceByTablespace).orElse(Map.of()))
                .burstIopsByDevice(host.map(ServerHost::burstIopsByDevice).orElse(Map.of()))
                .savings(host.map(ServerHost::savings).orElse(Savings.NOT_SEEN))
                .follower(
                        found.allowsFollower() && host.isPresent() && host.get().runsFollower()
                                ? Follower.RUNNING
                                : found.follower())
                .build();
    }

    private void forAll(Consumer<Observation> change) {
        if (metrics.isPresent() && (windows.isEmpty() || windows.getLast().seconds() >= WINDOW.toSeconds())) {
            windows.addLast(new Observation());
            if (windows.size() > 2) {
                windows.removeFirst();
            }
        }
        change.accept(whole);
        windows.forEach(change);
    }

    private void publish() {
        metrics.ifPresent(served -> served.publish(resultOf(windows.getFirst())));
        soFar.accept(resultOf(whole));
    }

    private WatchResult resultOf(Observation observation) {
        List<Limitation> limitations = new ArrayList<>();
        if (interrupted) {
            limitations.add(Limitation.of(Limitation.Kind.INTERRUPTED));
        }
        if (!refused.isEmpty()) {
            limitations.add(new Limitation(Limitation.Kind.REFUSED, refused));
        }
        return Diagnosis.of(observation, Objects.requireNonNull(server), machine, limitations);
    }

    private boolean isOver() {
        return stopped.getAsBoolean()
                || request.time()
                        .filter(time -> System.nanoTime() - startNanos >= time.toNanos())
                        .isPresent();
    }
}
