package pgahead.cli;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import pgahead.index.Index;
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

    @Mixin
    private RateOptions rates = new RateOptions();

    @Override
    void follow(Optional<InetSocketAddress> metricsAddress, BooleanSupplier stopped) throws IOException {
        Index.Request request = new Index.Request(
                dataDirectory(),
                connection.connectorIfGiven(err()),
                relations.resolve(warm()),
                memoryBytes,
                rates.limit(),
                statusInterval);
        Index.follow(request, metricsAddress, this::say, stopped);
    }
}
