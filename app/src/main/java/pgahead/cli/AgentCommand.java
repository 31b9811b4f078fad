package pgahead.cli;

import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgahead.agent.Agent;
import pgahead.agent.Duty;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.prefetch.budget.Budgets;
import pgahead.util.BadInputException;
import pgahead.util.FollowerLog;
import pgahead.util.Service;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "agent",
        abbreviateSynopsis = true,
        description = {
            "Prefetch for queries and replay, keep the cache over restarts, and record history, until stopped.",
            "Run one for each cluster, as the server's user; it may start before the server. It connects through the server's own socket, to the database postgres unless -d names the application's. With -d alone it does what SQL allows."
        })
final class AgentCommand extends FollowCommand {
    @Option(
            names = "--state-dir",
            paramLabel = "DIR",
            description =
                    "Where to keep the history and the snapshot (default: systemd's StateDirectory, or a folder in ~/.local/state/pgahead).")
    private @Nullable Path stateDirectory;

    @Option(
            names = "--without",
            paramLabel = "DUTY",
            split = ",",
            description = "Leave out some of index, wal, warm and history.")
    private List<Duty> without = new ArrayList<>();

    @Option(
            names = "--save-every",
            paramLabel = "TIME",
            converter = Values.Interval.class,
            description = "How often to save a snapshot of the cache (default: 5min, or longer where saving is dear).")
    private @Nullable Duration saveEvery;

    @Mixin
    private PaidLimitOptions paid = new PaidLimitOptions();

    AgentCommand() {
        statusInterval = Duration.ofMinutes(5);
    }

    @Override
    Service follower(Budgets budgets, PrometheusRegistry metrics, FollowerLog log) throws IOException {
        if (namedDirectory().isEmpty() && !connection.isGiven()) {
            throw new BadInputException("name the server's data directory with -D, or a managed server with -d");
        }
        Optional<DataDirectory> data = namedDirectory().isPresent() ? Optional.of(dataDirectory()) : Optional.empty();
        Map<String, String> defaults =
                new HashMap<>(data.map(DataDirectory::socketVariables).orElse(Map.of()));
        data.ifPresent(_ -> defaults.put("PGDATABASE", "postgres"));
        return Agent.service(
                new Agent.Request(
                        data,
                        connection.connector(defaults, err()),
                        connection.isGiven(),
                        Optional.ofNullable(stateDirectory),
                        Set.copyOf(without),
                        Optional.ofNullable(saveEvery),
                        rates.limit(),
                        paid.limit(),
                        metricsAddress != null),
                budgets,
                metrics,
                log);
    }
}
