package pgahead.cli;

import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import pgahead.index.Index;
import pgahead.prefetch.budget.Budgets;
import pgahead.util.FollowerLog;
import pgahead.util.Service;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "follow",
        abbreviateSynopsis = true,
        description = {
            "Prefetch the pages that index scans, joins, TOAST, updates and HNSW searches are about to read, until stopped.",
            "It only reads, and may start before the server. Run it as the server's user. It needs no connection. --relation learns indexes on expressions at the start, and not when a scan first needs them."
        })
final class IndexFollowCommand extends FollowCommand {
    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            converter = Values.Memory.class,
            description =
                    "The most memory for indexes that have to be learned, such as those on expressions (default: 64MB, for about 4 GB of them).")
    private long memoryBytes = Index.USUAL_MEMORY_BYTES;

    @Mixin
    private RelationOptions relations = new RelationOptions();

    @Override
    Service follower(Budgets budgets, PrometheusRegistry metrics, FollowerLog log) throws IOException {
        Index.Request request = new Index.Request(
                dataDirectory(), connection.connectorIfGiven(err()), relations.resolve(warm()), memoryBytes);
        return Index.follower(request, budgets, metrics, log);
    }
}
