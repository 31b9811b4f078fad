package pgahead.cli;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemException;
import java.util.List;
import pgahead.common.BadInputException;
import pgahead.common.InputFiles;
import pgahead.report.Text;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point: dispatches to a command, and turns any failure into a line or two and an exit status. */
@Command(
        name = "pgahead",
        description = "Measures storage the way PostgreSQL reads it, and advises I/O settings.",
        subcommands = {TuneCommand.class, SweepCommand.class, IpcCommand.class},
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        sortSynopsis = false,
        usageHelpWidth = 100,
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {"0:done", "1:failed", "2:wrong usage or input", "3:the measurement cannot be trusted"})
public final class Main {
    @Option(names = "--verbose", scope = ScopeType.INHERIT, description = "Show stack traces with errors.")
    private boolean verbose;

    private Main() {}

    public static void main(String[] arguments) {
        System.exit(run(writerTo(FileDescriptor.out), writerTo(FileDescriptor.err), arguments));
    }

    static int run(PrintWriter out, PrintWriter err, String... arguments) {
        Main main = new Main();
        CommandLine commandLine = new CommandLine(main)
                .setOut(out)
                .setErr(err)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((failure, _) -> wrongUsage(failure, err))
                .setExecutionExceptionHandler((failure, _, _) -> main.failed(failure, err));
        int status = commandLine.execute(arguments);
        if (out.checkError() && status == ExitStatus.DONE) {
            err.println("pgahead: the result could not be written to standard output");
            status = ExitStatus.FAILED;
        }
        err.flush();
        return status;
    }

    private static int wrongUsage(ParameterException failure, PrintWriter err) {
        List<String> suggestions =
                failure instanceof UnmatchedArgumentException unmatched ? unmatched.getSuggestions() : List.of();
        err.println("pgahead: " + Text.printable(String.valueOf(failure.getMessage())));
        err.println((suggestions.isEmpty() ? "" : "Did you mean " + suggestions.getFirst() + "? ") + "See "
                + failure.getCommandLine().getCommandSpec().qualifiedName() + " --help.");
        return ExitStatus.WRONG_INPUT;
    }

    private int failed(Exception failure, PrintWriter err) {
        Throwable cause =
                failure instanceof UncheckedIOException && failure.getCause() != null ? failure.getCause() : failure;
        String message = switch (cause) {
            case FileSystemException file -> file.getFile() + ": " + InputFiles.reason(file);
            case BadInputException _, IOException _ -> String.valueOf(cause.getMessage());
            default -> "unexpected " + failure + "; run again with --verbose and report this";
        };
        err.println("pgahead: " + Text.printable(message));
        if (message.endsWith("Input/output error")) {
            err.println("The device reported an error; see the kernel's log (dmesg) before trusting it with data.");
        }
        if (verbose) {
            failure.printStackTrace(err);
        }
        return failure instanceof BadInputException ? ExitStatus.WRONG_INPUT : ExitStatus.FAILED;
    }

    private static PrintWriter writerTo(FileDescriptor descriptor) {
        return new PrintWriter(new FileOutputStream(descriptor), true, StandardCharsets.UTF_8);
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            Module module = Main.class.getModule();
            return new String[] {
                "pgahead "
                        + (module.isNamed()
                                ? module.getDescriptor().rawVersion().orElse("")
                                : "(unpackaged)")
            };
        }
    }
}
