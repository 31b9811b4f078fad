package pgahead.standby;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgahead.cache.CacheLoader;
import pgahead.cache.ClusterFiles;
import pgahead.cache.Tally;
import pgahead.common.InputFiles;
import pgahead.common.Units;
import pgahead.config.DataDirectory;
import pgahead.host.MemoryRoom;
import pgahead.host.SystemFiles;
import pgahead.scratch.LoadLimit;
import pgahead.sql.Connector;
import pgahead.wal.WalReader;

/** The loop of {@code wal follow}. Nothing that goes wrong in it can harm the server, so it reports and tries again. */
public final class Follower {
    /** What to follow, and within what. */
    public record Request(
            DataDirectory data,
            Optional<Connector> connector,
            Optional<Path> archive,
            OptionalLong memoryBytes,
            Duration statusInterval) {}

    /** The rest is for what replay and queries are using. */
    private static final double SHARE_OF_MEMORY = 0.25;

    private static final long LEAST_BUDGET_BYTES = Units.MB;

    /** When replay is on the heels of the WAL that arrives, a read must start within the time that one takes. */
    private static final long URGENT_NANOS = 250_000;

    private static final long CLOSE_NANOS = 2_000_000;
    private static final long BUSY_NANOS = 10_000_000;
    private static final long RELAXED_NANOS = 50_000_000;
    private static final long IDLE_NANOS = 500_000_000;
    private static final long URGENCY_LASTS_NANOS = 20_000_000;
    private static final long SURVEY_INTERVAL_NANOS = 2_000_000_000;
    /** With a shorter lead, replay's position is worth knowing exactly. */
    private static final int SHORT_LEAD_BLOCKS = 8192;

    private final Request request;
    private final ClusterFiles cluster;
    private final FollowLog log;
    private final BooleanSupplier stopped;
    private final Counts counts = new Counts();
    private final Optional<SqlWatcher> sql;
    private final ReplayWatcher watcher;
    private final CacheLoader loader;
    private RecoverySettings settings;
    private long settingsOf;
    private MemoryRoom budget;
    private Sighting sighting = Sighting.at(FollowState.WAITING, 0, 0);
    private @Nullable Pursuit pursuit;
    private long lookedNanos = System.nanoTime() - IDLE_NANOS;
    private long surveyedNanos = System.nanoTime();
    private long movedNanos = surveyedNanos;
    private long fetchedNanos = surveyedNanos - IDLE_NANOS;

    private volatile FollowStatus status = FollowStatus.NONE;

    public Follower(Request request, Consumer<String> lines, BooleanSupplier stopped) throws IOException {
        this.request = request;
        this.stopped = stopped;
        cluster = ClusterFiles.of(request.data());
        log = new FollowLog(lines, request.statusInterval());
        sql = request.connector().map(connector -> new SqlWatcher(connector, request.data(), lines));
        watcher = new ReplayWatcher(request.data(), SystemFiles.REAL, sql, log::once);
        loader = new CacheLoader(cluster, LoadLimit.UNLIMITED, true, log::once);
        settings = readSettings();
        settingsOf = watcher.serverStart();
        budget = findBudget();
    }

    /** For any thread. */
    public FollowStatus status() {
        return status;
    }

    /** Until it is stopped; unparking the thread makes it notice at once. */
    public void run() throws IOException {
        log.say("prefetching for " + cluster.dataDirectory() + " (PostgreSQL " + cluster.version() + "), at most "
                + budget + " ahead");
        sql.ifPresent(SqlWatcher::start);
        try (loader) {
            while (!stopped.getAsBoolean()) {
                long pauseNanos;
                try {
                    pauseNanos = turn();
                } catch (IOException failure) {
                    log.once(InputFiles.describe(failure) + "; trying again");
                    abandonPursuit();
                    pauseNanos = IDLE_NANOS;
                }
                LockSupport.parkNanos(pauseNanos);
            }
        } finally {
            sql.ifPresent(SqlWatcher::close);
            abandonPursuit();
        }
        log.say("stopped; " + status.line());
    }

    /** Returns how long to pause. */
    private long turn() throws IOException {
        if (System.nanoTime() - lookedNanos >= CLOSE_NANOS && !look()) {
            abandonPursuit();
        }
        boolean more = false;
        if (sighting.state().isIdle()) {
            abandonPursuit();
        } else {
            Pursuit current = pursuit == null ? startPursuit() : pursuit;
            pursuit = current;
            long decodedLsn = current.decodedLsn();
            long loadedBlocks = loader.tally().loadedBlocks();
            more = current.advance(Math.max(LEAST_BUDGET_BYTES, budget.bytes()), () -> {
                boolean same = look();
                publish();
                return same && !stopped.getAsBoolean();
            });
            movedNanos = current.decodedLsn() == decodedLsn ? movedNanos : System.nanoTime();
            fetchedNanos = loader.tally().loadedBlocks() == loadedBlocks ? fetchedNanos : System.nanoTime();
        }
        survey();
        publish();
        long pauseNanos = pause();
        sql.ifPresent(asker ->
                asker.askEvery(isTight() ? Math.max(CLOSE_NANOS, pauseNanos) : 2 * Math.max(BUSY_NANOS, pauseNanos)));
        return more ? 0 : pauseNanos;
    }

    /** Returns whether the pursuit, if there is one, can go on. */
    private boolean look() throws IOException {
        lookedNanos = System.nanoTime();
        Sighting next = watcher.look(pursuit != null && pursuit.window().lead() < SHORT_LEAD_BLOCKS);
        if (watcher.serverStart() != settingsOf) {
            settingsOf = watcher.serverStart();
            settings = readSettings();
        }
        sighting = settings.directIo() && !next.state().isIdle() ? Sighting.at(FollowState.DIRECT_IO, 0, 0) : next;
        if (pursuit == null || sighting.state().isIdle() || !pursuit.canFollow(sighting)) {
            return false;
        }
        long replayLsn = pursuit.replayLsn();
        pursuit.observe(sighting);
        movedNanos = pursuit.replayLsn() == replayLsn ? movedNanos : lookedNanos;
        return true;
    }

    private Pursuit startPursuit() throws IOException {
        budget = findBudget();
        WalReader.Builder builder =
                WalReader.builder(cluster.dataDirectory().resolve("pg_wal")).startAt(sighting.lsn());
        request.archive().or(settings::archive).ifPresent(builder::alsoIn);
        settings.timeline().ifPresent(builder::timeline);
        Forecast forecast = new Forecast(builder.open(), sighting.lsn(), settings.sharedBufferBlocks(), counts);
        // A process that is still in its first segment has made all its calls since the redo position.
        long callsAtStart =
                sighting.lsn() == watcher.redoLsn() ? 0 : sighting.readCalls().orElse(0);
        return new Pursuit(
                cluster,
                loader,
                forecast,
                new Window(forecast.needs, settings.prefetchesItself(), counts),
                sighting,
                callsAtStart);
    }

    private void abandonPursuit() throws IOException {
        if (pursuit != null) {
            pursuit.close();
            pursuit = null;
        }
    }

    private boolean isTight() {
        return pursuit != null && pursuit.window().isTight();
    }

    private long pause() {
        long now = System.nanoTime();
        if (pursuit != null && pursuit.isOnTheHeelsOfTheLog()) {
            // A server that looks ahead itself covers so short a lag, and is only slowed by a rival for the processor.
            if (settings.prefetchesItself()) {
                return Math.clamp((now - movedNanos) / 8, RELAXED_NANOS, IDLE_NANOS);
            }
            if (now - fetchedNanos < URGENCY_LASTS_NANOS) {
                return URGENT_NANOS;
            }
        }
        return watcher.expectsChange() && !isTight()
                ? BUSY_NANOS
                : Math.clamp((now - movedNanos) / 8, isTight() ? CLOSE_NANOS : BUSY_NANOS, IDLE_NANOS);
    }

    /** What changes slowly and is dear to find out, so only while replay moves. */
    private void survey() throws IOException {
        loader.tally().firstFailure().ifPresent(log::once);
        if (pursuit == null || movedNanos - surveyedNanos < SURVEY_INTERVAL_NANOS) {
            return;
        }
        surveyedNanos = System.nanoTime();
        budget = findBudget();
        pursuit.findNewest();
    }

    private void publish() {
        long replayLsn = pursuit == null ? 0 : pursuit.replayLsn();
        long endLsn = pursuit == null ? 0 : pursuit.newestLsn();
        long receiveLsn = pursuit == null
                ? 0
                : sql.flatMap(SqlWatcher::latest)
                        .map(SqlWatcher.Answer::receiveLsn)
                        .orElse(0L);
        Tally tally = loader.tally();
        status = new FollowStatus(
                sighting.state(),
                replayLsn,
                Math.max(0, Math.max(endLsn, receiveLsn) - replayLsn),
                pursuit == null ? 0 : Math.max(0, pursuit.servedLsn() - replayLsn),
                budget.bytes(),
                tally.loadedBlocks(),
                tally.cachedBlocks(),
                counts.tooLate,
                counts.images,
                counts.initialised,
                counts.repeats,
                tally.missingBlocks(),
                tally.failedBlocks(),
                counts.evictions,
                tally.requests(),
                tally.bytesRead());
        log.update(status);
    }

    private MemoryRoom findBudget() {
        return MemoryRoom.find(SystemFiles.REAL, watcher.serverPid()).budget(SHARE_OF_MEMORY, request.memoryBytes());
    }

    private RecoverySettings readSettings() {
        RecoverySettings read = RecoverySettings.read(request.data(), watcher.control(), log::once);
        if (request.archive().isEmpty() && read.restores()) {
            log.once(
                    read.archive()
                            .map(archive -> "reading the archive in " + archive + ", as restore_command does")
                            .orElse(
                                    "restore_command fetches one segment at a time, so little can be read ahead. Name a directory of"
                                            + " plain or gzip segments with --archive; backup tools' own repositories are not read"));
        }
        return read;
    }
}
