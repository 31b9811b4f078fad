package pgahead.cli;

import picocli.CommandLine.Command;

@Command(
        name = "index",
        description = "Prefetch for queries that wait for one page at a time.",
        subcommands = IndexFollowCommand.class)
final class IndexCommand {}
