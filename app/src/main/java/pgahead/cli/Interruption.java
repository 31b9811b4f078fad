package pgahead.cli;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Turns Ctrl-C and SIGTERM into a request to stop, and holds the exit until the command has handed over its result. */
final class Interruption implements BooleanSupplier, AutoCloseable {
    /** A device that hangs must not make the process unkillable. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private final CountDownLatch finished = new CountDownLatch(1);
    private volatile boolean requested;

    Interruption() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::holdExit, "pgahead-interruption"));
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
        try {
            if (!finished.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
                System.err.println("pgahead: a read has not returned; leaving without a result");
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
