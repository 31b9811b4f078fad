package pgahead.replay.follow;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgahead.host.SystemFiles;
import pgahead.postgres.datadir.ControlFile;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.PostmasterPid;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.datadir.ServerProcesses;
import pgahead.stream.engine.Clock;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Units;
import pgahead.wal.Lsn;
import pgahead.wal.SegmentName;

/** Finds replay by the best means there is: SQL, then the startup process, then the control file. */
final class ReplayWatcher {
    /** Replay has passed this position, on this timeline. */
    record OnTimeline(long id, long lsn) {}

    private static final long FILES_INTERVAL_NANOS = Duration.ofMillis(100).toNanos();

    /** Going through /proc is dear on a busy host, so it is done often only just after something has changed. */
    private static final long FIRST_SEARCH_NANOS = Duration.ofMillis(10).toNanos();

    private static final long LAST_SEARCH_NANOS = Duration.ofSeconds(10).toNanos();
    private static final long PATIENCE_NANOS = Duration.ofSeconds(2).toNanos();
    private static final Pattern SEGMENT_IN_TITLE = Pattern.compile("(?:recovering|waiting for) ([0-9A-F]{24})");
    private static final Pattern BACKUP_START =
            Pattern.compile("START WAL LOCATION: (\\p{XDigit}{1,8}/\\p{XDigit}{1,8})");

    private final DataDirectory data;
    private final SystemFiles system;
    private final Clock clock;
    private final Optional<SqlWatcher> sql;
    private final Consumer<String> notes;
    private ControlFile control;
    private Optional<PostmasterPid> lock;
    private long startLsn;
    private long filesReadNanos;
    private long changedNanos;
    private long nextSearchNanos;

    /** A server out of sight still shows that it runs, by changing its files. */
    private boolean filesHaveChanged;

    private Optional<ServerProcess> server = Optional.empty();
    private Optional<ServerProcess> startup = Optional.empty();
    private String walDescriptor = "";
    private long segmentLsn;
    private @Nullable OnTimeline openSegment;

    ReplayWatcher(DataDirectory data, SystemFiles system, Clock clock, Optional<SqlWatcher> sql, Consumer<String> notes)
            throws IOException {
        this.data = data;
        this.system = system;
        this.clock = clock;
        this.sql = sql;
        this.notes = notes;
        control = data.control();
        lock = PostmasterPid.in(data.path());
        startLsn = startLsn();
        filesReadNanos = clock.nanos();
        changedNanos = filesReadNanos;
        nextSearchNanos = filesReadNanos;
    }

    Optional<ServerProcess> postmaster() {
        return server.map(process -> process.parent().isPostgres() ? process.parent() : process);
    }

    Optional<ServerProcess> startup() {
        return startup;
    }

    /** By the name of the segment that is being replayed, or else by the control file, which lags. */
    OnTimeline timeline() {
        if (startup.isPresent() && findSegment(startup.get()) && openSegment != null) {
            return new OnTimeline(
                    openSegment.id(),
                    Math.max(
                            openSegment.lsn(),
                            control.minRecoveryTimeline() == openSegment.id() ? control.minRecoveryLsn() : 0));
        }
        return control.minRecoveryTimeline() >= control.timeline()
                ? new OnTimeline(control.minRecoveryTimeline(), control.minRecoveryLsn())
                : new OnTimeline(control.timeline(), startLsn);
    }

    /** Changes when the server starts, and its settings may have. */
    long serverStart() {
        return lock.map(held -> 31 * held.startEpochSeconds() + held.pid()).orElse(0L);
    }

    OptionalLong serverPid() {
        return server.stream().mapToLong(ServerProcess::pid).findFirst();
    }

    /** Whether something has just happened, and more is about to. */
    boolean expectsChange() {
        return clock.nanos() - changedNanos < PATIENCE_NANOS;
    }

    /** {@code closely} also asks what the startup process is waiting for. */
    ReplayPosition look(boolean closely) throws IOException {
        long now = clock.nanos();
        if (now - filesReadNanos >= FILES_INTERVAL_NANOS) {
            readFiles(now);
        }
        if (now - nextSearchNanos >= 0) {
            search(now);
        }
        long run = startup.map(ServerProcess::pid).orElse(0L);
        Optional<SqlWatcher.Answer> answer = sql.flatMap(SqlWatcher::latest);
        if (answer.isPresent()) {
            return ReplayPosition.at(
                    answer.get().inRecovery() ? FollowState.FOLLOWING_SQL : FollowState.PRIMARY,
                    answer.get().replayLsn(),
                    run);
        }
        if (startup.isPresent() && findSegment(startup.get())) {
            return new ReplayPosition(
                    FollowState.FOLLOWING_PROCESS,
                    // Recovery starts within its first segment.
                    startLsn - segmentLsn < control.segmentBytes() ? Math.max(segmentLsn, startLsn) : segmentLsn,
                    segmentLsn + control.segmentBytes(),
                    run,
                    startup.get().readCalls(),
                    closely ? startup.get().awaitedRead() : Optional.empty());
        }
        if (isPrimary()) {
            return ReplayPosition.at(FollowState.PRIMARY, 0, 0);
        }
        // A startup process whose files can be seen has simply not opened any WAL yet.
        boolean hidden = startup.map(process -> process.descriptors().isEmpty()).orElse(true);
        return hidden && control.state().isRecovery() && lock.isPresent() && !expectsChange()
                ? blind(run)
                : ReplayPosition.at(FollowState.WAITING, startLsn, run);
    }

    /** Where a recovery that began now would start. */
    long redoLsn() {
        return startLsn;
    }

    private ReplayPosition blind(long run) {
        boolean runs = isRunning();
        notes.accept("cannot see replay: "
                + (startup.isPresent()
                        ? "the startup process's files are hidden from this user, and update_process_title is off"
                        : runs
                                ? "the startup process is hidden"
                                : "the server has crashed, or runs in another container")
                + ". Run this as the server's user in its process namespace, or give -d. Until then only the control"
                + " file's position is followed, which crash recovery does not advance");
        return runs
                ? ReplayPosition.at(FollowState.BLIND, Math.max(startLsn, control.minRecoveryLsn()), run)
                : ReplayPosition.at(FollowState.WAITING, startLsn, run);
    }

    private boolean isRunning() {
        return lock.isPresent() && (server.isPresent() || filesHaveChanged);
    }

    /** While a crashed server syncs its directory, the control file still says that it is in production. */
    private boolean isPrimary() {
        return isRunning()
                && !control.state().isRecovery()
                && List.of("ready", "stopping").contains(lock.orElseThrow().status());
    }

    private void readFiles(long now) throws IOException {
        filesReadNanos = now;
        ControlFile controlNow = data.control();
        Optional<PostmasterPid> lockNow = PostmasterPid.in(data.path());
        boolean ended = server.filter(process -> !process.isAlive()).isPresent()
                || startup.filter(process -> !process.isAlive()).isPresent();
        if (ended || controlNow.state() != control.state() || !lockNow.equals(lock)) {
            changedNanos = now;
            nextSearchNanos = now;
        }
        filesHaveChanged = !ended && (filesHaveChanged || !controlNow.equals(control) || !lockNow.equals(lock));
        server = server.filter(ServerProcess::isAlive);
        startup = startup.filter(ServerProcess::isAlive);
        control = controlNow;
        lock = lockNow;
        startLsn = startLsn();
    }

    private void search(long now) {
        nextSearchNanos = now + Math.clamp((now - changedNanos) / 2, FIRST_SEARCH_NANOS, LAST_SEARCH_NANOS);
        if (lock.isPresent() && server.isEmpty()) {
            server = ServerProcesses.of(data.path(), lock.get().pid(), system);
        }
        if (server.isPresent() && startup.isEmpty() && !isPrimary()) {
            startup = ServerProcesses.startup(
                    data.path(), lock.map(PostmasterPid::pid).orElse(0L), system);
            segmentLsn = 0;
            openSegment = null;
        }
    }

    /** Between two segments none is open, and the last one seen stands. */
    private boolean findSegment(ServerProcess process) {
        Optional<SegmentName> name = segmentAt(process, walDescriptor);
        if (name.isEmpty()) {
            for (String descriptor : process.descriptors()) {
                name = segmentAt(process, descriptor);
                if (name.isPresent()) {
                    walDescriptor = descriptor;
                    break;
                }
            }
        }
        boolean isOpen = name.isPresent();
        if (!isOpen) {
            Matcher title = SEGMENT_IN_TITLE.matcher(process.title());
            name = title.find() ? SegmentName.parse(title.group(1)) : name;
            // Replay asks the archive for each timeline in turn, so a segment that it waits for may never have existed.
            isOpen = name.isPresent() && title.group().startsWith("recovering");
        }
        if (name.isPresent()) {
            segmentLsn = name.get().startLsn(control.segmentBytes());
            openSegment = isOpen ? new OnTimeline(name.get().timeline(), segmentLsn) : openSegment;
        }
        return segmentLsn != 0;
    }

    private static Optional<SegmentName> segmentAt(ServerProcess process, String descriptor) {
        String path = descriptor.isEmpty() ? "" : process.pathOf(descriptor);
        return SegmentName.parse(path.substring(path.lastIndexOf('/') + 1));
    }

    /** A restored backup starts where its label says. The server renames the label once it has read it. */
    private long startLsn() {
        Path label = data.path().resolve("backup_label");
        if (!isPrimary() && Files.isRegularFile(label)) {
            try {
                Matcher start = BACKUP_START.matcher(InputFiles.readText(label, Units.MB));
                return start.find() ? Lsn.parse(start.group(1)) : control.redoLsn();
            } catch (BadInputException justRenamed) {
                return control.redoLsn();
            }
        }
        return control.redoLsn();
    }
}
