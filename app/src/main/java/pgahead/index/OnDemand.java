package pgahead.index;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import pgahead.index.backends.Backends;
import pgahead.index.backends.Sight;
import pgahead.postgres.testbed.Prefetching;
import pgahead.prefetch.Forecast;
import pgahead.prefetch.Predictor;
import pgahead.util.Io;
import pgahead.util.Service;

/** A follower that looks at the server only during some runs, so that others can be timed without it. */
final class OnDemand implements Prefetching {
    private static final Duration START_TIME = Duration.ofSeconds(15);
    private static final Duration ATTACHING_TIME = Duration.ofSeconds(3);

    /** By then a follower has looked whether the server has restarted. */
    private static final long SERVER_CHECK_NANOS = 1_100_000_000;

    private static final long POLL_NANOS = 5_000_000;

    private final Io.Function<OnDemand, Service> follower;
    private @Nullable Service service;
    private boolean sees;
    private volatile boolean isWanted;
    private volatile boolean isReady;

    OnDemand(Io.Function<OnDemand, Service> follower) {
        this.follower = follower;
    }

    Predictor gate(Predictor predictor, Backends backends) {
        return new Predictor() {
            private long readyNanos = System.nanoTime();
            private boolean wasWanted;

            @Override
            public long observe() throws IOException {
                boolean wanted = isWanted;
                readyNanos = wasWanted && !wanted ? System.nanoTime() + SERVER_CHECK_NANOS : readyNanos;
                wasWanted = wanted;
                long pauseNanos = wanted ? predictor.observe() : POLL_NANOS;
                isReady = wanted && System.nanoTime() - readyNanos >= 0 && backends.sight() == Sight.WATCHING_PROCESSES;
                return Math.min(pauseNanos, POLL_NANOS);
            }

            @Override
            public List<? extends Forecast> forecasts() {
                return wasWanted ? predictor.forecasts() : List.of();
            }

            @Override
            public void startOver() throws IOException {
                predictor.startOver();
            }
        };
    }

    @Override
    public boolean start() throws IOException {
        if (service == null) {
            service = follower.apply(this);
            service.start();
            sees = within(START_TIME, () -> isReady);
        }
        return sees;
    }

    @Override
    public <T> T during(Io.Supplier<T> run) throws IOException {
        return within(ATTACHING_TIME, run);
    }

    @Override
    public void close() {
        Optional.ofNullable(service).ifPresent(Service::close);
    }

    private <T> T within(Duration patience, Io.Supplier<T> run) throws IOException {
        isReady = false;
        isWanted = true;
        try {
            for (long endNanos = System.nanoTime() + patience.toNanos();
                    !isReady && System.nanoTime() - endNanos < 0; ) {
                LockSupport.parkNanos(POLL_NANOS);
            }
            return run.get();
        } finally {
            isWanted = false;
        }
    }
}
