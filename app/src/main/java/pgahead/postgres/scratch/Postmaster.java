package pgahead.postgres.scratch;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import pgahead.linux.Signals;
import pgahead.postgres.datadir.PostmasterPid;

/** The main process of a scratch cluster, known by its data directory. */
final class Postmaster {
    private static final Duration QUIT_TIME = Duration.ofSeconds(15);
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
