package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.URL;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgahead.testkit.Needs;
import pgahead.util.Units;
import tools.jackson.databind.json.JsonMapper;

/** The packaged dashboard and alert rules, against a real Prometheus. */
final class Monitoring {
    private static final Path PACKAGED = Path.of("../packaging/monitoring").toAbsolutePath();

    private Monitoring() {}

    static String program(String name) {
        Optional<Path> found = Stream.of(System.getenv("PATH").split(":", -1))
                .map(directory -> Path.of(directory, name))
                .filter(Files::isExecutable)
                .findFirst();
        Needs.that(found.isPresent(), name + ", which ./check installs");
        return found.orElseThrow().toString();
    }

    /** The agent must be beside a standby, or replay's panels are empty. The test's time limit ends the wait for a query that finds nothing. */
    static void assertEveryQueryFinds(Launcher agent, Path directory) throws Exception {
        agent.awaitProgress("/metrics");
        String instance = agent.errSoFar().replaceFirst("(?s).*http://(\\S+)/metrics.*", "$1");
        Path configuration = Files.writeString(
                Files.createDirectory(directory).resolve("prometheus.yml"),
                Units.format("""
                global: {scrape_interval: 500ms}
                rule_files: ['%s']
                scrape_configs: [{job_name: pgahead, static_configs: [{targets: ['%s']}]}]
                """, PACKAGED.resolve("alerts.yml"), instance));
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        Path log = directory.resolve("log");
        Process prometheus = new ProcessBuilder(
                        program("prometheus"),
                        "--config.file=" + configuration,
                        "--storage.tsdb.path=" + directory.resolve("data"),
                        "--web.listen-address=127.0.0.1:" + port)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            while (!Files.readString(log).contains("Server is ready")) {
                assertThat(prometheus.isAlive()).as(Files.readString(log)).isTrue();
                Thread.sleep(50);
            }
            List<String> queries = new ArrayList<>(new JsonMapper()
                    .readTree(PACKAGED.resolve("dashboard.json"))
                    .findValuesAsString("expr"));
            assertThat(queries).hasSizeGreaterThan(10);
            Pattern.compile("pgahead_\\w+(\\{[^}]*})?")
                    .matcher(Files.readString(PACKAGED.resolve("alerts.yml")))
                    .results()
                    .forEach(series -> queries.add(series.group()));
            for (String query : queries) {
                awaitResult(port, query.replace("$instance", instance).replace("$__rate_interval", "1m"));
            }
        } finally {
            prometheus.destroyForcibly().waitFor();
        }
    }

    private static void awaitResult(int port, String query) throws IOException {
        URL address = URI.create("http://127.0.0.1:" + port + "/api/v1/query?query="
                        + URLEncoder.encode(query, StandardCharsets.UTF_8))
                .toURL();
        while (new JsonMapper()
                .readTree(Resources.toByteArray(address))
                .at("/data/result")
                .isEmpty()) {
            assertThat(Thread.currentThread().isInterrupted())
                    .as("nothing was found by " + query)
                    .isFalse();
            LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
        }
    }
}
