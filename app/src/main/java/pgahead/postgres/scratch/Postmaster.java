package pgahead.postgres.scratch;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.LongPredicate;
import pgahead.linux.Signals;
import pgahead.postgres.datadir.PostmasterPid;

/** The main process of a scratch cluster or a copy, known by its data directory. */
final class Postmaster {
    static final Duration QUIT_TIME = Duration.ofSeconds(15);
    private static final Duration POLL_TIME = Duration.ofMillis(2);

    private Postmaster() {}

    /** Ends the server without a checkpoint. Unlike a kill, this lets it end its children and free shared memory. */
    static void quit(Path dataDirectory) {
        end(dataDirectory, Signals::quit);
    }

    /** A fast shutdown, with a checkpoint. pg_ctl would round every wait up to a tenth of a second. */
    static void shutDown(Path dataDirectory) {
        end(dataDirectory, Signals::interrupt);
    }

    /** False if it has ended, or is not ready in time. */
    static boolean awaitReady(Path dataDirectory, LongPredicate isOurs, BooleanSupplier alive, Duration patience) {
        Instant deadline = Instant.now().plus(patience);
        // A crash leaves the last run's file, which says "ready" too.
        while (PostmasterPid.in(dataDirectory)
                .filter(lock -> isOurs.test(lock.pid()))
                .filter(lock -> List.of("ready", "standby").contains(lock.status()) && lock.isHeldIn(dataDirectory))
                .isEmpty()) {
            if (!alive.getAsBoolean() || Instant.now().isAfter(deadline)) {
                return false;
            }
            LockSupport.parkNanos(POLL_TIME.toNanos());
        }
        return true;
    }

    /** With the log's last words, less its times and its routine lines. */
    static IOException notStarted(Installation installation, String log) {
        return new IOException("PostgreSQL " + installation.majorVersion() + " did not start: "
                + Programs.lastLines(log.replaceAll("(?m)^.*?\\] [A-Z]+: +", "")
                        .replaceAll("(?m)^(starting PostgreSQL|listening on|database system is shut down).*", "")));
    }

    private static void end(Path dataDirectory, IntConsumer signal) {
        Optional<PostmasterPid> lock = PostmasterPid.in(dataDirectory).filter(held -> held.isHeldIn(dataDirectory));
        if (lock.isEmpty()) {
            return;
        }
        signal.accept(Math.toIntExact(lock.get().pid()));
        Instant deadline = Instant.now().plus(QUIT_TIME);
        while (lock.get().isHeldIn(dataDirectory) && Instant.now().isBefore(deadline)) {
            LockSupport.parkNanos(POLL_TIME.toNanos());
        }
    }
}
