package pgahead.watch;

import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.ActivitySampler;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.Look;
import pgahead.stream.engine.Clock;
import pgahead.tune.profile.StorageProfile;
import pgahead.util.Io;
import pgahead.util.MetricsServer;
import pgahead.util.Progress;
import pgahead.util.UntrustedException;
import pgahead.watch.disk.DiskLimit;

/** The entry to {@code watch}: samples a running server until the time is up or it is stopped, through restarts too. */
public final class Watch {
    /** What the user says of the server's disk. {@code paidLimit} is that of each volume. */
    public record Disk(Optional<StorageProfile> profile, Optional<DiskLimit> paidLimit) {
        public static final Disk UNKNOWN = new Disk(Optional.empty(), Optional.empty());

        public Disk {
            if (profile.filter(measured -> !measured.trusted()).isPresent()) {
                throw new UntrustedException("the profile holds a measurement that cannot be trusted; measure again");
            }
        }
    }

    /** With no time, it goes on until it is stopped. */
    public record Request(
            Connector connector, Optional<Duration> time, Disk disk, Optional<InetSocketAddress> metricsAddress) {}

    private static final Duration REFRESH_TIME = Duration.ofSeconds(2);

    private final Request request;
    private final Progress progress;
    private final Consumer<WatchResult> soFar;
    private final BooleanSupplier stopped;
    private final Observation whole = new Observation();
    private final PrometheusRegistry registry = new PrometheusRegistry();
    private final Optional<WatchMetrics> metrics;
    private long startNanos = System.nanoTime();
    private @Nullable Sampler sampler;
    private boolean interrupted;

    /** {@code soFar} gets a result every few seconds. */
    public Watch(Request request, Progress progress, Consumer<WatchResult> soFar, BooleanSupplier stopped) {
        this.request = request;
        this.progress = progress;
        this.soFar = soFar;
        this.stopped = stopped;
        metrics = request.metricsAddress().map(_ -> new WatchMetrics(registry));
    }

    /** Work that samples at a pace that can be kept up for months, until its thread is interrupted. */
    public static Io.Action recording(Recorder recorder, Recorder.Options options) {
        return new Recording(recorder, options)::run;
    }

    /** Fails if it got no sample, since nothing could then be said. */
    public WatchResult run() throws IOException {
        try (MetricsServer _ = metrics.isEmpty()
                ? null
                : new MetricsServer(request.metricsAddress().orElseThrow(), registry, progress::note)) {
            return sample();
        }
    }

    private WatchResult sample() throws IOException {
        IOException lastFailure = null;
        for (boolean told = false; sampler == null || !isOver(); ) {
            long looksBefore = whole.looks();
            try (Session session = request.connector().open()) {
                session.markStatements(Look.OWN_MARK);
                watch(new Sampler(
                        new LiveServer(session),
                        request.disk().paidLimit(),
                        request.disk().equals(Disk.UNKNOWN)));
            } catch (IOException failure) {
                if (sampler == null) {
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

    private void watch(Sampler connected) throws IOException {
        startNanos = sampler == null ? System.nanoTime() : startNanos;
        sampler = connected;
        long refreshNanos = System.nanoTime();
        for (boolean last = false; !last; ) {
            List<Observation> all = WatchMetrics.withWindows(whole, metrics);
            Look look = connected.look(all, ActivitySampler.LEAST_PAUSE);
            last = isOver();
            metrics.ifPresent(served -> served.add(look));
            connected.lookAtCacheIfDue();
            if (last || connected.isCountDue()) {
                connected.count(all, !last && request.time().isEmpty());
            }
            if (last && look.startup().isPresent()) {
                connected.addReplayPosition(all);
            }
            if (last || System.nanoTime() - refreshNanos >= 0) {
                metrics.ifPresent(served -> served.publish(this::resultOf));
                soFar.accept(resultOf(whole));
                refreshNanos = System.nanoTime() + REFRESH_TIME.toNanos();
            }
        }
    }

    private WatchResult resultOf(Observation observation) {
        Stretch stretch = Objects.requireNonNull(sampler).stretchOf(observation);
        return (interrupted ? stretch.with(Limitation.Kind.INTERRUPTED) : stretch).diagnosis(request.disk());
    }

    private boolean isOver() {
        return stopped.getAsBoolean()
                || request.time()
                        .filter(time -> System.nanoTime() - startNanos >= time.toNanos())
                        .isPresent();
    }
}
