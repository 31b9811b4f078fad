package pgahead.util;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Turns Ctrl-C and SIGTERM into a request to stop, and holds the exit until the command has handed over its result. */
public final class Interruption implements BooleanSupplier, AutoCloseable {
    /** Ctrl-C reaches a scratch server too, whose end may be noticed a moment before the signal is. */
    private static final Duration SIGNAL_DELAY = Duration.ofMillis(200);
    /** A device that hangs must not make the process unkillable. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private final CountDownLatch finished = new CountDownLatch(1);
    private final Runnable cancel;
    private volatile boolean requested;

    public Interruption() {
        this(() -> {});
    }

    /** {@code cancel} cuts short whatever the command may be waiting for. */
    public Interruption(Runnable cancel) {
        this.cancel = cancel;
        Runtime.getRuntime().addShutdownHook(new Thread(this::holdExit, "pgahead-interruption"));
    }

    /** Returns the work's failure instead of throwing it, and none that the interruption itself caused. */
    public Optional<IOException> attempt(Io.Action work) {
        try {
            work.run();
            return Optional.empty();
        } catch (IOException failure) {
            LockSupport.parkNanos(SIGNAL_DELAY.toNanos());
            return requested ? Optional.empty() : Optional.of(failure);
        }
    }

    @Override
    public boolean getAsBoolean() {
        return requested;
    }

    @Override
    public void close() {
        finished.countDown();
    }

    private void holdExit() {
        requested = true;
        cancel.run();
        if (!Uninterruptibles.awaitUninterruptibly(finished, PATIENCE)) {
            System.err.println("pgahead: a read has not returned; leaving without a result");
        }
    }
}
