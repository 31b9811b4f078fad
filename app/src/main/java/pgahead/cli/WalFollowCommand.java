package pgahead.cli;

import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.prefetch.budget.Budgets;
import pgahead.replay.Replay;
import pgahead.replay.follow.ReplayPredictor;
import pgahead.util.FollowerLog;
import pgahead.util.Service;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "follow",
        abbreviateSynopsis = true,
        description = {
            "Prefetch what replay will read, on a standby or during crash recovery, until stopped.",
            "It only reads, and may start before the server. Without -d it watches the startup process."
        })
final class WalFollowCommand extends FollowCommand {
    @Option(
            names = "--archive",
            paramLabel = "DIR",
            description =
                    "A directory of coming segments: plain, gzip, lz4 or zstd (default: the archive or the backup tool's spool that restore_command uses).")
    private @Nullable Path archive;

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            converter = Values.Memory.class,
            description = "The most page cache to fill ahead of replay (default: a quarter of what is available).")
    private @Nullable Long memoryBytes;

    @Override
    Service follower(Budgets budgets, PrometheusRegistry metrics, FollowerLog log) throws IOException {
        ReplayPredictor.Request request = new ReplayPredictor.Request(
                dataDirectory(),
                connection.connectorIfGiven(err()),
                Optional.ofNullable(archive),
                Values.given(memoryBytes));
        return Replay.follower(request, budgets, metrics, log);
    }
}
