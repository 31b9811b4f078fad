package pgahead.cli;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import pgahead.cache.ClusterFiles;
import pgahead.config.DataDirectory;
import pgahead.report.WarmText;
import pgahead.sql.Session;
import pgahead.warm.CacheStatus;
import pgahead.warm.Catalog;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        abbreviateSynopsis = true,
        description = "Show what share of each table and index is in the page cache; by name with -d.")
final class WarmStatusCommand extends Subcommand {
    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Mixin
    private ConnectionOptions connection = new ConnectionOptions();

    @Mixin
    private RelationOptions relations = new RelationOptions();

    @Option(names = "--all", description = "List the system catalogs one by one too.")
    private boolean all;

    @Mixin
    private ResultOptions output = new ResultOptions();

    @Override
    public Integer call() throws IOException {
        output.checkBeforeMeasuring();
        DataDirectory data = cluster.dataDirectory();
        List<Catalog.Relation> chosen = relations.resolve(data, connection, err());
        CacheStatus status;
        try (Session session = connection.isGiven() && chosen.isEmpty() ? connection.openTo(data, err()) : null) {
            status = CacheStatus.take(
                    ClusterFiles.of(data),
                    session == null ? Optional.empty() : Optional.of(new Catalog(session)),
                    chosen);
        }
        output.deliver(status, WarmText.status(status, all || relations.isGiven()));
        return ExitStatus.DONE;
    }
}
