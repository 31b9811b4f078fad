package pgahead.benchmarks;

import static pgahead.util.Units.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

/** An application's load is logged once on a cold server with pgtune's values. Each proof then starts from a cold server again. */
@Command(name = "cold-proofs", description = "What prove -d --log finds of an application, run after run.")
final class ColdProofs implements Callable<Integer> {
    private static final String CONFIGURATION = """
            random_page_cost = 1.1
            effective_io_concurrency = 200
            maintenance_io_concurrency = 100
            log_min_duration_statement = 100
            wal_level = minimal
            max_wal_senders = 0
            max_wal_size = 128MB
            """;

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--schema", required = true, description = "A file for psql that makes the application's tables.")
    private Path schema = Path.of("");

    @Option(names = "--script", required = true, paramLabel = "FILE[@WEIGHT]", description = "Its load, for pgbench.")
    private List<String> scripts = new ArrayList<>();

    @Option(names = "--runs", description = "Quiet, and as many busy (default: 5).")
    private int runs = 5;

    @Option(names = "--time", description = "For each run (default: 60s).")
    private String time = "60s";

    @Option(names = "--pg-version", description = "Default: the newest installed.")
    private @Nullable Integer version;

    @Override
    public Integer call() throws Exception {
        Installation installation =
                Installation.choose(Optional.empty(), Optional.ofNullable(version), System.getenv());
        try (ScratchCluster cluster = ScratchCluster.create(installation, directory)) {
            cluster.start(CONFIGURATION);
            run(installation, "psql", List.of("-q", "-v", "ON_ERROR_STOP=1", "-f", schema.toString()), cluster);
            restartCold(cluster);
            run(
                    installation,
                    "pgbench",
                    Stream.concat(
                                    Stream.of("-n", "-M", "prepared", "-c", "4", "-T", "30"),
                                    scripts.stream().map(script -> "--file=" + script))
                            .toList(),
                    cluster);
            Path log = Files.writeString(cluster.socketDirectory().resolve("load.log"), cluster.log());
            for (int run = 0; run < 2 * runs; run++) {
                restartCold(cluster);
                try (BusyCores _ = new BusyCores(run % 2)) {
                    report(
                            run % 2,
                            JsonProgram.pgahead(
                                            "prove",
                                            "-d",
                                            cluster.connectionString(),
                                            "--log",
                                            log.toString(),
                                            "--time",
                                            time)
                                    .output());
                }
            }
        }
        return 0;
    }

    private static void report(int busyCores, JsonNode result) {
        System.out.println(format(
                "%d busy, %.0f s, %s: %s",
                busyCores,
                result.at("/setup/seconds").asDouble(),
                result.path("outcome").asString(),
                result.at("/change_request/queries")
                        .valueStream()
                        .map(query -> query.path("name").asString() + " "
                                + query.path("effect").asString()
                                + (query.path("effect").asString().equals("faster")
                                        ? " "
                                                + Units.times(1
                                                        / query.at("/ratio/ratio")
                                                                .asDouble())
                                        : ""))
                        .collect(Collectors.joining("; "))));
    }

    private static void restartCold(ScratchCluster cluster) throws Exception {
        cluster.stop();
        Evictor.evictAll(cluster.dataDirectory());
        cluster.start(CONFIGURATION);
    }

    /** As this user, who can read the application's files. */
    private static void run(Installation installation, String program, List<String> arguments, ScratchCluster cluster)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(arguments);
        command.addFirst(installation.program(program).toString());
        command.add(cluster.connectionString());
        Process process = new ProcessBuilder(command)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        if (process.waitFor() != 0) {
            throw new IOException(command + " failed");
        }
    }
}
