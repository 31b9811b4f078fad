package pgahead.agent;

import com.google.common.collect.Comparators;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import pgahead.history.Event;
import pgahead.measure.FreeSpace;
import pgahead.stream.engine.Clock;
import pgahead.util.BadInputException;
import pgahead.util.FollowerLog;
import pgahead.util.InputFiles;
import pgahead.util.LoadLimit;
import pgahead.util.Progress;
import pgahead.util.Retries;
import pgahead.util.Units;
import pgahead.util.UntrustedException;
import pgahead.warm.Loading;
import pgahead.warm.Saving;
import pgahead.warm.SnapshotSource;

/** Saves a snapshot of the cache now and then, and loads it whenever the server has started since. It never saves before it has loaded. */
final class CacheKeeper {
    /** For any thread. {@code savedEpochSeconds} is 0 while there is no snapshot. */
    record Status(long savedEpochSeconds, boolean loading, long loadedBytes, long failures) {}

    static final String SNAPSHOT = "cache.snapshot";
    private static final Duration USUAL_SAVING_PAUSE = Duration.ofMinutes(5);

    /** So that there soon is one. */
    private static final Duration FIRST_SAVING_PAUSE = Duration.ofSeconds(10);

    /** Saving takes at most half a percent of a core, unless the user sets the pause. */
    private static final int PAUSE_OVER_COST = 200;

    private static final Duration LOOKING_PAUSE = Duration.ofMillis(250);

    private final Cache cache;
    private final StateDirectory state;
    private final Optional<Duration> saveEvery;
    private final LoadLimit limit;
    private final Consumer<Event> events;
    private final Clock clock;
    private final FollowerLog log;
    private final ColdGuard guard;
    private Optional<Instant> loadedFor = Optional.empty();
    private long saveNanos;
    private volatile Status status = new Status(0, false, 0, 0);

    CacheKeeper(
            Cache cache,
            StateDirectory state,
            Optional<Duration> saveEvery,
            LoadLimit limit,
            Consumer<Event> events,
            Clock clock,
            FollowerLog log) {
        this.cache = cache;
        this.state = state;
        this.saveEvery = saveEvery;
        this.limit = limit;
        this.events = events;
        this.clock = clock;
        this.log = log;
        guard = new ColdGuard(clock);
    }

    Status status() {
        return status;
    }

    /** Until the thread is interrupted. */
    void run() {
        Retries retries = new Retries(log.under(""));
        while (!Thread.currentThread().isInterrupted()) {
            try {
                turn();
                retries.succeeded();
                LockSupport.parkNanos(LOOKING_PAUSE.toNanos());
            } catch (IOException | BadInputException failure) {
                if (!Thread.currentThread().isInterrupted()) {
                    retries.awaitAfter(failure);
                }
            }
        }
    }

    void turn() throws IOException {
        Cache.Run run = cache.run().orElse(null);
        if (run == null) {
            return;
        }
        if (!loadedFor.equals(Optional.of(run.began()))) {
            Optional<Instant> saved = savedAt();
            status = new Status(
                    saved.map(Instant::getEpochSecond).orElse(0L), false, status.loadedBytes, status.failures);
            // If only the agent has been away, the cache is as the server left it.
            if (saved.filter(at -> loadedFor.isPresent() || !at.isAfter(run.began()) || at.isAfter(Instant.now()))
                    .isPresent()) {
                load();
            }
            loadedFor = Optional.of(run.began());
            Duration pause = saveEvery.orElse(USUAL_SAVING_PAUSE);
            saveNanos =
                    clock.nanos() + (saved.isEmpty() ? Comparators.min(pause, FIRST_SAVING_PAUSE) : pause).toNanos();
        } else if (run.ready() && clock.nanos() - saveNanos >= 0) {
            long startNanos = clock.nanos();
            save();
            saveNanos = clock.nanos()
                    + saveEvery
                            .map(Duration::toNanos)
                            .orElse(Math.max(
                                    USUAL_SAVING_PAUSE.toNanos(), PAUSE_OVER_COST * (clock.nanos() - startNanos)));
        }
    }

    private Path file() {
        return state.path().resolve(SNAPSHOT);
    }

    private Optional<Instant> savedAt() throws IOException {
        return Files.exists(file())
                ? Optional.of(Files.getLastModifiedTime(file()).toInstant())
                : Optional.empty();
    }

    /** What cannot be loaded now never will be. Only a lost connection is worth another try. */
    private void load() throws IOException {
        status = new Status(status.savedEpochSeconds, true, status.loadedBytes, status.failures);
        long loadedBytes = 0;
        try {
            log.unlessLast("the server has started, so its snapshot is being loaded");
            Loading.Result result = cache.load(
                    new Loading.Request(Optional.of(SnapshotSource.of(file())), List.of(), OptionalLong.empty(), limit),
                    new Progress() {
                        @Override
                        public void update(String activity, double shareDone) {}

                        @Override
                        public void note(String message) {
                            log.once(message);
                        }
                    },
                    Thread.currentThread()::isInterrupted);
            loadedBytes = result.loadedBlocks() * Units.BLOCK_BYTES;
            events.accept(Event.cacheLoaded(Instant.now(), result.seconds(), loadedBytes));
            log.unlessLast("loaded " + Units.size(loadedBytes) + " in " + Units.duration(1e3 * result.seconds()) + "; "
                    + Units.size(result.alreadyCachedBlocks() * Units.BLOCK_BYTES) + " were cached already"
                    + (result.overBudgetBlocks() > 0
                            ? ", and " + Units.size(result.overBudgetBlocks() * Units.BLOCK_BYTES)
                                    + " did not fit in memory"
                            : "")
                    + (result.missingBlocks() + result.failedBlocks() > 0
                            ? ", and "
                                    + Units.size((result.missingBlocks() + result.failedBlocks()) * Units.BLOCK_BYTES)
                                    + " are gone or out of reach"
                            : ""));
        } catch (BadInputException useless) {
            log.unlessLast("nothing is loaded: " + useless.getMessage());
        } finally {
            status = new Status(status.savedEpochSeconds, false, status.loadedBytes + loadedBytes, status.failures);
        }
    }

    private void save() throws IOException {
        try {
            if (FreeSpace.in(state.claim()).roomBytes() <= file().toFile().length()) {
                throw new IOException(
                        "the disk of " + state.path() + " is full, or down to the space that is always left free");
            }
            Saving.Result result = cache.save(new Saving.ToFile(file(), guard));
            guard.saved();
            status = new Status(Instant.now().getEpochSecond(), false, status.loadedBytes, status.failures);
            result.warnings().forEach(log::once);
            log.unlessLast(
                    "keeping a snapshot of the cache"
                            + (result.sharedBuffersFrom().isPresent()
                                    ? ""
                                    : ". With pg_buffercache in the connected database, it would include shared buffers, and load those first"));
        } catch (UntrustedException refused) {
            if (guard.hasRefused()) {
                guard.refused(cache.couldHold(guard.earlierBlocks(), guard.blocks()));
            }
            log.unlessLast(
                    guard.hasRefused()
                            ? "keeping the snapshot of " + Units.size(guard.earlierBlocks() * Units.BLOCK_BYTES)
                                    + ", since the cache is colder than that"
                            : String.valueOf(refused.getMessage()));
        } catch (IOException | BadInputException failure) {
            status = new Status(status.savedEpochSeconds, false, status.loadedBytes, status.failures + 1);
            log.unlessLast("no snapshot is saved: "
                    + (failure instanceof IOException io ? InputFiles.describe(io) : failure.getMessage()));
        }
    }
}
