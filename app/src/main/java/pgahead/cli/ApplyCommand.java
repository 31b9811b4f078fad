package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.apply.Apply;
import pgahead.apply.ApplyText;
import pgahead.apply.Change;
import pgahead.apply.LiveStore;
import pgahead.apply.Proposal;
import pgahead.apply.SavedAdvice;
import pgahead.apply.Screening;
import pgahead.apply.Selection;
import pgahead.apply.Store;
import pgahead.apply.Undo;
import pgahead.apply.UndoLog;
import pgahead.common.BadInputException;
import pgahead.config.DataDirectory;
import pgahead.postgres.settings.Versions;
import pgahead.report.Snippets;
import pgahead.server.LiveServer;
import pgahead.sql.Connector;
import pgahead.sql.Session;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "apply",
        abbreviateSynopsis = true,
        description = {
            "Apply a saved result of tune or prove to a running server, reversibly.",
            "It never restarts the server or changes the kernel."
        })
final class ApplyCommand extends Subcommand {
    @Parameters(arity = "0..1", paramLabel = "RESULT.json", description = "What tune or prove saved.")
    private @Nullable Path resultFile;

    @Option(names = "--undo", description = "Put back what the latest apply changed.")
    private boolean undo;

    @Option(names = "--only", paramLabel = "NAME,...", description = "Apply only the changes to these settings.")
    private List<String> only = new ArrayList<>();

    @Option(names = "--skip", paramLabel = "NAME,...", description = "Leave out the changes to these settings.")
    private List<String> skip = new ArrayList<>();

    @Option(names = "--no-restart", description = "Leave out the changes that need a restart.")
    private boolean noRestart;

    @Mixin
    private ConnectionOptions connection = new ConnectionOptions();

    @Option(
            names = {"-D", "--pgdata"},
            paramLabel = "PGDATA",
            description = "With --undo: the data directory of a stopped server.")
    private @Nullable Path dataDirectory;

    @Option(
            names = "--undo-dir",
            paramLabel = "DIR",
            description = "Where undo records are kept (default: ~/.local/state/pgahead).")
    private @Nullable Path undoDirectory;

    @Mixin
    private Consent consent = new Consent();

    @Option(names = "--dry-run", description = "Show what would change, and change nothing.")
    private boolean dryRun;

    @Override
    public Integer call() throws IOException {
        if (undo == (resultFile != null) || (dataDirectory != null && (!undo || connection.isGiven()))) {
            throw new BadInputException("give either RESULT.json with -d CONN, or --undo with -d CONN or -D PGDATA");
        }
        Selection selection = Selection.of(only, skip, noRestart);
        if (undo && !selection.isEverything()) {
            throw new BadInputException("--undo reverses a whole apply, so it takes no --only, --skip or --no-restart");
        }
        UndoLog log = undoDirectory == null ? UndoLog.usual(System.getenv()) : new UndoLog(undoDirectory);
        Optional<DataDirectory> stopped = stoppedServer();
        if (stopped.isPresent()) {
            String identifier = stopped.get().systemIdentifier();
            return undo(
                    log.latest(server -> List.of(identifier, "").contains(server.systemIdentifier())
                            && stopped.get().isAt(Path.of(server.dataDirectory()))),
                    Store.of(stopped.get()),
                    List.of());
        }
        Optional<SavedAdvice> saved = Optional.ofNullable(resultFile).map(SavedAdvice::read);
        Connector connector = connection.connector(err());
        try (Session session = connector.open()) {
            LiveServer server = new LiveServer(session);
            server.requireMonitoring();
            LiveStore store = new LiveStore(server);
            store.lock();
            if (saved.isPresent()) {
                Versions.requireKnown(server.version(), session.address());
                return apply(saved.get(), selection, server, store, log, connector);
            }
            UndoLog.Stored stored = log.latest(server.identity()::equals);
            store.requireGrants(systemNames(stored.entry().changes()));
            return undo(
                    stored,
                    store,
                    store.pendingEdits().stream()
                            .filter(edit -> stored.entry().changes().stream()
                                    .noneMatch(change -> edit.startsWith(change.name() + ":")))
                            .toList());
        }
    }

    private int apply(
            SavedAdvice saved,
            Selection selection,
            LiveServer server,
            LiveStore store,
            UndoLog log,
            Connector connector)
            throws IOException {
        if (store.isDisabled()) {
            print(new Snippets(
                            server.version(),
                            false,
                            List.of(),
                            Screening.byValuesInForce(saved, server, this::say).changes(selection).stream()
                                    .filter(advice -> !advice.value().equals("io_uring")
                                            || server.raw("io_method").equals("io_uring"))
                                    .toList(),
                            saved.machine())
                    .conf());
            say(
                    "nothing was changed, since allow_alter_system is off. Put the lines above in a file that postgresql.conf includes,"
                            + " or give them to what manages this server (tune --format patroni or cnpg).");
            return ExitStatus.FAILED;
        }
        store.requireGrants(List.of());
        Proposal proposal = Proposal.of(saved, selection, server, store);
        store.requireGrants(systemNames(proposal.changes()));
        print(ApplyText.proposal(proposal, server.session().address()));
        if (proposal.changes().isEmpty() || dryRun) {
            return ExitStatus.DONE;
        }
        consent.require("Apply this?", err());
        // A signal now waits, so that the changes end whole or rolled back.
        try (Interruption _ = new Interruption()) {
            print(ApplyText.outcome(Apply.run(proposal.changes(), server, store, log, connector)));
        }
        return ExitStatus.DONE;
    }

    private int undo(UndoLog.Stored stored, Store store, List<String> pendingEdits) throws IOException {
        print(ApplyText.undo(Undo.steps(stored, store)) + ApplyText.pending(pendingEdits));
        if (dryRun) {
            return ExitStatus.DONE;
        }
        consent.require("Undo this?", err());
        try (Interruption _ = new Interruption()) {
            List<Undo.Step> steps = Undo.run(stored, store);
            boolean whole = steps.stream().noneMatch(step -> step.state() == Undo.State.OUT_OF_REACH);
            boolean restart = steps.stream()
                    .anyMatch(step -> step.state() == Undo.State.TO_RESTORE
                            && step.change().setting().needsRestart());
            print((whole ? "Undone." : "Undone but for the tablespaces.")
                    + (restart ? " A setting that needs a restart goes back at the next one.\n" : "\n"));
            return ExitStatus.DONE;
        }
    }

    /** From -D; or, for an undo that names no server, from PGDATA if that server is stopped. */
    private Optional<DataDirectory> stoppedServer() throws IOException {
        Optional<Path> path = Optional.ofNullable(dataDirectory)
                .or(() -> Optional.ofNullable(System.getenv("PGDATA"))
                        .filter(_ -> undo && !connection.isGiven())
                        .map(Path::of));
        if (path.isEmpty()) {
            return Optional.empty();
        }
        DataDirectory directory = DataDirectory.at(path.get());
        if (directory.isRunning() && dataDirectory != null) {
            throw new BadInputException("the server in " + directory.path() + " is running; undo through it, with -d");
        }
        return directory.isRunning() ? Optional.empty() : Optional.of(directory);
    }

    private static List<String> systemNames(List<Change> changes) {
        return changes.stream()
                .filter(change -> change.tablespace().isEmpty())
                .map(Change::name)
                .toList();
    }
}
