package pgahead.cli;

import picocli.CommandLine.Command;

@Command(
        name = "warm",
        description = "See, save, restore or empty the page cache of a server's tables and indexes.",
        subcommands = {WarmStatusCommand.class, WarmSaveCommand.class, WarmLoadCommand.class, WarmEvictCommand.class})
final class WarmCommand {}
