package pgahead.benchmarks;

import static pgahead.util.Units.format;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import pgahead.measure.Samples;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.testbed.ScratchTestbed;
import pgahead.postgres.workload.ModelSuite;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
        name = "sql",
        description = "A default server's disk as measured through SQL, by turns with the probes on its host.")
final class SqlAgainstLocal implements Callable<Integer> {
    private static final List<String> WAYS = List.of("--size=512MB", "--read-only", "--sql-only");

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--size", description = "Of the table (default: 768MB).")
    private String size = "768MB";

    @Option(names = "--rounds", description = "Default: 3.")
    private int rounds = 3;

    @Option(names = "--pg-version", description = "Default: the newest installed.")
    private @Nullable Integer version;

    @Override
    public Integer call() throws Exception {
        ModelSuite suite = new ModelSuite(Units.parseBytes(size), false, 1);
        try (ScratchCluster cluster = ScratchCluster.create(
                Installation.choose(Optional.empty(), Optional.ofNullable(version), System.getenv()), directory)) {
            ScratchTestbed testbed = ScratchTestbed.load(cluster, suite, _ -> {});
            String server = "host=" + cluster.socketDirectory() + " user=" + ScratchCluster.USER + " dbname=postgres";
            Map<String, List<JsonNode>> results = new LinkedHashMap<>();
            for (int round = 0; round < rounds; round++) {
                for (String way : WAYS) {
                    cluster.start("autovacuum = off");
                    testbed.evict();
                    results.computeIfAbsent(way, _ -> new ArrayList<>())
                            .add(JsonProgram.pgahead("tune", "-d", server, way, "--time=10s")
                                    .output());
                }
            }
            results.forEach((way, runs) -> {
                System.out.println(format(
                        "%-13s random %s us, sequential %s us, %s IOPS from depth %s",
                        way,
                        median(runs, "random_read_us"),
                        median(runs, "sequential_read_us"),
                        median(runs, "peak_iops"),
                        median(runs, "saturating_depth")));
                runs.getLast()
                        .path("advice")
                        .valueStream()
                        .filter(advice -> advice.path("name").asString().matches("io_(min_|max_)?workers"))
                        .forEach(advice ->
                                System.out.println("  " + advice.path("name").asString() + " "
                                        + advice.path("value").asString() + ": "
                                        + advice.path("reason").asString()));
            });
        }
        return 0;
    }

    private static String median(List<JsonNode> runs, String field) {
        return Units.number(Samples.of(runs.stream()
                        .map(run -> run.path("storage").path(field).asDouble())
                        .toList())
                .median());
    }
}
