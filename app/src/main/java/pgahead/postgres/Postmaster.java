package pgahead.postgres;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import pgahead.linux.Signals;

/** The main process of a scratch cluster, known by its data directory. */
final class Postmaster {
    private static final Duration QUIT_TIME = Duration.ofSeconds(15);
    private static final Duration POLL_TIME = Duration.ofMillis(2);

    private Postmaster() {}

    /** The lines of postmaster.pid; none if there is no such file. */
    static List<String> lockFile(Path dataDirectory) {
        try {
            return Files.readAllLines(dataDirectory.resolve("postmaster.pid"), StandardCharsets.ISO_8859_1);
        } catch (IOException absent) {
            return List.of();
        }
    }

    /** Ends the server without a checkpoint. Unlike a kill, this lets it end its children and free shared memory. */
    static void quit(Path dataDirectory) {
        end(dataDirectory, Signals::quit);
    }

    /** A fast shutdown, with a checkpoint. pg_ctl would round every wait up to a tenth of a second. */
    static void shutDown(Path dataDirectory) {
        end(dataDirectory, Signals::interrupt);
    }

    private static void end(Path dataDirectory, IntConsumer signal) {
        List<String> lines = lockFile(dataDirectory);
        if (lines.isEmpty() || !lines.getFirst().matches("\\d{1,9}")) {
            return;
        }
        int pid = Integer.parseInt(lines.getFirst());
        if (worksIn(pid, dataDirectory)) {
            signal.accept(pid);
        }
        Instant deadline = Instant.now().plus(QUIT_TIME);
        while (worksIn(pid, dataDirectory) && Instant.now().isBefore(deadline)) {
            LockSupport.parkNanos(POLL_TIME.toNanos());
        }
    }

    /** A process id in an old file may since have gone to another process. */
    private static boolean worksIn(int pid, Path dataDirectory) {
        try {
            return Files.isSameFile(Path.of("/proc/" + pid + "/cwd"), dataDirectory);
        } catch (IOException gone) {
            return false;
        }
    }
}
