package pgahead.apply;

import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.SqlFailure;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.ServerSetting;
import pgahead.prove.result.Pin;

/** Writes the undo record, makes the changes, reloads and checks them; on any failure, undoes them. */
public final class ChangeWriter {
    public enum Effect {
        IN_FORCE,
        AWAITS_RESTART,
        /** The files have it, and this session has a value of its own. */
        MASKED_HERE,
        /** A role's and a database's settings are read when a session begins. */
        FOR_NEW_SESSIONS
    }

    public record Outcome(Map<Change, Effect> effects, UndoLog.Stored undoRecord) {}

    static final Duration STATEMENT_TIME = Duration.ofSeconds(10);

    private ChangeWriter() {}

    static Outcome run(
            Proposal proposal, boolean onTrial, LiveServer server, ClusterLock lock, UndoLog log, Connector connector)
            throws IOException {
        List<Change> changes = proposal.changes();
        LiveStore store = new LiveStore(server);
        for (Change change : changes) {
            if (!store.read(change).equals(change.before())) {
                throw new IOException(
                        "someone has just changed " + change.label() + "; nothing was changed, so run this again");
            }
        }
        UndoLog.Stored stored = log.record(server.identity(), changes, onTrial, store.keepsRecords());
        try {
            UndoLog.share(stored, store);
            for (Change change : changes) {
                store.write(change, Optional.of(change.after()));
            }
            store.reload();
            store.awaitInForce(changes);
            Map<Change, Effect> effects = new LinkedHashMap<>();
            for (Change change : changes) {
                effects.put(change, effectOf(change, server, store));
            }
            for (SavedAdvice.PinnedQuery query : proposal.pins()) {
                Pin pin = query.pin().orElseThrow();
                pin.stored().orElseThrow().check(connector, pin.settings());
            }
            return new Outcome(effects, stored);
        } catch (IOException | RuntimeException failure) {
            throw new IOException(
                    failure.getMessage() + "; " + rollBack(stored, store, lock, failure, connector), failure);
        }
    }

    private static Effect effectOf(Change change, LiveServer server, LiveStore store) throws IOException {
        if (store.read(change).filter(change.after()::equals).isEmpty()) {
            throw new IOException(change.label() + " was not stored");
        }
        if (change.place().isPresent()) {
            return List.of(Change.Kind.ROLE, Change.Kind.DATABASE)
                            .contains(change.place().get().kind())
                    ? Effect.FOR_NEW_SESSIONS
                    : Effect.IN_FORCE;
        }
        ServerSetting setting = server.setting(change.name()).orElseThrow();
        if (change.tablespace().isPresent() || (setting.followsFiles() && setting.is(change.after()))) {
            return Effect.IN_FORCE;
        }
        return setting.needsRestart() ? Effect.AWAITS_RESTART : Effect.MASKED_HERE;
    }

    static List<Undo.Step> undo(
            UndoLog.Stored stored, LiveStore store, ClusterLock lock, boolean connectionLost, Connector connector)
            throws IOException {
        if (!connectionLost) {
            return Undo.run(stored, store);
        }
        try (Session fresh = connector.open()) {
            LiveServer server = new LiveServer(fresh);
            // A name or a proxy may lead to another server by now.
            if (!server.identity().equals(stored.entry().server())) {
                throw new IOException("another server answers at " + fresh.address() + " now");
            }
            fresh.limitStatements(STATEMENT_TIME);
            lock.takeOver(fresh);
            return Undo.run(stored, new LiveStore(server));
        }
    }

    private static String rollBack(
            UndoLog.Stored stored, LiveStore store, ClusterLock lock, Exception cause, Connector connector) {
        try {
            List<Undo.Step> steps = undo(
                    stored, store, lock, cause instanceof SqlFailure failure && failure.isConnectionLost(), connector);
            String changedByOthers = steps.stream()
                    .filter(step -> step.state() == Undo.State.CHANGED)
                    .map(step -> step.change().label())
                    .collect(Collectors.joining(", "));
            return "everything was rolled back"
                    + (changedByOthers.isEmpty()
                            ? ""
                            : " but " + changedByOthers + ", which someone else has changed meanwhile");
        } catch (IOException | RuntimeException failure) {
            return "rolling back failed too (" + failure.getMessage()
                    + "), so some of the changes may be in place. The undo record is kept: run pgahead apply --undo";
        }
    }
}
