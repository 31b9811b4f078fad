package pgahead.replay.follow;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import pgahead.host.MemoryRoom;
import pgahead.host.SystemFiles;
import pgahead.pagecache.Tally;
import pgahead.postgres.client.Connector;
import pgahead.postgres.datadir.ClusterFiles;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.postgres.datadir.ServerTracker;
import pgahead.prefetch.Forecast;
import pgahead.prefetch.Predictor;
import pgahead.prefetch.PrefetchService;
import pgahead.prefetch.budget.Budgets;
import pgahead.replay.archive.Archives;
import pgahead.replay.archive.Compressions;
import pgahead.stream.engine.Clock;
import pgahead.util.FollowerLog;
import pgahead.util.Service;
import pgahead.util.Units;
import pgahead.wal.WalReader;

/** Foresees replay's reads from the WAL. It keeps a {@link PrefetchSession} for each unbroken run of replay, and tells how that goes. */
public final class ReplayPredictor implements Predictor {
    /** What to follow, and within what. */
    public record Request(
            DataDirectory data, Optional<Connector> connector, Optional<Path> archive, OptionalLong memoryBytes) {}

    /** What a session was opened with. */
    private record Opening(List<Path> archives, String timeline, long sharedBufferBlocks) {}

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
    private final Budgets budgets;
    private final ServerTracker server;
    private final Counts counts = new Counts();
    private final Optional<SqlWatcher> sql;
    private final ReplayWatcher watcher;
    private final Tally tally;
    private final SettingsWatcher settingsWatcher;
    private final ReplayWaits waits;
    private final Pacing pacing;
    private Archives archives;
    private String archivesCommand = "";
    private Optional<ServerProcess> archivesPostmaster = Optional.empty();
    private @Nullable Opening opening;
    private MemoryRoom budget;
    private ReplayPosition position = ReplayPosition.at(FollowState.WAITING, 0, 0);
    private @Nullable PrefetchSession session;
    private long lookedNanos;
    private long dueNanos;
    private long surveyedNanos;
    private long loadedBlocks;
    private ReplayWatcher.@Nullable OnTimeline sessionTimeline;

    /** Decoding has been lost before this position, and would be again. */
    private long lostLsn;

    private volatile FollowStatus status = FollowStatus.NONE;

    public ReplayPredictor(Request request, Budgets budgets, SystemFiles system, Clock clock, FollowerLog log)
            throws IOException {
        this.request = request;
        this.budgets = budgets;
        this.system = system;
        this.clock = clock;
        this.log = log;
        dueNanos = clock.nanos();
        surveyedNanos = clock.nanos();
        lookedNanos = surveyedNanos - Pacing.IDLE_NANOS;
        pacing = new Pacing(surveyedNanos);
        waits = new ReplayWaits(counts, surveyedNanos);
        cluster = ClusterFiles.of(request.data());
        statusLines = new StatusLines(log, counts, surveyedNanos);
        sql = request.connector().map(connector -> new SqlWatcher(connector, request.data(), clock, log::say));
        // The watcher of settings says so if they cannot be read.
        server = new ServerTracker(request.data(), system, clock, _ -> {});
        watcher = new ReplayWatcher(request.data(), server, sql, log::once);
        tally = new Tally(log::once);
        settingsWatcher = new SettingsWatcher(request.data(), server.start(), surveyedNanos, log::unlessLast);
        archives = Archives.of(request.archive(), "", request.data(), Optional.empty(), log::unlessLast);
        budget = findBudget();
    }

    /** For any thread. */
    public FollowStatus status() {
        return status;
    }

    /** Adds the threads that follow replay. */
    public void addTo(Service service) throws IOException {
        service.add(ServerProcesses.followerName("wal", cluster.dataDirectory()), () -> {
            log.once("prefetching for " + cluster.dataDirectory() + " (PostgreSQL " + cluster.version() + "), at most "
                    + budget + " ahead");
            PrefetchService.follow(this, budgets, log);
            log.say("stopped; " + status.line());
        });
        sql.ifPresent(asker -> service.add("pgahead-sql", asker::run));
    }

    @Override
    public long observe() throws IOException {
        if (clock.nanos() - dueNanos >= 0 || (session != null && session.hasEndedBatch())) {
            long pauseNanos = turn();
            dueNanos = clock.nanos() + pauseNanos;
        }
        return Math.max(0, dueNanos - clock.nanos());
    }

    @Override
    public List<? extends Forecast> forecasts() {
        return session == null ? List.of() : session.batches();
    }

    @Override
    public void startOver() throws IOException {
        closeSession();
    }

    /** Returns how long to pause. */
    private long turn() throws IOException {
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
            server.startup().ifPresent(startup -> budgets.workFor(startup.pid()));
            budgets.expectWrites();
            more = current.advance(Math.max(LEAST_BUDGET_BYTES, budget.bytes()));
            if (current.decodedLsn() != decodedLsn) {
                pacing.moved(clock.nanos());
            }
            if (tally.loadedBlocks() != loadedBlocks || isLoading()) {
                loadedBlocks = tally.loadedBlocks();
                pacing.fetched(clock.nanos());
            }
        }
        survey();
        publish(!more && !isLoading());
        long pauseNanos =
                pacing.pauseNanos(session, settings().prefetchesItself(), server.expectsChange(), clock.nanos());
        sql.ifPresent(asker -> asker.askEvery(Pacing.askingNanos(session, pauseNanos)));
        return more ? 0 : pauseNanos;
    }

    private boolean isLoading() {
        return forecasts().stream().anyMatch(forecast -> forecast.state() != Forecast.State.OVER);
    }

    /** Returns whether the session, if there is one, can go on. */
    private boolean look() throws IOException {
        lookedNanos = clock.nanos();
        ReplayPosition next = watcher.look(
                session != null && (session.isTight() || session.window().lead() < SHORT_LEAD_BLOCKS));
        settingsWatcher.look(
                server,
                sql.flatMap(SqlWatcher::latest).map(SqlWatcher.Answer::settings).orElse(Map.of()),
                lookedNanos);
        waits.look(
                server.startup(),
                !settings().restoreCommand().isBlank(),
                next.state() != FollowState.WAITING && !next.state().isIdle(),
                lookedNanos);
        position =
                server.usesDirectIo() && !next.state().isIdle() ? ReplayPosition.at(FollowState.DIRECT_IO, 0, 0) : next;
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

    /** The archives depend on the command, and on the server's own paths and variables. */
    private void followArchives() throws IOException {
        String command = settings().restoreCommand();
        if (!command.equals(archivesCommand)
                || (!command.isBlank() && !server.postmaster().equals(archivesPostmaster))) {
            archivesCommand = command;
            archivesPostmaster = server.postmaster();
            archives = Archives.of(request.archive(), command, request.data(), archivesPostmaster, log::unlessLast);
        }
        Opening now = new Opening(
                archives.directories(), settings().timeline(), settings().sharedBufferBlocks());
        if (!now.equals(opening)) {
            opening = now;
            closeSession();
        }
        if (!position.state().isIdle()) {
            archives.check(clock.nanos(), isFedByArchive() ? position.lsn() : 0);
        }
    }

    private boolean isFedByArchive() {
        return !settings().restoreCommand().isBlank()
                && !waits.isStreaming()
                && sql.flatMap(SqlWatcher::latest)
                        .filter(answer -> server.startup().isEmpty() && answer.receiveLsn() >= answer.replayLsn())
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
        // What is in pg_wal is loaded before it is decoded, so what decoding reads from a disk is mostly the archive's.
        Path logDirectory = archives.directories().stream()
                .findFirst()
                .orElse(cluster.dataDirectory().resolve("pg_wal"));
        session = new PrefetchSession(
                cluster,
                tally,
                budgets.of(logDirectory.resolve("segment")),
                lookahead,
                counts,
                position,
                callsAtStart,
                clock);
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
        FollowStatusBuilder next = FollowStatusBuilder.builder()
                .state(position.state())
                .replayLsn(replayLsn)
                .lagBytes(Math.max(0, Math.max(endLsn, receiveLsn) - replayLsn))
                .leadBytes(session == null ? 0 : Math.max(0, session.servedLsn() - replayLsn))
                .budgetBytes(budget.bytes())
                .prefetched(tally.loadedBlocks())
                .alreadyCached(counts.alreadyCached)
                .tooLate(waits.tooLate())
                .lagIsComplete(!isFedByArchive() || archives.showsWholeArchive())
                .archiveWaitSeconds(waits.archiveWaitNanos() / 1e9)
                .images(counts.images)
                .initialised(counts.initialised)
                .repeats(counts.repeats)
                .missing(tally.missingBlocks())
                .failed(tally.failedBlocks())
                .evictions(counts.evictions)
                .requests(tally.requests())
                .bytesRead(tally.bytesRead())
                .pauses(budgets.pauses());
        statusLines.update(next.build(), settled, clock.nanos());
        status = next.helping(statusLines.isHelping(clock.nanos())).build();
    }

    private MemoryRoom findBudget() {
        return MemoryRoom.find(
                        MemoryRoom.Kind.AVAILABLE, system, server.postmaster().map(ServerProcess::pid))
                .budget(SHARE_OF_MEMORY, request.memoryBytes());
    }
}
