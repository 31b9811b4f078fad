package pgahead.cli;

import picocli.CommandLine.Option;

/** A command that works on a cluster's files, or through SQL where those are out of reach. */
abstract class SnapshotCommand extends ClusterCommand {
    @Option(
            names = "--sql-only",
            description =
                    "Work through the server alone, even if PGDATA is set. This is the default with -d and no data directory.")
    private boolean sqlOnly;

    @Option(names = "--json", description = ResultOptions.JSON_HELP)
    boolean json;

    final boolean worksThroughSql() {
        return sqlOnly || (connection.isGiven() && namedDirectory().isEmpty());
    }
}
