package pgahead.benchmarks;

import static pgahead.util.Units.format;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import pgahead.measure.Samples;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.Installation;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.util.Units;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

/**
 * The queries are cached, and each is timed under several candidates that cannot matter to it: functions hide their plans, and a
 * concurrency does nothing for pages in shared buffers. For the true 2×, one function does twice its work at a low page cost.
 */
@Command(name = "verdicts", description = "How often prove claims a false difference, and finds a true 2×.")
final class ProofVerdicts implements Callable<Integer> {
    private static final String SCHEMA = """
            CREATE TABLE notes AS SELECT n AS id, n % 100 AS kind, md5(n::text) AS note FROM generate_series(1, 60000) AS n;
            CREATE INDEX ON notes (id);
            CREATE FUNCTION digest(rows int) RETURNS text STABLE LANGUAGE plpgsql
                AS 'BEGIN RETURN (SELECT max(md5(n::text)) FROM generate_series(1, rows) AS n); END';
            CREATE FUNCTION note_of(wanted int) RETURNS text STABLE LANGUAGE plpgsql
                AS 'BEGIN RETURN (SELECT note FROM notes WHERE id = wanted); END';
            ANALYZE notes""";

    private static final String UNCHANGED = """
            SELECT kind, count(*) FROM notes GROUP BY kind;
            SELECT note FROM notes ORDER BY note LIMIT 10;
            SELECT count(note_of(n)) FROM generate_series(1, 500) AS n;
            SELECT note_of(17);
            """;

    private static final String SAME_WORK = "-- name: digest\nSELECT digest(10000);";
    private static final String DOUBLE_WORK =
            "-- name: digest\nSELECT digest(CASE WHEN current_setting('random_page_cost')::float < 2 THEN 20000 ELSE 10000 END);";

    @Parameters(paramLabel = "DIR")
    private Path directory = Path.of(".");

    @Option(names = "--runs", description = "Of each kind (default: 20).")
    private int runs = 20;

    @Option(names = "--time", description = "For each run (default: 30s).")
    private String time = "30s";

    @Option(names = "--busy-cores", split = ",", description = "Processes that spin meanwhile (default: 0,1).")
    private List<Integer> busyCoreCounts = List.of(0, 1);

    @Override
    public Integer call() throws Exception {
        try (ScratchCluster cluster = ScratchCluster.create(
                Installation.choose(Optional.empty(), Optional.empty(), System.getenv()), directory)) {
            cluster.start("random_page_cost = 1.1\nautovacuum = off\n");
            try (Session session = cluster.connect()) {
                session.execute(SCHEMA);
            }
            Path unchanged = Files.writeString(cluster.socketDirectory().resolve("same.sql"), UNCHANGED + SAME_WORK);
            Path doubled = Files.writeString(cluster.socketDirectory().resolve("double.sql"), UNCHANGED + DOUBLE_WORK);
            for (int busyCores : busyCoreCounts) {
                List<JsonNode> alike = new ArrayList<>();
                List<JsonNode> apart = new ArrayList<>();
                try (BusyCores _ = new BusyCores(busyCores)) {
                    for (int run = 0; run < runs; run++) {
                        alike.add(prove(cluster, unchanged));
                        apart.add(prove(cluster, doubled));
                    }
                }
                System.out.println(format(
                        "%d busy: of %d runs, %d claimed a false difference (outcomes %s, %s s each); %d proved the true 2× (%s s each)",
                        busyCores,
                        runs,
                        alike.stream().filter(ProofVerdicts::claimsADifference).count(),
                        alike.stream()
                                .collect(Collectors.groupingBy(
                                        result -> result.path("outcome").asString(), Collectors.counting())),
                        medianSeconds(alike),
                        apart.stream().filter(ProofVerdicts::provesTheGain).count(),
                        medianSeconds(apart)));
            }
        }
        return 0;
    }

    private JsonNode prove(ScratchCluster cluster, Path queries) throws Exception {
        return JsonProgram.pgahead(
                        "prove", "-d", cluster.connectionString(), "--queries", queries.toString(), "--time", time)
                .output();
    }

    /** Any interval anywhere in the result that leaves out 1. */
    private static boolean claimsADifference(JsonNode result) {
        return result.findParents("low").stream()
                .anyMatch(ratio ->
                        ratio.path("low").asDouble() > 1 || ratio.path("high").asDouble() < 1);
    }

    private static boolean provesTheGain(JsonNode result) {
        return result.path("outcome").asString().equals("proved")
                && result.at("/change_request/queries")
                        .valueStream()
                        .anyMatch(query -> query.path("name").asString().equals("digest")
                                && query.path("effect").asString().equals("faster"));
    }

    private static String medianSeconds(List<JsonNode> results) {
        return Units.number(Samples.of(results.stream()
                        .map(result -> result.at("/setup/seconds").asDouble())
                        .toList())
                .median());
    }
}
