package pgahead.watch;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import pgahead.postgres.client.Session;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.Look;
import pgahead.postgres.live.Wait;
import pgahead.util.BadInputException;
import pgahead.util.Retries;

/** Samples for a {@link Recorder}, through restarts. It looks less often than a live watch, and at an idle server hardly at all. */
final class Recording {
    private static final Duration BUSY_PAUSE = Duration.ofMillis(200);
    private static final Duration IDLE_PAUSE = Duration.ofSeconds(1);

    /** Long against the pauses, or the change of pace would weigh some moments more than others. */
    private static final Duration BUSY_LASTS = Duration.ofSeconds(10);

    private static final Duration CHECK_PAUSE = Duration.ofSeconds(3);
    private static final Duration PUBLISHING_PAUSE = Duration.ofSeconds(10);

    private final Recorder recorder;
    private final Recorder.Options options;
    private final Optional<WatchMetrics> metrics;
    private Observation seen = new Observation();

    Recording(Recorder recorder, Recorder.Options options) {
        this.recorder = recorder;
        this.options = options;
        metrics = options.metrics().map(WatchMetrics::new);
    }

    void run() {
        Retries retries = new Retries(options.log());
        while (!Thread.currentThread().isInterrupted()) {
            try (Session session = options.connect().get()) {
                session.markStatements(Look.OWN_MARK);
                LiveServer live = new LiveServer(session);
                Sampler sampler = new Sampler(live, options.paidLimit(), options.mayBurst());
                recorder.connected(live);
                retries.succeeded();
                options.log().unlessLast("recording PostgreSQL " + live.version() + " at " + session.address());
                record(live, sampler);
            } catch (IOException | BadInputException failure) {
                metrics.ifPresent(WatchMetrics::markDown);
                if (!Thread.currentThread().isInterrupted()) {
                    recorder.lost();
                    retries.awaitAfter(failure);
                }
            }
        }
    }

    private void record(LiveServer live, Sampler sampler) throws IOException {
        seen = new Observation();
        long busyUntilNanos = System.nanoTime();
        long checkNanos = busyUntilNanos;
        long publishNanos = busyUntilNanos;
        try {
            for (boolean last = false; !last; ) {
                List<Observation> all = WatchMetrics.withWindows(seen, metrics);
                boolean isBusy = busyUntilNanos - System.nanoTime() > 0;
                Look look = sampler.look(all, isBusy ? BUSY_PAUSE : IDLE_PAUSE);
                metrics.ifPresent(served -> served.add(look));
                long nowNanos = System.nanoTime();
                busyUntilNanos = isAtWork(look) ? nowNanos + BUSY_LASTS.toNanos() : busyUntilNanos;
                last = Thread.currentThread().isInterrupted();
                boolean isOver = recorder.isStretchOver();
                if (isBusy) {
                    sampler.lookAtCacheIfDue();
                }
                if (last || isOver || (isBusy && sampler.isCountDue())) {
                    sampler.count(all, isOver);
                }
                if (isOver) {
                    Observation ended = seen;
                    seen = seen.next();
                    recorder.add(sampler.stretchOf(ended));
                }
                if (nowNanos - publishNanos >= 0) {
                    metrics.ifPresent(served ->
                            served.publish(window -> sampler.stretchOf(window).diagnosis(Watch.Disk.UNKNOWN)));
                    publishNanos = nowNanos + PUBLISHING_PAUSE.toNanos();
                }
                if (last || nowNanos - checkNanos >= 0) {
                    recorder.check(live);
                    checkNanos = nowNanos + CHECK_PAUSE.toNanos();
                }
                if (options.isStopping().getAsBoolean()) {
                    throw new IOException("the server is shutting down");
                }
            }
        } finally {
            if (seen.looks() > 0) {
                recorder.add(sampler.stretchOf(seen));
            }
        }
    }

    private static boolean isAtWork(Look look) {
        return !look.sessions().isEmpty()
                || look.startup()
                        .filter(startup -> startup.doing() != Wait.IDLE && startup.doing() != Wait.SLEEP)
                        .isPresent();
    }
}
