package pgahead.replay.follow;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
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
import pgahead.replay.archive.Archives;
import pgahead.replay.archive.Compressions;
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

    private static final long SURVEY_INTERVAL_NANOS = 2_000_000_000;

    /** An archive grows while replay stands still. */
    private static final long STILL_SURVEY_INTERVAL_NANOS = 10_000_000_000L;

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
    private final LogPrefetch logPrefetch;
    private final SettingsWatcher settingsWatcher;
    private final ReplayWaits waits;
    private final Pacing pacing;
    private Archives archives;
    private List<Object> archivesFor;
    private MemoryRoom budget;
    private ReplayPosition position = ReplayPosition.at(FollowState.WAITING, 0, 0);
    private @Nullable PrefetchSession session;
    private long lookedNanos;
    private long surveyedNanos;
    private ReplayWatcher.@Nullable OnTimeline sessionTimeline;

    /** Decoding has been lost before this position, and would be again. */
    private long lostLsn;

    private volatile FollowStatus status = FollowStatus.NONE;

    public Follower(Request request, SystemFiles system, Clock clock, Consumer<String> lines, BooleanSupplier stopped)
            throws IOException {
        this.request = request;
        this.system = system;
        this.clock = clock;
        this.stopped = stopped;
        surveyedNanos = clock.nanos();
        lookedNanos = surveyedNanos - Pacing.IDLE_NANOS;
        pacing = new Pacing(surveyedNanos);
        waits = new ReplayWaits(counts, surveyedNanos);
        cluster = ClusterFiles.of(request.data());
        log = new FollowerLog(lines, request.statusInterval(), clock);
        statusLines = new StatusLines(log, counts, surveyedNanos);
        sql = request.connector().map(connector -> new SqlWatcher(connector, request.data(), clock, lines));
        watcher = new ReplayWatcher(request.data(), system, clock, sql, log::once);
        loader = new CacheLoader(cluster, LoadLimit.UNLIMITED, true, log::once);
        logPrefetch = new LogPrefetch(cluster.dataDirectory().resolve("pg_wal"));
        settingsWatcher = new SettingsWatcher(request.data(), watcher.serverStart(), surveyedNanos, log::unlessLast);
        archivesFor = List.of();
        archives = Archives.of(Optional.empty(), "", request.data(), Optional.empty(), lines);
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
        try (loader;
                logPrefetch) {
            while (!stopped.getAsBoolean()) {
                long pauseNanos;
                try {
                    pauseNanos = turn();
                } catch (IOException failure) {
                    log.once(InputFiles.describe(failure) + "; trying again");
                    closeSession();
                    pauseNanos = Pacing.IDLE_NANOS;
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
        if (clock.nanos() - lookedNanos >= Pacing.CLOSE_NANOS && !look()) {
            lostLsn = session != null && session.decodedLsn() < position.lsn() ? position.lsn() : 0;
            closeSession();
        }
        followArchives();
        boolean more = false;
        if (position.state().isIdle()) {
            closeSession();
        } else {
            PrefetchSession current = session == null ? startSession() : session;
            long decodedLsn = current.decodedLsn();
            long loadedBlocks = loader.tally().loadedBlocks();
            more = current.advance(Math.max(LEAST_BUDGET_BYTES, budget.bytes()), () -> {
                boolean same = look();
                publish(false);
                return same && !stopped.getAsBoolean();
            });
            if (current.decodedLsn() != decodedLsn) {
                pacing.moved(clock.nanos());
            }
            if (loader.tally().loadedBlocks() != loadedBlocks) {
                pacing.fetched(clock.nanos());
            }
        }
        survey();
        publish(!more);
        long pauseNanos =
                pacing.pauseNanos(session, settings().prefetchesItself(), watcher.expectsChange(), clock.nanos());
        sql.ifPresent(asker -> asker.askEvery(Pacing.askingNanos(session, pauseNanos)));
        return more ? 0 : pauseNanos;
    }

    /** Returns whether the session, if there is one, can go on. */
    private boolean look() throws IOException {
        lookedNanos = clock.nanos();
        ReplayPosition next = watcher.look(
                session != null && (session.isTight() || session.window().lead() < SHORT_LEAD_BLOCKS));
        settingsWatcher.look(
                watcher,
                sql.flatMap(SqlWatcher::latest).map(SqlWatcher.Answer::settings).orElse(Map.of()),
                lookedNanos);
        waits.look(
                watcher.startup(),
                !settings().restoreCommand().isBlank(),
                next.state() != FollowState.WAITING && !next.state().isIdle(),
                lookedNanos);
        position =
                settings().directIo() && !next.state().isIdle() ? ReplayPosition.at(FollowState.DIRECT_IO, 0, 0) : next;
        if (session == null || position.state().isIdle() || !session.canFollow(position)) {
            return false;
        }
        long replayLsn = session.replayLsn();
        session.observe(position);
        if (session.replayLsn() != replayLsn) {
            pacing.moved(lookedNanos);
        }
        return true;
    }

    private RecoverySettings settings() {
        return settingsWatcher.settings();
    }

    /** What a session was opened with depends on these settings, and on the server's own paths and variables. */
    private void followArchives() throws IOException {
        List<Object> basis = List.of(
                settings().restoreCommand(),
                settings().timeline(),
                settings().sharedBufferBlocks(),
                settings().restoreCommand().isBlank() ? OptionalLong.empty() : watcher.serverPid());
        if (!basis.equals(archivesFor)) {
            Archives found = Archives.of(
                    request.archive(),
                    settings().restoreCommand(),
                    request.data(),
                    watcher.postmaster(),
                    log::unlessLast);
            if (archivesFor.isEmpty()
                    || !found.directories().equals(archives.directories())
                    || !basis.subList(1, 3).equals(archivesFor.subList(1, 3))) {
                closeSession();
            }
            archives = found;
            archivesFor = basis;
        }
        if (!position.state().isIdle()) {
            archives.check(clock.nanos(), isFedByArchive() ? position.lsn() : 0);
        }
    }

    private boolean isFedByArchive() {
        return !settings().restoreCommand().isBlank()
                && !waits.isStreaming()
                && sql.flatMap(SqlWatcher::latest)
                        .filter(answer -> watcher.startup().isEmpty() && answer.receiveLsn() >= answer.replayLsn())
                        .isEmpty();
    }

    private PrefetchSession startSession() throws IOException {
        budget = findBudget();
        long startLsn = Math.min(
                position.lsn(),
                Math.max(Math.max(watcher.redoLsn(), lostLsn), position.lsn() - PrefetchSession.MOST_PRIMING_BYTES));
        WalReader.Builder builder =
                Compressions.readerOf(cluster.dataDirectory().resolve("pg_wal")).startAt(startLsn);
        archives.directories().forEach(builder::alsoIn);
        sessionTimeline = watcher.timeline();
        settings().chooseTimeline(builder, sessionTimeline);
        WalLookahead lookahead =
                new WalLookahead(builder.open(), startLsn, settings().sharedBufferBlocks(), counts);
        // A process that is still in its first segment has made all its calls since the redo position.
        long callsAtStart =
                position.lsn() == watcher.redoLsn() ? 0 : position.readCalls().orElse(0);
        logPrefetch.restart();
        session = new PrefetchSession(cluster, loader, logPrefetch, lookahead, counts, position, callsAtStart, clock);
        session.findNewest();
        return session;
    }

    private void closeSession() throws IOException {
        if (session != null) {
            session.close();
            session = null;
        }
    }

    /** What changes slowly and is dear to find out. */
    private void survey() throws IOException {
        loader.tally().firstFailure().ifPresent(log::once);
        if (session == null
                || clock.nanos() - surveyedNanos
                        < (pacing.hasMovedSince(surveyedNanos) ? SURVEY_INTERVAL_NANOS : STILL_SURVEY_INTERVAL_NANOS)) {
            return;
        }
        surveyedNanos = clock.nanos();
        budget = findBudget();
        session.findNewest();
        ReplayWatcher.OnTimeline timeline = watcher.timeline();
        if (!timeline.equals(sessionTimeline) && !session.isOn(timeline)) {
            closeSession();
        }
    }

    private void publish(boolean settled) {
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
                .alreadyCached(counts.alreadyCached)
                .tooLate(waits.tooLate())
                .lagIsComplete(!isFedByArchive() || archives.showsWholeArchive())
                .helping(statusLines.isHelping(clock.nanos()))
                .archiveWaitSeconds(waits.archiveWaitNanos() / 1e9)
                .images(counts.images)
                .initialised(counts.initialised)
                .repeats(counts.repeats)
                .missing(tally.missingBlocks())
                .failed(tally.failedBlocks())
                .evictions(counts.evictions)
                .requests(tally.requests())
                .bytesRead(tally.bytesRead())
                .build();
        statusLines.update(status, settled, clock.nanos());
    }

    private MemoryRoom findBudget() {
        return MemoryRoom.find(system, watcher.serverPid()).budget(SHARE_OF_MEMORY, request.memoryBytes());
    }
}
