package pgahead.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.apply.Apply;
import pgahead.apply.Proposal;
import pgahead.apply.SavedAdvice;
import pgahead.apply.Selection;
import pgahead.apply.TrialResult;
import pgahead.apply.UndoLog;
import pgahead.output.Snippets;
import pgahead.output.text.ApplyText;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.settings.Advice;
import pgahead.prove.result.Outcome;
import pgahead.util.BadInputException;
import pgahead.util.Interruption;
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

    @Option(
            names = "--only",
            paramLabel = "NAME,...",
            description = "Apply only the changes to these settings; pins stands for the pinned plans.")
    private List<String> only = new ArrayList<>();

    @Option(names = "--skip", paramLabel = "NAME,...", description = "Leave out the changes to these settings.")
    private List<String> skip = new ArrayList<>();

    @Option(names = "--no-restart", description = "Leave out the changes that need a restart.")
    private boolean noRestart;

    @Option(
            names = "--trial",
            paramLabel = "TIME",
            converter = Values.RunTime.class,
            description = "Watch for so long before the change and after it, and undo it unless the load got better.")
    private @Nullable Duration trial;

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
        Selection selection = Selection.of(only, skip, noRestart || trial != null);
        if (undo && !selection.isEverything()) {
            throw new BadInputException(
                    "--undo reverses a whole apply, so it takes no --only, --skip, --no-restart or --trial");
        }
        UndoLog log = undoDirectory == null ? UndoLog.usual(System.getenv()) : new UndoLog(undoDirectory);
        Optional<DataDirectory> stopped = stoppedServer();
        if (stopped.isPresent()) {
            return undo(Apply.proposeUndo(stopped.get(), log, this::say));
        }
        Optional<SavedAdvice> saved = Optional.ofNullable(resultFile).map(SavedAdvice::read);
        Optional<Outcome> unproved = saved.flatMap(SavedAdvice::unproved);
        if (unproved.isPresent()) {
            print(ApplyText.nothingProved(unproved.get()));
            return ExitStatus.DONE;
        }
        try (Apply apply = new Apply(connection.connector(err()), dryRun)) {
            return saved.isPresent()
                    ? apply(apply, saved.get(), selection, log)
                    : undo(apply.proposeUndo(log, this::say));
        }
    }

    private int apply(Apply apply, SavedAdvice saved, Selection selection, UndoLog log) throws IOException {
        Optional<Apply.UndoProposal> abandoned = apply.proposeEndingTrial(log);
        if (abandoned.isPresent()) {
            print(ApplyText.abandonedTrial(dryRun));
            undo(abandoned.get());
        }
        Optional<List<Advice>> byHand = apply.changesByHand(saved, selection, this::say);
        if (byHand.isPresent()) {
            print(new Snippets(apply.server().version(), false, List.of(), byHand.get(), saved.machine()).conf());
            say(
                    "nothing was changed, since allow_alter_system is off. "
                            + apply.manager()
                                    .map(manager -> manager.advice)
                                    .orElse(
                                            "Put the lines above in a file that postgresql.conf includes, or give them to what manages this server."));
            return ExitStatus.FAILED;
        }
        Proposal proposal = apply.propose(saved, selection);
        print(ApplyText.proposal(proposal, apply.server().session().address()));
        if (proposal.changes().isEmpty() || dryRun) {
            print(proposal.changes().isEmpty() ? "" : ApplyText.afterDryRun());
            return ExitStatus.DONE;
        }
        consent.require("Apply this?", err());
        if (trial != null) {
            return tryOut(apply, proposal, log, trial);
        }
        // A signal now waits, so that the changes end whole or rolled back.
        try (Interruption _ = new Interruption()) {
            print(ApplyText.outcome(apply.carryOut(proposal, log)));
        }
        return ExitStatus.DONE;
    }

    private int tryOut(Apply apply, Proposal proposal, UndoLog log, Duration time) throws IOException {
        try (ConsoleProgress progress = new ConsoleProgress(err());
                Interruption interruption = new Interruption()) {
            TrialResult result = apply.tryOut(proposal, log, time, progress, interruption);
            progress.finish();
            print(ApplyText.trial(result));
            return result.ending() == TrialResult.Ending.KEPT ? ExitStatus.DONE : ExitStatus.FAILED;
        }
    }

    private int undo(Apply.UndoProposal proposal) throws IOException {
        print(ApplyText.undo(proposal.steps()) + ApplyText.pending(proposal.pendingEdits()));
        if (dryRun) {
            print(ApplyText.afterDryRun());
            return ExitStatus.DONE;
        }
        consent.require("Undo this?", err());
        try (Interruption _ = new Interruption()) {
            print(ApplyText.undone(Apply.carryOut(proposal)));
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
}
