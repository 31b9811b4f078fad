package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.scratch.Standbys;
import pgahead.testkit.PageCache;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * What has been released is still printed, and what the released build stored still opens. Never write the samples again:
 * they stand for the files that users keep.
 */
class ReleasedOutputIT {
    private static final Path SAMPLES = Path.of("src/test/resources/pgahead/result");
    private static final Path TUNED_SERVER = SAMPLES.resolve("tune-server-format-1.json");
    private static final String SETTINGS = """
            fsync = off
            autovacuum = off
            full_page_writes = off
            shared_buffers = 16MB
            shared_preload_libraries = pg_stat_statements
            """;

    private static final int MOST_SCANS = 2000;

    private static ScratchCluster server;

    @TempDir
    Path directory;

    @BeforeAll
    static void start() throws IOException {
        server = Servers.cluster(18);
        server.start(SETTINGS + "random_page_cost = 1\n");
        Servers.sql(
                server,
                "CREATE EXTENSION pg_buffercache",
                "CREATE EXTENSION pg_stat_statements",
                "CREATE TABLE orders WITH (fillfactor = 10) AS"
                        + " SELECT g AS id, g * 7919 % 1000 AS customer, repeat('x', 700) FROM generate_series(1, 4000) g",
                "CREATE INDEX ON orders (customer)",
                "VACUUM ANALYZE orders",
                "CHECKPOINT",
                "CREATE ROLE analyst",
                "ALTER ROLE analyst SET random_page_cost = 3");
    }

    @AfterAll
    static void stop() throws IOException {
        if (server != null) {
            server.close();
        }
    }

    @Test
    void tuneOfADirectory() throws IOException {
        assertJson("tune", "tune", directory, "--time", "2s", "--size", "16MB", "--pg-version", 18);
    }

    @Test
    void tuneOfAServer() throws IOException {
        JsonNode result = assertJson(
                "tune-server",
                "tune",
                "--profile",
                TUNED_SERVER,
                "-d",
                server.connectionString(),
                "--cache-hit",
                "50%");
        JsonNode sample = read(TUNED_SERVER);
        for (String path : List.of(
                "/server", "/storage/depth_curve", "/tablespaces/0/names", "/tablespaces/0/storage/depth_curve")) {
            assertThat(result.at(path).toString())
                    .isEqualTo(sample.requiredAt(path).toString());
        }
    }

    @Test
    void proveOnAScratchCluster() throws IOException {
        Path profile = SAMPLES.resolve("tune-format-1.json");
        assertJson(
                "prove",
                "prove",
                directory,
                "--time",
                "15s",
                "--size",
                "8MB",
                "--pg-version",
                18,
                "--profile",
                profile);
    }

    @Test
    void proveOnAServer() throws IOException {
        Path queries =
                Files.writeString(directory.resolve("queries"), "SELECT sum(id) FROM orders WHERE customer < 300;");
        assertJson(
                "prove-server",
                "prove",
                "-d",
                server.connectionString(),
                "--queries",
                queries,
                "--time",
                "4s",
                "--profile",
                TUNED_SERVER);
    }

    @Test
    void sweepAndIpc() throws IOException {
        List<Object> sweep = List.of(
                "sweep",
                directory,
                "--size",
                "8MB",
                "--pattern",
                "random",
                "--fraction",
                "5%",
                "--depth",
                4,
                "--runs",
                1);
        assertJson("sweep", sweep.toArray());
        String[] columns = Launcher.call(Stream.concat(sweep.stream(), Stream.of("--format", "csv"))
                        .toArray())
                .out()
                .split("\n", -1)[0]
                .split(",", -1);
        Released.assertLinesKept(
                "sweep-csv",
                IntStream.range(0, columns.length)
                        .mapToObj(index -> (index < 9 ? "0" : "") + (index + 1) + " " + columns[index])
                        .toList());
        assertJson("ipc", "ipc", "--time", "1s");
    }

    @Test
    void walInspectAndWarm() throws IOException {
        Path data = server.dataDirectory();
        Path snapshot = directory.resolve("cache");
        // Another test's checkpoint may have left no WAL that changes a relation.
        Servers.sql(server, "CREATE TABLE lately AS SELECT 1");
        assertJson("wal-inspect", "wal", "inspect", data);
        assertJson("warm-status", "warm", "status", "-D", data, "-d", server.connectionString());
        assertJson("warm-save", "warm", "save", snapshot, "-D", data, "-d", server.connectionString());
        assertJson("warm-load", "warm", "load", snapshot, "-D", data);
    }

    @Test
    void watch() throws IOException {
        assertJson("watch", "watch", "-d", server.connectionString(), "--time", "1s");
    }

    @ParameterizedTest
    @CsvSource({"wal, not in recovery", "index, watching the server"})
    void metricsOfAFollower(String kind, String atWork) throws Exception {
        Launcher follower = new Launcher(List.of(), kind, "follow", "-D", server.dataDirectory(), "--metrics", 0);
        try {
            follower.awaitProgress(atWork);
            assertThat(Released.metricsMissingFrom(follower.metrics(), kind + "-follow"))
                    .isEmpty();
        } finally {
            follower.process.destroy();
        }
        assertThat(follower.await().status()).isZero();
    }

    /** Some gauges appear only once the samples have caught a read, so a standby's workers are kept reading until then. */
    @Test
    void metricsOfWatch() throws Exception {
        try (ScratchCluster standby = Standbys.of(server)) {
            standby.start(SETTINGS + Standbys.settings(server));
            Path table = standby.dataDirectory().resolve(Servers.sql(standby, "SELECT pg_relation_filepath('orders')"));
            Launcher watch = new Launcher(List.of(), "watch", "-d", standby.connectionString(), "--metrics", 0);
            try {
                List<String> missing = Released.metricsMissingFrom("", "watch", "watch-standby");
                for (int scans = 0; scans < MOST_SCANS && !missing.isEmpty(); scans++) {
                    PageCache.evict(table);
                    Servers.sql(standby, "SELECT sum(id) FROM orders");
                    missing = Released.metricsMissingFrom(watch.metrics(), "watch", "watch-standby");
                }
                assertThat(missing).isEmpty();
            } finally {
                watch.process.destroy();
            }
            assertThat(watch.await().status()).isZero();
        }
    }

    @Test
    void exitStatuses() {
        assertThat(Launcher.call("--version").status()).isZero();
        Launcher.call("apply", TUNED_SERVER, "-h", directory, "--yes").assertFailed(1, "pgahead: ");
        Launcher.call("tune", "--no-such-option").assertFailed(2, "--no-such-option");
        Launcher.call("report", directory.resolve("absent"), "-o", directory.resolve("page"))
                .assertFailed(2, "absent");
        assertThat(Launcher.call("tune", "/dev/shm", "--time", "1s", "--size", "8MB")
                        .status())
                .isEqualTo(3);
    }

    @Test
    void writesAnUndoRecordAndFollowsAStoredOne() throws IOException {
        String identifier = Servers.sql(server, "SELECT system_identifier FROM pg_control_system()");
        String port = Servers.sql(server, "SHOW port");
        Path undo = Files.createDirectory(directory.resolve("undo"));
        String written = "SELECT name || '=' || setting FROM pg_file_settings WHERE sourcefile LIKE '%auto.conf'";

        Path record = adopt(SAMPLES.resolve("undo-format-1.json"), undo.resolve("0.undo.json"), identifier, port);
        Servers.sql(server, "SET allow_in_place_tablespaces = on", "CREATE TABLESPACE archive LOCATION ''");
        for (JsonNode change : read(record).get("changes")) {
            String value =
                    change.get("name").asString() + " = '" + change.get("after").asString() + "'";
            Servers.sql(
                    server,
                    change.get("tablespace").isNull()
                            ? "ALTER SYSTEM SET " + value
                            : "ALTER TABLESPACE archive SET (" + value + ")");
        }
        apply("--undo", undo);
        assertThat(Servers.sql(server, written)).isEqualTo("effective_io_concurrency=2");
        assertThat(Servers.sql(server, "SELECT count(spcoptions) FROM pg_tablespace"))
                .isEqualTo("0");

        apply(adopt(TUNED_SERVER, directory.resolve("tune.json"), identifier, port), undo);
        try (Stream<Path> files = Files.list(undo)) {
            Released.assertFieldsKept(
                    "undo",
                    read(files.filter(file -> file.toString().endsWith(".undo.json"))
                            .findAny()
                            .orElseThrow()));
        }
        Servers.sql(server, "ALTER SYSTEM RESET ALL", "DROP TABLESPACE archive");
        server.start(SETTINGS);
    }

    @Test
    void followsTheLastReleasesUndoRecord() throws IOException {
        Path undo = Files.createDirectory(directory.resolve("undo"));
        Path record = adopt(
                Released.SAMPLES.resolve("undo.json"),
                undo.resolve("0.undo.json"),
                Servers.sql(server, "SELECT system_identifier FROM pg_control_system()"),
                Servers.sql(server, "SHOW port"));
        for (JsonNode change : read(record).get("changes")) {
            Servers.sql(
                    server,
                    "ALTER SYSTEM SET " + change.get("name").asString() + " = '"
                            + change.get("after").asString() + "'");
        }
        String written = "SELECT count(*) FROM pg_file_settings WHERE sourcefile LIKE '%auto.conf'";
        assertThat(Servers.sql(server, written)).isEqualTo("3");

        apply("--undo", undo);
        assertThat(Servers.sql(server, written)).isEqualTo("0");
    }

    @ParameterizedTest
    @CsvSource({
        "tune-server-format-1.json, archive",
        "prove-server-format-1.json, old_orders",
        "wal-inspect-format-1.json, 1663/5/",
        "warm-status-format-1.json, public.orders"
    })
    void reportsAStoredResult(String sample, String words) {
        Path page = directory.resolve("page.html");
        Launcher.Ended ended = Launcher.call("report", SAMPLES.resolve(sample), "-o", page);
        assertThat(ended.status()).as(ended.err()).isZero();
        assertThat(page).content(StandardCharsets.UTF_8).contains(words);
    }

    /** The cluster has only its control file left, so every block of the snapshot is counted as missing. */
    @Test
    void readsAStoredSnapshotToItsEnd() throws IOException {
        Files.writeString(directory.resolve("PG_VERSION"), "18\n");
        Files.createDirectory(directory.resolve("base"));
        Files.copy(
                SAMPLES.resolve("snapshot-format-1.pg_control"),
                Files.createDirectory(directory.resolve("global")).resolve("pg_control"));
        JsonNode loaded = Launcher.call("warm", "load", SAMPLES.resolve("snapshot-format-1"), "-D", directory, "--json")
                .json();
        assertThat(loaded.get("missing_blocks").asInt()).isEqualTo(34_947);
        assertThat(loaded.get("dropped_files").asInt()).isEqualTo(790);
    }

    private static JsonNode assertJson(String list, Object... arguments) throws IOException {
        JsonNode result = Launcher.call(
                        Stream.concat(Stream.of(arguments), Stream.of("--json")).toArray())
                .json();
        Released.assertFieldsKept(list, result);
        return result;
    }

    private static void apply(Object what, Path undo) {
        Launcher.Ended ended =
                Launcher.call("apply", what, "-d", server.connectionString(), "--yes", "--undo-dir", undo);
        assertThat(ended.status()).as(ended.err()).isZero();
    }

    /** Copies a sample, with this server in place of the one that it names. */
    private static Path adopt(Path sample, Path copy, String identifier, String port) throws IOException {
        JsonNode old = read(sample).get("server");
        return Files.writeString(
                copy,
                Files.readString(sample)
                        .replace(old.get("system_identifier").toString(), '"' + identifier + '"')
                        .replace(old.get("data_directory").toString(), "\"" + server.dataDirectory() + '"')
                        .replace("\"port\": " + old.get("port"), "\"port\": " + port));
    }

    private static JsonNode read(Path file) throws IOException {
        return new JsonMapper().readTree(Files.readString(file));
    }
}
