package pgahead.util;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Paces the attempts to reach a server, each of which may leave a line in its log, and says each problem once. */
public final class Retries {
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
    private static final Duration LATER_PAUSE = Duration.ofSeconds(10);
    private static final int QUICK_ATTEMPTS = 60;

    /** A right may yet be granted, or a password stored. */
    private static final Duration PAUSE_AFTER_REFUSAL = Duration.ofMinutes(1);

    private final FollowerLog log;
    private int failures;

    public Retries(FollowerLog log) {
        this.log = log;
    }

    public void succeeded() {
        failures = 0;
    }

    /** Returns sooner if the thread is interrupted. */
    public void awaitAfter(Exception failure) {
        log.unlessLast((failure instanceof IOException io ? InputFiles.describe(io) : failure.getMessage())
                + "; trying again");
        Duration pause = failure instanceof BadInputException
                ? PAUSE_AFTER_REFUSAL
                : failure instanceof ServerDown || ++failures <= QUICK_ATTEMPTS ? FIRST_PAUSE : LATER_PAUSE;
        LockSupport.parkNanos(pause.toNanos());
    }

    /** Known without asking the server, so it costs nothing to look again soon. */
    public static final class ServerDown extends IOException {
        private static final long serialVersionUID = 1;

        public ServerDown() {
            super("the server takes no connections");
        }
    }
}
