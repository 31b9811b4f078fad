package pgahead.util;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** A follower's threads, which are started, supervised and stopped together. One that dies is counted, and started again. */
public final class Service implements AutoCloseable {
    private static final Duration FIRST_BACKOFF = Duration.ofSeconds(1);
    private static final Duration LAST_BACKOFF = Duration.ofMinutes(1);

    /** For the first thread, which has the last word. A disk may hang, and the others may be waiting for a server. */
    private static final Duration STOPPING_TIME = Duration.ofSeconds(15);

    private final FollowerLog log;
    private final List<Thread> threads = new ArrayList<>();
    private final AtomicInteger deadThreads = new AtomicInteger();
    private final AtomicLong deaths = new AtomicLong();
    private final CompletableFuture<BadInputException> refusal = new CompletableFuture<>();
    private final List<Service> parts = new ArrayList<>();
    private boolean isPart;
    private volatile boolean closed;

    public Service(FollowerLog log) {
        this.log = log;
    }

    /** The work goes on until its thread is interrupted, and must be able to begin again. */
    public void add(String threadName, Io.Action work) {
        threads.add(Thread.ofPlatform().daemon().name(threadName).unstarted(() -> supervise(work)));
    }

    /** It is started and stopped with this one. No part may end the others, so what it refuses is said, and tried again. */
    public void add(Service part) {
        part.isPart = true;
        parts.add(part);
    }

    public void start() {
        threads.forEach(Thread::start);
        parts.forEach(Service::start);
    }

    /** Throws sooner if a thread finds a mistake of the user's, which starting it again would not mend. */
    public void awaitUntil(CompletableFuture<?> stop) {
        if (CompletableFuture.anyOf(stop, refusal).join() instanceof BadInputException wrong) {
            throw wrong;
        }
    }

    public boolean isRestarting() {
        return deadThreads.get() > 0 || parts.stream().anyMatch(Service::isRestarting);
    }

    public long deaths() {
        return deaths.get() + parts.stream().mapToLong(Service::deaths).sum();
    }

    @Override
    public void close() {
        List<Service> all = Stream.concat(Stream.of(this), parts.stream())
                .filter(service -> !service.threads.isEmpty())
                .toList();
        for (Service service : all) {
            service.closed = true;
            service.threads.forEach(Thread::interrupt);
        }
        long endNanos = System.nanoTime() + STOPPING_TIME.toNanos();
        all.forEach(service -> Uninterruptibles.joinUninterruptibly(
                service.threads.getFirst(), Duration.ofNanos(endNanos - System.nanoTime())));
    }

    private void supervise(Io.Action work) {
        for (Duration backoff = FIRST_BACKOFF; !closed; backoff = backoff.multipliedBy(2)) {
            long startNanos = System.nanoTime();
            String cause = "it ended";
            try {
                work.run();
            } catch (BadInputException wrong) {
                if (!isPart) {
                    refusal.complete(wrong);
                    return;
                }
                log.once(wrong.getMessage() + "; trying again");
                deadThreads.incrementAndGet();
                LockSupport.parkNanos(LAST_BACKOFF.toNanos());
                deadThreads.decrementAndGet();
                continue;
            } catch (IOException | RuntimeException | Error failure) {
                cause = failure
                        + Stream.of(failure.getStackTrace())
                                .findFirst()
                                .map(place -> " at " + place)
                                .orElse("");
            }
            if (!closed) {
                backoff = System.nanoTime() - startNanos > LAST_BACKOFF.toNanos()
                        ? FIRST_BACKOFF
                        : Comparators.min(backoff, LAST_BACKOFF);
                deadThreads.incrementAndGet();
                deaths.incrementAndGet();
                log.say("thread " + Thread.currentThread().getName() + " died, and starts again in "
                        + backoff.toSeconds() + " s; please report this: " + cause);
                LockSupport.parkNanos(backoff.toNanos());
                deadThreads.decrementAndGet();
            }
        }
    }
}
