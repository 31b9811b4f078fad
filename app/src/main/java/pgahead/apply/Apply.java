package pgahead.apply;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Pooler;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.live.Manager;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.Versions;
import pgahead.util.BadInputException;
import pgahead.util.Progress;

/** The entry to {@code apply}. Each of its two actions is proposed first and carried out afterwards, so that the user can be asked between. */
public final class Apply implements AutoCloseable {
    /** What undoing the latest apply would do. The pending edits are others', which its reload would activate. */
    public record UndoProposal(UndoLog.Stored stored, Store store, List<Undo.Step> steps, List<String> pendingEdits) {}

    private final Connector connector;
    private final Session session;
    private final LiveServer server;
    private final LiveStore store;
    /** Empty for a dry run. */
    private final Optional<ClusterLock> lock;

    /** Unless it is a dry run, which sets nothing in its session, it holds the cluster's lock against other runs until it is closed. */
    public Apply(Connector connector, boolean dryRun) throws IOException {
        this.connector = connector;
        session = connector.open();
        try {
            server = new LiveServer(session);
            server.requireMonitoring();
            store = new LiveStore(server);
            if (!dryRun && Pooler.sharesBackends(session, connector)) {
                throw new BadInputException(session.address()
                        + " is a connection pooler that shares each server connection among its clients, so apply cannot hold its lock there."
                        + " Nothing was changed; connect to the server itself, or through a pool in session mode");
            }
            if (!dryRun) {
                session.limitStatements(ChangeWriter.STATEMENT_TIME);
            }
            lock = dryRun ? Optional.empty() : Optional.of(ClusterLock.take(session));
        } catch (IOException | RuntimeException failure) {
            session.close();
            throw failure;
        }
    }

    public Optional<Manager> manager() throws IOException {
        return Manager.of(server);
    }

    public LiveServer server() {
        return server;
    }

    /** The changes to make by other means, if the server forbids ALTER SYSTEM; otherwise empty. */
    public Optional<List<Advice>> changesByHand(SavedAdvice saved, Selection selection, Consumer<String> notes)
            throws IOException {
        Versions.requireKnown(server.version(), session.address());
        return store.isDisabled()
                ? Optional.of(Screening.byValuesInForce(saved, server, notes).changes(selection).stream()
                        .filter(advice -> !advice.value().equals("io_uring")
                                || server.raw("io_method").equals("io_uring"))
                        .toList())
                : Optional.empty();
    }

    public Proposal propose(SavedAdvice saved, Selection selection) throws IOException {
        store.requireGrants(List.of());
        Proposal proposal = Proposal.of(saved, selection, server, store);
        store.requireGrants(proposal.changes());
        return proposal;
    }

    public ChangeWriter.Outcome carryOut(Proposal proposal, UndoLog log) throws IOException {
        return ChangeWriter.run(proposal, false, server, lock.orElseThrow(), log, connector);
    }

    /** It watches for {@code time} before the change, and as long after. */
    public TrialResult tryOut(Proposal proposal, UndoLog log, Duration time, Progress progress, BooleanSupplier stopped)
            throws IOException {
        return new Trial(connector, server, lock.orElseThrow(), time, progress, stopped).run(proposal, log);
    }

    /** That of a trial whose pgahead was killed. One that is still running would hold the lock. */
    public Optional<UndoProposal> proposeEndingTrial(UndoLog log) throws IOException {
        return !store.isDisabled()
                        && store.mayReadFiles()
                        && log.latest(server.identity()::equals, store, _ -> {})
                                .filter(UndoLog.Stored::isOnTrial)
                                .isPresent()
                ? Optional.of(proposeUndo(log, _ -> {}))
                : Optional.empty();
    }

    public UndoProposal proposeUndo(UndoLog log, Consumer<String> notes) throws IOException {
        store.requireGrants(List.of());
        UndoLog.Stored stored =
                log.latest(server.identity()::equals, store, notes).orElseThrow(log::nothingToUndo);
        List<Change> changes = stored.entry().changes();
        store.requireGrants(changes);
        List<String> othersEdits = store.pendingEdits().stream()
                .filter(edit -> changes.stream().noneMatch(change -> edit.startsWith(change.name() + ":")))
                .toList();
        return new UndoProposal(stored, store, Undo.steps(stored, store), othersEdits);
    }

    public static UndoProposal proposeUndo(DataDirectory stopped, UndoLog log, Consumer<String> notes)
            throws IOException {
        List<String> identifiers = List.of(stopped.systemIdentifier(), "");
        Store store = Store.of(stopped);
        UndoLog.Stored stored = log.latest(
                        server -> identifiers.contains(server.systemIdentifier())
                                && stopped.isAt(Path.of(server.dataDirectory())),
                        store,
                        notes)
                .orElseThrow(log::nothingToUndo);
        return new UndoProposal(stored, store, Undo.steps(stored, store), List.of());
    }

    public static List<Undo.Step> carryOut(UndoProposal proposal) throws IOException {
        return Undo.run(proposal.stored(), proposal.store());
    }

    @Override
    public void close() {
        session.close();
    }
}
