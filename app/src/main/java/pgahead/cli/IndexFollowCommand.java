package pgahead.cli;

import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import pgahead.index.Index;
import pgahead.prefetch.budget.Budgets;
import pgahead.util.FollowerLog;
import pgahead.util.Service;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "follow",
        abbreviateSynopsis = true,
        description = {
            "Prefetch the pages that the server's index scans are about to read, until stopped.",
            "It only reads, and may start before the server. Run it as the server's user. With -d its log names the indexes. --relation learns indexes at the start, and not when a scan first needs them."
        })
final class IndexFollowCommand extends FollowCommand {
    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            converter = Values.Memory.class,
            description = "The most memory for what is learned of indexes (default: 64MB, for about 4 GB of indexes).")
    private long memoryBytes = 64 * Units.MB;

    @Mixin
    private RelationOptions relations = new RelationOptions();

    @Override
    Service follower(Budgets budgets, PrometheusRegistry metrics, FollowerLog log) throws IOException {
        Index.Request request = new Index.Request(
                dataDirectory(), connection.connectorIfGiven(err()), relations.resolve(warm()), memoryBytes);
        return Index.follower(request, budgets, metrics, log);
    }
}
