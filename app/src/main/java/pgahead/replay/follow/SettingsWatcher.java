package pgahead.replay.follow;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.datadir.ServerTracker;
import pgahead.postgres.settings.Feature;
import pgahead.util.BadInputException;

/**
 * Keeps up with the settings that are in force. SQL tells them outright. The files count only once the server has read
 * them, and a reload shows from outside as the postmaster reading that many bytes, since it reads little else.
 */
final class SettingsWatcher {
    private static final long LOOK_INTERVAL_NANOS = Duration.ofMillis(500).toNanos();

    /** Where the postmaster is out of sight, the files are simply believed. */
    private static final long BLIND_INTERVAL_NANOS = Duration.ofSeconds(5).toNanos();

    private final DataDirectory data;
    private final Consumer<String> notes;
    private final Map<String, String> inFiles = new HashMap<>();
    private RecoverySettings settings;
    private Map<String, String> fromServer = Map.of();
    private boolean recoversFromElsewhere;
    private long serverStart;
    private long lookedNanos;
    private long readNanos;
    private OptionalLong postmasterBytes = OptionalLong.empty();

    SettingsWatcher(DataDirectory data, long serverStart, long nowNanos, Consumer<String> notes) {
        this.data = data;
        this.notes = notes;
        this.serverStart = serverStart;
        // The first look comes at once, since a reload before it cannot be seen.
        lookedNanos = nowNanos - LOOK_INTERVAL_NANOS;
        readFiles(true, nowNanos);
        settings = combined();
    }

    RecoverySettings settings() {
        return settings;
    }

    /** {@code shown} is what SQL has said of the running server, if anything. */
    void look(ServerTracker server, Map<String, String> shown, long nowNanos) {
        boolean restarted = server.start() != serverStart;
        if (!restarted && nowNanos - lookedNanos < LOOK_INTERVAL_NANOS) {
            return;
        }
        lookedNanos = nowNanos;
        serverStart = server.start();
        OptionalLong bytes =
                server.postmaster().map(ServerProcess::bytesReturnedByReads).orElse(OptionalLong.empty());
        boolean reloaded = (bytes.isPresent() && postmasterBytes.isPresent())
                ? bytes.getAsLong() - postmasterBytes.getAsLong()
                        >= Math.max(
                                1,
                                data.configFile()
                                        .map(file -> file.toFile().length())
                                        .orElse(0L))
                : nowNanos - readNanos >= BLIND_INTERVAL_NANOS;
        postmasterBytes = bytes;
        if (restarted || reloaded) {
            readFiles(restarted || serverStart == 0, nowNanos);
            fromServer = Map.of();
        }
        // A connection that is lost changes no setting.
        fromServer = shown.isEmpty() || restarted ? fromServer : shown;
        RecoverySettings before = settings;
        settings = combined();
        if (before.prefetchesItself() != settings.prefetchesItself()) {
            notes.accept(
                    settings.prefetchesItself()
                            ? "the server's own prefetching is now on"
                            : "the server's own prefetching is now off, so replay depends on pgahead to read ahead");
        }
    }

    private void readFiles(boolean atStart, long nowNanos) {
        readNanos = nowNanos;
        recoversFromElsewhere = atStart ? data.recoversFromElsewhere() : recoversFromElsewhere;
        try {
            Map<String, String> values = data.configured(RecoverySettings.NAMES);
            for (String name : RecoverySettings.NAMES) {
                boolean needsRestart = RecoverySettings.FIXED_AT_START.contains(name)
                        || (name.equals("restore_command") && !Feature.RESTORE_COMMAND_RELOADS.isIn(data.version()));
                if (atStart || !needsRestart) {
                    inFiles.compute(name, (_, _) -> values.get(name));
                }
            }
        } catch (BadInputException unreadable) {
            notes.accept((inFiles.isEmpty() ? "assuming default settings" : "keeping the last settings") + ", since "
                    + unreadable.getMessage());
        }
    }

    private RecoverySettings combined() {
        Map<String, String> values = new HashMap<>(inFiles);
        values.putAll(fromServer);
        return RecoverySettings.of(values, data.version(), recoversFromElsewhere);
    }
}
