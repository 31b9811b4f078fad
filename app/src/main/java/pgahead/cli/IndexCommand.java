package pgahead.cli;

import picocli.CommandLine.Command;

@Command(name = "index", description = "Prefetch for index scans.", subcommands = IndexFollowCommand.class)
final class IndexCommand {}
