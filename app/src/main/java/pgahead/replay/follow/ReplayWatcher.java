package pgahead.replay.follow;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.datadir.ControlFile;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.datadir.ServerTracker;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Units;
import pgahead.wal.Lsn;
import pgahead.wal.SegmentName;

/** Finds replay by the best means there is: SQL, then the startup process, then the control file. */
final class ReplayWatcher {
    /** Replay has passed this position, on this timeline. */
    record OnTimeline(long id, long lsn) {}

    private static final Pattern SEGMENT_IN_TITLE = Pattern.compile("(?:recovering|waiting for) ([0-9A-F]{24})");
    private static final Pattern BACKUP_START =
            Pattern.compile("START WAL LOCATION: (\\p{XDigit}{1,8}/\\p{XDigit}{1,8})");

    private final DataDirectory data;
    private final ServerTracker server;
    private final Optional<SqlWatcher> sql;
    private final Consumer<String> notes;
    private long startLsn;
    private long run;
    private String walDescriptor = "";
    private long segmentLsn;
    private @Nullable OnTimeline openSegment;

    ReplayWatcher(DataDirectory data, ServerTracker server, Optional<SqlWatcher> sql, Consumer<String> notes) {
        this.data = data;
        this.server = server;
        this.sql = sql;
        this.notes = notes;
        startLsn = startLsn();
    }

    /** By the name of the segment that is being replayed, or else by the control file, which lags. */
    OnTimeline timeline() {
        ControlFile control = server.control();
        if (server.startup().filter(this::findSegment).isPresent() && openSegment != null) {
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

    /** {@code closely} also asks what the startup process is waiting for. */
    ReplayPosition look(boolean closely) throws IOException {
        startLsn = server.look() ? startLsn() : startLsn;
        ControlFile control = server.control();
        Optional<ServerProcess> startup = server.startup();
        if (startup.map(ServerProcess::pid).orElse(0L) != run) {
            run = startup.map(ServerProcess::pid).orElse(0L);
            segmentLsn = 0;
            openSegment = null;
        }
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
        if (server.phase() == ServerTracker.Phase.PRIMARY) {
            return ReplayPosition.at(FollowState.PRIMARY, 0, 0);
        }
        // A startup process whose files can be seen has simply not opened any WAL yet.
        boolean hidden = startup.map(process -> process.descriptors().isEmpty()).orElse(true);
        return hidden
                        && control.state().isRecovery()
                        && server.phase() != ServerTracker.Phase.DOWN
                        && !server.expectsChange()
                ? blind()
                : ReplayPosition.at(FollowState.WAITING, startLsn, run);
    }

    /** Where a recovery that began now would start. */
    long redoLsn() {
        return startLsn;
    }

    private ReplayPosition blind() {
        boolean runs = server.phase() != ServerTracker.Phase.OUT_OF_SIGHT;
        notes.accept("cannot see replay: "
                + (server.startup().isPresent()
                        ? "the startup process's files are hidden from this user, and update_process_title is off"
                        : runs
                                ? "the startup process is hidden"
                                : "the server has crashed, or runs in another container")
                + ". Run this as the server's user in its process namespace, or give -d. Until then only the control"
                + " file's position is followed, which crash recovery does not advance");
        return runs
                ? ReplayPosition.at(
                        FollowState.BLIND, Math.max(startLsn, server.control().minRecoveryLsn()), run)
                : ReplayPosition.at(FollowState.WAITING, startLsn, run);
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
            segmentLsn = name.get().startLsn(server.control().segmentBytes());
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
        ControlFile control = server.control();
        if (server.phase() != ServerTracker.Phase.PRIMARY && Files.isRegularFile(label)) {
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
