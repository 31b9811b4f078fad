package pgahead.util;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import pgahead.stream.engine.Clock;

class ServiceTest {
    private final List<String> lines = new CopyOnWriteArrayList<>();
    private final PrometheusRegistry registry = new PrometheusRegistry();

    @Test
    void aThreadThatDiesShowsInTheStateAndIsStartedAgain() throws Exception {
        Semaphore starts = new Semaphore(0);
        CompletableFuture<String> whileDead = new CompletableFuture<>();
        CompletableFuture<Thread> second = new CompletableFuture<>();
        FollowerLog log =
                new FollowerLog(line -> whileDead.complete(line + metrics()), Duration.ofSeconds(1), Clock.SYSTEM);
        try (Service service = new Service(log)) {
            new StatusMetrics<>(registry, "x_", () -> Thread.State.RUNNABLE)
                    .state(Thread.State.class, now -> now, service);
            service.add("worker", () -> {
                if (!starts.tryAcquire()) {
                    starts.release();
                    throw new IllegalStateException("a bug");
                }
                second.complete(Thread.currentThread());
                while (!Thread.currentThread().isInterrupted()) {
                    LockSupport.park();
                }
            });
            service.start();
            assertThat(whileDead.get())
                    .contains("thread worker died", "a bug", "restarting=1.0", "runnable=0.0", "restarts=1.0");
            second.get();
            assertThat(metrics()).contains("restarting=0.0", "runnable=1.0", "restarts=1.0");
        }
        second.get().join();
    }

    @Test
    void aMistakeOfTheUsersEndsIt() {
        try (Service service = new Service(new FollowerLog(lines::add, Duration.ofSeconds(1), Clock.SYSTEM))) {
            service.add("worker", () -> {
                throw new BadInputException("no such role");
            });
            service.start();
            assertThatThrownBy(() -> service.awaitUntil(new CompletableFuture<>()))
                    .hasMessage("no such role");
            assertThat(lines).isEmpty();
        }
    }

    private String metrics() {
        return registry.scrape().stream()
                .flatMap(metric -> metric.getDataPoints().stream())
                .map(point -> point instanceof GaugeSnapshot.GaugeDataPointSnapshot gauge
                        ? gauge.getLabels().get("state") + "=" + gauge.getValue()
                        : "restarts=" + ((CounterSnapshot.CounterDataPointSnapshot) point).getValue())
                .collect(Collectors.joining(" "));
    }
}
