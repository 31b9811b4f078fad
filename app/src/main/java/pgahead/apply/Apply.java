package pgahead.apply;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.live.LiveServer;
import pgahead.postgres.settings.Advice;
import pgahead.postgres.settings.Versions;

/** The entry to {@code apply}. Each of its two actions is proposed first and carried out afterwards, so that the user can be asked between. */
public final class Apply implements AutoCloseable {
    /** What undoing the latest apply would do. The pending edits are others', which its reload would activate. */
    public record UndoProposal(UndoLog.Stored stored, Store store, List<Undo.Step> steps, List<String> pendingEdits) {}

    private final Connector connector;
    private final Session session;
    private final LiveServer server;
    private final LiveStore store;

    /** Holds the server's lock against other runs until it is closed. */
    public Apply(Connector connector) throws IOException {
        this.connector = connector;
        session = connector.open();
        try {
            server = new LiveServer(session);
            server.requireMonitoring();
            store = new LiveStore(server);
            store.lock();
        } catch (IOException | RuntimeException failure) {
            session.close();
            throw failure;
        }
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
        return ChangeWriter.run(proposal.changes(), server, store, log, connector);
    }

    public UndoProposal proposeUndo(UndoLog log) throws IOException {
        UndoLog.Stored stored = log.latest(server.identity()::equals);
        List<Change> changes = stored.entry().changes();
        store.requireGrants(changes);
        List<String> othersEdits = store.pendingEdits().stream()
                .filter(edit -> changes.stream().noneMatch(change -> edit.startsWith(change.name() + ":")))
                .toList();
        return new UndoProposal(stored, store, Undo.steps(stored, store), othersEdits);
    }

    public static UndoProposal proposeUndo(DataDirectory stopped, UndoLog log) throws IOException {
        List<String> identifiers = List.of(stopped.systemIdentifier(), "");
        UndoLog.Stored stored = log.latest(server ->
                identifiers.contains(server.systemIdentifier()) && stopped.isAt(Path.of(server.dataDirectory())));
        Store store = Store.of(stopped);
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
