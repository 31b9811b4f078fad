package pgahead.cli;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.function.Predicate;
import pgahead.output.json.Provenance;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Printable;
import pgahead.util.UntrustedException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point: dispatches to a command, and turns any failure into a line or two and an exit status. */
@Command(
        name = "pgahead",
        description = "Measure storage as PostgreSQL reads it, advise and prove I/O settings, and prefetch.",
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

    @Option(names = "--help", scope = ScopeType.INHERIT, usageHelp = true, description = "Show this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            scope = ScopeType.INHERIT,
            versionHelp = true,
            description = "Show the version.")
    boolean version;

    private Main() {}

    public static void main(String[] arguments) {
        System.exit(run(writerTo(FileDescriptor.out), writerTo(FileDescriptor.err), arguments));
    }

    static CommandLine commandLine(Predicate<String> isWanted) {
        return Values.withTypes(Commands.addTo(new CommandLine(new Main()), isWanted));
    }

    static int run(PrintWriter out, PrintWriter err, String... arguments) {
        CommandLine commandLine = commandLine(List.of(arguments)::contains);
        Main main = commandLine.getCommand();
        commandLine
                .setOut(out)
                .setErr(err)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((failure, _) -> wrongUsage(failure, err))
                .setExecutionExceptionHandler((failure, _, _) -> main.failed(failure, err));
        // Before other words -h names a host, as it does in psql; with none after it, it can only ask for help.
        String[] meant = arguments.clone();
        if (meant.length > 0 && meant[meant.length - 1].equals("-h")) {
            meant[meant.length - 1] = "--help";
        }
        int status;
        try {
            status = commandLine.execute(meant);
        } catch (OutOfMemoryError | LinkageError | InternalError | ServiceConfigurationError exhausted) {
            status = main.failed(exhausted, err);
        }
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
        err.println("pgahead: " + Printable.of(withoutPasswords(String.valueOf(failure.getMessage()))));
        err.println((suggestions.isEmpty() ? "" : "Did you mean " + suggestions.getFirst() + "? ") + "See "
                + failure.getCommandLine().getCommandSpec().qualifiedName() + " --help.");
        return ExitStatus.WRONG_INPUT;
    }

    private int failed(Throwable failure, PrintWriter err) {
        Throwable cause =
                failure instanceof UncheckedIOException && failure.getCause() != null ? failure.getCause() : failure;
        String message = switch (cause) {
            case IOException io -> InputFiles.describe(io);
            case BadInputException _, UntrustedException _ -> String.valueOf(cause.getMessage());
            case OutOfMemoryError _ ->
                "out of memory (" + cause.getMessage()
                        + "); raise the limit on memory or processes, or -Xmx in PGAHEAD_JAVA_OPTIONS";
            default -> "unexpected " + failure + "; run again with --verbose and report this";
        };
        err.println("pgahead: " + Printable.of(withoutPasswords(message)));
        if (message.endsWith("Input/output error")) {
            err.println("The device reported an error; see the kernel's log (dmesg) before trusting it with data.");
        }
        if (verbose) {
            StringWriter trace = new StringWriter();
            failure.printStackTrace(new PrintWriter(trace));
            err.print(withoutPasswords(trace.toString()));
        }
        return switch (failure) {
            case BadInputException _ -> ExitStatus.WRONG_INPUT;
            case UntrustedException _ -> ExitStatus.UNTRUSTED;
            default -> ExitStatus.FAILED;
        };
    }

    /** A connection string that was given in the wrong place is quoted back, as a path or an unknown argument. */
    private static String withoutPasswords(String message) {
        return message.replaceAll("(?i)(postgres\\w*:/+[^:\\s]*:)\\S*@", "$1***@")
                .replaceAll("(?i)(password\\s*=).*", "$1***");
    }

    private static PrintWriter writerTo(FileDescriptor descriptor) {
        return new PrintWriter(new FileOutputStream(descriptor), true, StandardCharsets.UTF_8);
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"pgahead " + Provenance.version()};
        }
    }
}
