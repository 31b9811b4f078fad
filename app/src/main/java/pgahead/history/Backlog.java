package pgahead.history;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.stream.engine.Clock;
import pgahead.util.BadInputException;
import pgahead.util.DurableFiles;
import pgahead.util.FollowerLog;
import pgahead.util.InputFiles;
import pgahead.util.Io;
import pgahead.util.Units;

/** Writes to the history, and holds in memory what cannot be written yet. So a full disk or a reader that has stopped costs no minute. For one thread. */
final class Backlog implements AutoCloseable {
    /** For any thread. {@code lastMinute} is empty until this agent has written one. */
    record Status(int unwritten, long bytes, Optional<Instant> lastMinute) {}

    private record Change(int bytes, Optional<Instant> minute, Io.Consumer<HistoryFile> action) {}

    /** At least 18 hours. */
    private static final long MOST_BYTES = 16 * Units.MB;

    private static final int SMALL_CHANGE_BYTES = 1000;
    private static final Duration RETRY_PAUSE = Duration.ofSeconds(10);

    /** Sampling waits meanwhile. */
    private static final int MOST_AT_ONCE = 32;

    private final Io.Supplier<Path> directory;
    private final Clock clock;
    private final FollowerLog log;
    private final Deque<Change> changes = new ArrayDeque<>();
    private long heldBytes;
    private @Nullable HistoryFile file;
    private long retryNanos;
    private boolean isFailing;
    private volatile Status status = new Status(0, 0, Optional.empty());

    Backlog(Io.Supplier<Path> directory, Clock clock, FollowerLog log) {
        this.directory = directory;
        this.clock = clock;
        this.log = log;
        retryNanos = clock.nanos();
    }

    Status status() {
        return status;
    }

    void add(Minute minute, byte[] packedStretch) {
        hold(new Change(
                SMALL_CHANGE_BYTES + packedStretch.length,
                Optional.of(minute.start()),
                file -> file.add(minute, packedStretch)));
    }

    void add(Event event) {
        hold(new Change(SMALL_CHANGE_BYTES, Optional.empty(), file -> file.add(event)));
    }

    void set(ServerState state) {
        hold(new Change(SMALL_CHANGE_BYTES, Optional.empty(), file -> file.set(state)));
    }

    Optional<ServerState> storedState() {
        try {
            return file().serverState();
        } catch (IOException | BadInputException failure) {
            giveUp(failure);
            return Optional.empty();
        }
    }

    void writeIfDue() {
        if (clock.nanos() - retryNanos >= 0) {
            write(MOST_AT_ONCE);
        }
    }

    @Override
    public void close() throws IOException {
        write(Integer.MAX_VALUE);
        closeFile();
    }

    private void write(int most) {
        try {
            for (int count = 0; count < most && !changes.isEmpty(); count++) {
                Change next = changes.getFirst();
                HistoryFile open = file();
                open.write(() -> next.action.accept(open));
                heldBytes -= changes.removeFirst().bytes;
                status = new Status(unwrittenMinutes(), open.usedBytes(), next.minute.or(status::lastMinute));
            }
            if (isFailing && changes.isEmpty()) {
                isFailing = false;
                log.unlessLast("writing again, also what was held back");
            }
        } catch (IOException | BadInputException failure) {
            giveUp(failure);
        }
    }

    private void giveUp(Exception failure) {
        isFailing = true;
        retryNanos = clock.nanos() + RETRY_PAUSE.toNanos();
        status = new Status(unwrittenMinutes(), status.bytes, status.lastMinute);
        try {
            closeFile();
            if (failure instanceof Sqlite.Damaged) {
                Path aside = directory.get().resolve(HistoryFile.NAME + ".damaged");
                DurableFiles.move(directory.get().resolve(HistoryFile.NAME), aside);
                log.say(failure.getMessage() + "; it is now " + aside + ", and a new one begins");
                retryNanos = clock.nanos();
                isFailing = false;
                return;
            }
        } catch (IOException further) {
            failure.addSuppressed(further);
        }
        log.once((failure instanceof IOException io ? InputFiles.describe(io) : failure.getMessage())
                + "; holding the minutes in memory until they can be written");
    }

    private void hold(Change change) {
        changes.add(change);
        heldBytes += change.bytes;
        while (heldBytes > MOST_BYTES) {
            heldBytes -= changes.removeFirst().bytes;
            log.once("too many minutes are unwritten, so the oldest of them are given up");
        }
    }

    private int unwrittenMinutes() {
        return (int)
                changes.stream().filter(change -> change.minute.isPresent()).count();
    }

    /** Someone may have removed it, to free space. */
    private HistoryFile file() throws IOException {
        if (file == null || Files.notExists(directory.get().resolve(HistoryFile.NAME))) {
            closeFile();
            file = HistoryFile.forWriting(directory.get());
        }
        return file;
    }

    private void closeFile() throws IOException {
        HistoryFile open = file;
        file = null;
        if (open != null) {
            open.close();
        }
    }
}
