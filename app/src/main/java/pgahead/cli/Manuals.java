package pgahead.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;
import pgahead.output.json.Provenance;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Writes each command's help and man page, and the shell completion, at build time, from the commands themselves. */
final class Manuals {
    private Manuals() {}

    static void writeTo(Path directory) throws IOException {
        Files.createDirectories(directory);
        CommandLine root = Main.commandLine(_ -> true);
        write(root, directory);
        Files.writeString(directory.resolve("completion.bash"), AutoComplete.bash(root.getCommandName(), root));
    }

    private static void write(CommandLine command, Path directory) throws IOException {
        String name = command.getCommandSpec().qualifiedName("-");
        Files.writeString(directory.resolve(name + ".txt"), command.getUsageMessage(CommandLine.Help.Ansi.OFF));
        Files.writeString(directory.resolve(name + ".1"), manPage(command));
        for (CommandLine subcommand : command.getSubcommands().values()) {
            write(subcommand, directory);
        }
    }

    /** picocli's own generator writes AsciiDoc, which would take a Ruby runtime to turn into these few macros. */
    private static String manPage(CommandLine line) {
        CommandSpec command = line.getCommandSpec();
        String name = command.qualifiedName("-");
        StringBuilder page = new StringBuilder(
                ".TH " + name.toUpperCase(Locale.ROOT) + " 1 \"\" \"pgahead " + Provenance.version() + "\"\n.ad l\n");
        page.append(".SH NAME\n" + roff(name + " - " + command.usageMessage().description()[0]));
        page.append(".SH SYNOPSIS\n"
                + roff(line.getHelp()
                        .synopsis(0)
                        .replaceAll("\u001B\\[\\d+m", "")
                        .replaceAll("\\s+", " ")));
        page.append(".SH DESCRIPTION\n"
                + roff(String.join(" ", command.usageMessage().description())));
        if (!command.subcommands().isEmpty()) {
            page.append(".SH COMMANDS\n");
            command.subcommands().values().stream()
                    .map(CommandLine::getCommandSpec)
                    .forEach(next -> page.append(item(
                            next.qualifiedName("-") + "(1)", next.usageMessage().description())));
        }
        page.append(".SH OPTIONS\n");
        Stream.<ArgSpec>concat(command.positionalParameters().stream(), command.options().stream())
                .forEach(argument -> page.append(item(label(argument), argument.description())));
        page.append(".SH EXIT STATUS\n");
        command.root().usageMessage().exitCodeList().forEach((status, meaning) -> page.append(item(status, meaning)));
        return page.append(".SH SEE ALSO\n" + roff("pgahead(1), and the manual in share/doc/pgahead."))
                .toString();
    }

    private static String label(ArgSpec argument) {
        return argument instanceof OptionSpec option
                ? String.join(", ", option.names()) + (option.arity().max() > 0 ? " " + option.paramLabel() : "")
                : argument.paramLabel();
    }

    private static String item(String term, String... description) {
        return ".TP\n.B " + roff(term) + roff(String.join(" ", description).replace("%%", "%"));
    }

    private static String roff(String text) {
        return "\\&" + text.strip().replace("\\", "\\e").replace("-", "\\-") + "\n";
    }
}
