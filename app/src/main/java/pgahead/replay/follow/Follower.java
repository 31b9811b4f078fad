package pgahead.replay.follow;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgahead.host.MemoryRoom;
import pgahead.host.SystemFiles;
import pgahead.pagecache.CacheLoader;
import pgahead.pagecache.Tally;
import pgahead.postgres.client.Connector;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.stream.engine.Clock;
import pgahead.util.FollowerLog;
import pgahead.util.InputFiles;
import pgahead.util.LoadLimit;
import pgahead.util.Units;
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

    /** When replay keeps up with the WAL that arrives, a read must start within the time that one takes. */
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
    private final SystemFiles system;
    private final Clock clock;
    private final ClusterFiles cluster;
    private final FollowerLog log;
    private final StatusLines statusLines;
    private final BooleanSupplier stopped;
    private final Counts counts = new Counts();
    private final Optional<SqlWatcher> sql;
    private final ReplayWatcher watcher;
    private final CacheLoader loader;
    private RecoverySettings settings;
    private long settingsOf;
    private MemoryRoom budget;
    private ReplayPosition position = ReplayPosition.at(FollowState.WAITING, 0, 0);
    private @Nullable PrefetchSession session;
    private long lookedNanos;
    private long surveyedNanos;
    private long movedNanos;
    private long fetchedNanos;

    private volatile FollowStatus status = FollowStatus.NONE;

    public Follower(Request request, SystemFiles system, Clock clock, Consumer<String> lines, BooleanSupplier stopped)
            throws IOException {
        this.request = request;
        this.system = system;
        this.clock = clock;
        this.stopped = stopped;
        surveyedNanos = clock.nanos();
        movedNanos = surveyedNanos;
        lookedNanos = surveyedNanos - IDLE_NANOS;
        fetchedNanos = lookedNanos;
        cluster = ClusterFiles.of(request.data());
        log = new FollowerLog(lines, request.statusInterval(), clock);
        statusLines = new StatusLines(log);
        sql = request.connector().map(connector -> new SqlWatcher(connector, request.data(), clock, lines));
        watcher = new ReplayWatcher(request.data(), system, clock, sql, log::once);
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
                    closeSession();
                    pauseNanos = IDLE_NANOS;
                }
                LockSupport.parkNanos(pauseNanos);
            }
        } finally {
            sql.ifPresent(SqlWatcher::close);
            closeSession();
        }
        log.say("stopped; " + status.line());
    }

    /** Returns how long to pause. */
    long turn() throws IOException {
        if (clock.nanos() - lookedNanos >= CLOSE_NANOS && !look()) {
            closeSession();
        }
        boolean more = false;
        if (position.state().isIdle()) {
            closeSession();
        } else {
            PrefetchSession current = session == null ? startSession() : session;
            session = current;
            long decodedLsn = current.decodedLsn();
            long loadedBlocks = loader.tally().loadedBlocks();
            more = current.advance(Math.max(LEAST_BUDGET_BYTES, budget.bytes()), () -> {
                boolean same = look();
                publish();
                return same && !stopped.getAsBoolean();
            });
            movedNanos = current.decodedLsn() == decodedLsn ? movedNanos : clock.nanos();
            fetchedNanos = loader.tally().loadedBlocks() == loadedBlocks ? fetchedNanos : clock.nanos();
        }
        survey();
        publish();
        long pauseNanos = pause();
        sql.ifPresent(asker ->
                asker.askEvery(isTight() ? Math.max(CLOSE_NANOS, pauseNanos) : 2 * Math.max(BUSY_NANOS, pauseNanos)));
        return more ? 0 : pauseNanos;
    }

    /** Returns whether the session, if there is one, can go on. */
    private boolean look() throws IOException {
        lookedNanos = clock.nanos();
        ReplayPosition next = watcher.look(session != null && session.window().lead() < SHORT_LEAD_BLOCKS);
        if (watcher.serverStart() != settingsOf) {
            settingsOf = watcher.serverStart();
            settings = readSettings();
        }
        position =
                settings.directIo() && !next.state().isIdle() ? ReplayPosition.at(FollowState.DIRECT_IO, 0, 0) : next;
        if (session == null || position.state().isIdle() || !session.canFollow(position)) {
            return false;
        }
        long replayLsn = session.replayLsn();
        session.observe(position);
        movedNanos = session.replayLsn() == replayLsn ? movedNanos : lookedNanos;
        return true;
    }

    private PrefetchSession startSession() throws IOException {
        budget = findBudget();
        WalReader.Builder builder =
                WalReader.builder(cluster.dataDirectory().resolve("pg_wal")).startAt(position.lsn());
        request.archive().or(settings::archive).ifPresent(builder::alsoIn);
        settings.timeline().ifPresent(builder::timeline);
        WalLookahead lookahead =
                new WalLookahead(builder.open(), position.lsn(), settings.sharedBufferBlocks(), counts);
        // A process that is still in its first segment has made all its calls since the redo position.
        long callsAtStart =
                position.lsn() == watcher.redoLsn() ? 0 : position.readCalls().orElse(0);
        return new PrefetchSession(
                cluster,
                loader,
                lookahead,
                new Window(lookahead.needs, settings.prefetchesItself(), counts),
                position,
                callsAtStart,
                clock);
    }

    private void closeSession() throws IOException {
        if (session != null) {
            session.close();
            session = null;
        }
    }

    private boolean isTight() {
        return session != null && session.window().isTight();
    }

    private long pause() {
        long now = clock.nanos();
        if (session != null && session.isCaughtUp()) {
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
        if (session == null || movedNanos - surveyedNanos < SURVEY_INTERVAL_NANOS) {
            return;
        }
        surveyedNanos = clock.nanos();
        budget = findBudget();
        session.findNewest();
    }

    private void publish() {
        long replayLsn = session == null ? 0 : session.replayLsn();
        long endLsn = session == null ? 0 : session.newestLsn();
        long receiveLsn = session == null
                ? 0
                : sql.flatMap(SqlWatcher::latest)
                        .map(SqlWatcher.Answer::receiveLsn)
                        .orElse(0L);
        Tally tally = loader.tally();
        status = FollowStatusBuilder.builder()
                .state(position.state())
                .replayLsn(replayLsn)
                .lagBytes(Math.max(0, Math.max(endLsn, receiveLsn) - replayLsn))
                .leadBytes(session == null ? 0 : Math.max(0, session.servedLsn() - replayLsn))
                .budgetBytes(budget.bytes())
                .prefetched(tally.loadedBlocks())
                .alreadyCached(tally.cachedBlocks())
                .tooLate(counts.tooLate)
                .images(counts.images)
                .initialised(counts.initialised)
                .repeats(counts.repeats)
                .missing(tally.missingBlocks())
                .failed(tally.failedBlocks())
                .evictions(counts.evictions)
                .requests(tally.requests())
                .bytesRead(tally.bytesRead())
                .build();
        statusLines.update(status);
    }

    private MemoryRoom findBudget() {
        return MemoryRoom.find(system, watcher.serverPid()).budget(SHARE_OF_MEMORY, request.memoryBytes());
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
