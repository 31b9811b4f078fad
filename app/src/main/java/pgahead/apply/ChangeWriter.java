package pgahead.apply;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.ServerSetting;

/** Writes the undo record, makes the changes, reloads and checks them; on any failure, undoes them. */
public final class ChangeWriter {
    public enum Effect {
        IN_FORCE,
        AWAITS_RESTART,
        /** The files have it, and this session has a value of its own. */
        MASKED_HERE
    }

    public record Outcome(Map<Change, Effect> effects, Path undoRecord) {}

    private static final Duration RELOAD_TIME = Duration.ofSeconds(10);
    private static final Duration POLL_TIME = Duration.ofMillis(50);

    private ChangeWriter() {}

    public static Outcome run(
            List<Change> changes, LiveServer server, LiveStore store, UndoLog log, Connector connector)
            throws IOException {
        for (Change change : changes) {
            if (!store.read(change).equals(change.before())) {
                throw new IOException(
                        "someone has just changed " + change.label() + "; nothing was changed, so run this again");
            }
        }
        UndoLog.Stored stored = log.record(server.identity(), changes);
        try {
            for (Change change : changes) {
                store.write(change, Optional.of(change.after()));
            }
            store.reload();
            Map<Change, Effect> effects = new LinkedHashMap<>();
            for (Change change : changes) {
                effects.put(change, await(change, server, store));
            }
            return new Outcome(effects, stored.file());
        } catch (IOException | RuntimeException failure) {
            throw new IOException(failure.getMessage() + "; " + rollBack(stored, store, failure, connector), failure);
        }
    }

    private static Effect await(Change change, LiveServer server, LiveStore store) throws IOException {
        if (store.read(change).filter(change.after()::equals).isEmpty()) {
            throw new IOException(change.label() + " was not stored");
        }
        for (Instant deadline = Instant.now().plus(RELOAD_TIME);
                Instant.now().isBefore(deadline);
                LockSupport.parkNanos(POLL_TIME.toNanos())) {
            server.refresh();
            ServerSetting setting = server.setting(change.name()).orElseThrow();
            if (change.tablespace().isPresent() || (setting.followsFiles() && setting.is(change.after()))) {
                return Effect.IN_FORCE;
            }
            if (setting.pendingRestart() || !setting.followsFiles()) {
                return setting.pendingRestart() ? Effect.AWAITS_RESTART : Effect.MASKED_HERE;
            }
        }
        throw new IOException(change.label() + " had not taken effect " + RELOAD_TIME.toSeconds()
                + " s after the reload; see the server's log");
    }

    private static String rollBack(UndoLog.Stored stored, LiveStore store, Exception cause, Connector connector) {
        try {
            if (cause instanceof SqlFailure failure && failure.isConnectionLost()) {
                try (Session fresh = connector.open()) {
                    Undo.run(stored, new LiveStore(new LiveServer(fresh)));
                }
            } else {
                Undo.run(stored, store);
            }
            return "everything was rolled back";
        } catch (IOException | RuntimeException failure) {
            return "rolling back failed too (" + failure.getMessage() + "), so run pgahead apply --undo";
        }
    }
}
