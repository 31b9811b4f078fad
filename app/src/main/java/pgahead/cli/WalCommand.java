package pgahead.cli;

import picocli.CommandLine.Command;

@Command(
        name = "wal",
        description = "Inspect WAL, or prefetch ahead of its replay.",
        subcommands = {WalInspectCommand.class, WalFollowCommand.class})
final class WalCommand {}
