package pgahead.cli;

import java.util.List;
import java.util.function.Predicate;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;

/** The commands, in the order that help lists them. */
final class Commands {
    private static final List<Class<?>> ALL = List.of(
            AgentCommand.class,
            WatchCommand.class,
            TuneCommand.class,
            ProveCommand.class,
            ApplyCommand.class,
            IndexCommand.class,
            WalCommand.class,
            WarmCommand.class,
            ReportCommand.class,
            SweepCommand.class,
            IpcCommand.class);

    private Commands() {}

    /** Reading a command's options takes longer than all else in starting, so the unwanted ones get only their names. */
    static CommandLine addTo(CommandLine root, Predicate<String> isWanted) {
        for (Class<?> type : ALL) {
            Command command = type.getAnnotation(Command.class);
            if (isWanted.test(command.name())) {
                root.addSubcommand(type);
            } else {
                CommandSpec outline = CommandSpec.create();
                outline.usageMessage().description(command.description());
                root.addSubcommand(command.name(), outline);
            }
        }
        return root;
    }
}
