package pgahead.cli;

import java.io.PrintWriter;
import java.util.concurrent.Callable;
import pgahead.util.Printable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command's way to its user: results on standard output, and all else on standard error. */
abstract class Subcommand implements Callable<Integer> {
    @Spec
    CommandSpec command = CommandSpec.create();

    final PrintWriter out() {
        return command.commandLine().getOut();
    }

    final PrintWriter err() {
        return command.commandLine().getErr();
    }

    final void print(String result) {
        out().print(result);
        out().flush();
    }

    final void say(String message) {
        err().println("pgahead: " + Printable.of(message));
    }
}
