package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.scratch.Standbys;
import pgahead.testkit.PageCache;
import pgahead.util.Units;
import tools.jackson.databind.JsonNode;

/** Real servers under loads whose cause is known. */
class WatchIT {
    private static final String SETTINGS = """
            fsync = off
            autovacuum = off
            shared_buffers = 32MB
            max_connections = 10
            max_wal_senders = 2
            max_parallel_workers_per_gather = 0
            shared_preload_libraries = pg_stat_statements
            """;
    /** Moves through the table, which is larger than shared buffers, so that each run reads. */
    private static IntFunction<String> scanOf(int keys) {
        return run -> Units.format(
                "SELECT sum(length(padding)) FROM t WHERE k BETWEEN %1$d AND %1$d + %2$d", run * keys % 12_000, keys);
    }

    @TempDir
    Path directory;

    /** Runs one query again and again, each time on evicted files if there are any. */
    private static final class Load implements AutoCloseable {
        private final AtomicBoolean going = new AtomicBoolean(true);
        private final FutureTask<Void> task;

        Load(ScratchCluster server, String settings, IntFunction<String> query, List<Path> evicted) {
            task = new FutureTask<>(() -> {
                try (Session session = server.connect()) {
                    session.execute("SET enable_seqscan = off; " + settings);
                    for (int run = 0; going.get(); run++) {
                        for (Path file : evicted) {
                            PageCache.evict(file);
                        }
                        session.execute(query.apply(run));
                    }
                }
                return null;
            });
            Thread.ofPlatform().start(task);
        }

        @Override
        public void close() {
            going.set(false);
            assertThat(task).succeedsWithin(Duration.ofMinutes(2));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {13, 16, 18, 19})
    void namesTheCauseOfEachLoad(int version) throws Exception {
        try (ScratchCluster server = Servers.cluster(version)) {
            server.start(SETTINGS
                    + (version == 18
                            ? "io_workers = 1\n"
                            : version == 19 ? "io_min_workers = 1\nio_max_workers = 1\n" : ""));
            Servers.sql(
                    server,
                    "CREATE ROLE monitor LOGIN IN ROLE pg_monitor",
                    "CREATE EXTENSION pg_stat_statements",
                    "CREATE TABLE t WITH (fillfactor = 10) AS SELECT abs(hashint4(n)) % 12000 AS k, repeat('x', 500) AS padding FROM generate_series(1, 12000) AS n",
                    "CREATE INDEX ON t (k)",
                    "VACUUM (FREEZE, ANALYZE) t",
                    "CHECKPOINT");
            List<Path> table =
                    List.of(server.dataDirectory().resolve(Servers.sql(server, "SELECT pg_relation_filepath('t')")));

            try (Load _ = new Load(server, "SET enable_bitmapscan = off", scanOf(2000), table)) {
                JsonNode result = watch(server, "--save", directory.resolve("before.json"));
                assertThat(causes(result)).as("%s", result).containsExactly("single-reads");
                assertThat(result.get("read_wait_share").asDouble()).isGreaterThan(0.3);
                assertThat(result.at("/queries/0/query").asString())
                        .isEqualTo("SELECT sum(length(padding)) FROM t WHERE k BETWEEN $1 AND $2 + $3");
                assertThat(result.at("/queries/0/relations/0").asString()).isEqualTo("t");
                assertThat(result.at("/queries/0/query_id").isNull()).isEqualTo(version == 13);
                assertThat(result.get("workers").isNull()).isEqualTo(version < 18);
                assertThat(result.at("/queries/0/name").asString()).isEqualTo("sum of t where k");
                assertThat(result.at("/disk/reads_per_s").asDouble()).isPositive();
                assertThat(result.at("/memory/state").asString()).isNotEqualTo("not-seen");
            }
            Servers.sql(server, "ALTER ROLE pgahead SET effective_io_concurrency = 0", "SELECT pg_stat_reset()");
            try (Load _ = new Load(server, "SET enable_indexscan = off", scanOf(600), table)) {
                JsonNode result = watch(server);
                assertThat(causes(result)).as("%s", result).containsExactly("low-concurrency");
            }
            if (version == 16) {
                Servers.sql(server, "ALTER TABLESPACE pg_default SET (effective_io_concurrency = 64)");
                try (Load _ = new Load(server, "SET enable_indexscan = off", scanOf(600), table)) {
                    JsonNode result = watch(server);
                    assertThat(result.at("/queries/0/reads/pattern").asString())
                            .as("%s", result)
                            .isEqualTo("bitmap");
                    assertThat(causes(result)).isEmpty();
                }
            }
            if (version >= 18) {
                Servers.sql(server, "ALTER ROLE pgahead SET effective_io_concurrency = 32");
                try (Load _ = new Load(server, "SET enable_indexscan = off", scanOf(2000), table)) {
                    JsonNode result = watch(server);
                    assertThat(causes(result)).as("%s", result).containsExactly("io-workers");
                    assertThat(result.at("/workers/count").asInt()).isOne();
                    assertThat(result.at("/workers/queue_wait_us").asDouble()).isPositive();

                    JsonNode step = result.get("steps")
                            .valueStream()
                            .filter(next -> next.get("action").asString().equals("raise-settings"))
                            .findFirst()
                            .orElseThrow();
                    Servers.sql(server, step.get("command").asString().split(";", 0));
                    Standbys.await(
                            server,
                            "(SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'io worker') = "
                                    + Integer.parseInt(
                                            step.at("/settings/0/value").asString()));
                }
            }
            try (Load _ = new Load(
                    server,
                    "",
                    _ -> "SELECT count(*) FROM generate_series(1, 50000), generate_series(1, 20) AS other",
                    List.of())) {
                JsonNode result = watch(
                        server, "--save", directory.resolve("after.json"), "--report", directory.resolve("watch.html"));
                assertThat(causes(result)).isEmpty();
                assertThat(result.get("answer").asString())
                        .startsWith("Reads are not the problem")
                        .contains("the processor");
            }
            assertThat(Launcher.call("report", directory.resolve("before.json"), directory.resolve("after.json"))
                            .out())
                    .contains("the load differed too much to tell");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {13, 19})
    void saysWhatHoldsReplayBack(int version) throws Exception {
        try (ScratchCluster primary = Servers.cluster(version)) {
            primary.start("fsync = off\n");
            Servers.sql(primary, "CREATE ROLE monitor LOGIN IN ROLE pg_monitor", "CREATE TABLE t AS SELECT 1 AS n");
            try (ScratchCluster standby = Standbys.of(primary)) {
                standby.start(Standbys.settings(primary) + "max_standby_streaming_delay = -1\n");
                Standbys.await(standby, "EXISTS (SELECT FROM pg_stat_wal_receiver WHERE status = 'streaming')");
                JsonNode level = watch(standby, "--time", "1s");
                assertThat(causes(level)).isEmpty();
                assertThat(level.get("answer").asString()).contains("replay keeps up");

                // As Aurora's readers do.
                Servers.sql(primary, "REVOKE ALL ON FUNCTION pg_last_wal_receive_lsn FROM PUBLIC");
                Standbys.awaitReplay(primary, standby);
                JsonNode refusing = watch(standby, "--time", "1s");
                assertThat(refusing.at("/replay/streaming").asBoolean()).isTrue();
                assertThat(refusing.get("warnings").valueStream().map(JsonNode::asString))
                        .containsExactly("The server refused pg_last_wal_receive_lsn, whose figures are left out.");
                Servers.sql(primary, "GRANT ALL ON FUNCTION pg_last_wal_receive_lsn TO PUBLIC");
                Standbys.awaitReplay(primary, standby);

                Servers.sql(standby, "SELECT pg_wal_replay_pause()");
                Servers.sql(primary, "INSERT INTO t VALUES (2)");
                assertThat(causes(watch(standby, "--time", "1s"))).containsExactly("replay-paused");
                Servers.sql(standby, "SELECT pg_wal_replay_resume()");

                try (Session reader = standby.connect()) {
                    reader.execute("BEGIN; TABLE t");
                    Servers.sql(primary, "TRUNCATE t");
                    Standbys.await(standby, "EXISTS (SELECT FROM pg_locks WHERE NOT granted)");
                    assertThat(causes(watch(standby, "--time", "1s"))).containsExactly("replay-conflict");
                }
                Standbys.awaitReplay(primary, standby);
                primary.stop();
                assertThat(causes(watch(standby, "--time", "1s"))).containsExactly("replay-waits-for-wal");
            }
        }
    }

    @Test
    void servesMetricsThroughARestartAndEndsWithASummary() throws Exception {
        try (ScratchCluster server = Servers.cluster(18)) {
            server.start("");
            Servers.sql(server, "CREATE ROLE plain LOGIN");
            Launcher.call("watch", "-d", server.connectionString() + " user=plain")
                    .assertRefused("GRANT pg_monitor TO plain");

            Launcher running = new Launcher(List.of(), "watch", "-d", server.connectionString(), "--metrics", "0");
            running.awaitProgress("/metrics");
            URI address = URI.create(running.errSoFar().replaceFirst("(?s).*(http://\\S+).*", "$1"));
            awaitMetric(address, "pgahead_watch_up 1");
            server.stop();
            awaitMetric(address, "pgahead_watch_up 0");
            server.start("");
            assertThat(awaitMetric(address, "pgahead_watch_up 1"))
                    .contains(
                            "pgahead_watch_io_workers 3",
                            "pgahead_watch_read_wait_share 0",
                            "pgahead_watch_finding_share{cause=\"single-reads\"} 0",
                            "pgahead_watch_session_seconds_total{wait=\"reads\"}");
            running.process.destroy();
            Launcher.Ended ended = running.await();
            assertThat(ended.status()).as(ended.err()).isZero();
            assertThat(ended.out())
                    .startsWith("No session was seen")
                    .contains("could not be watched for part of the time");
        }
    }

    private static String awaitMetric(URI address, String line) throws Exception {
        while (true) {
            try (InputStream body = address.toURL().openStream()) {
                String text = new String(body.readAllBytes(), StandardCharsets.UTF_8);
                if (text.contains("\n" + line)) {
                    return text;
                }
            }
            Thread.sleep(50);
        }
    }

    private static JsonNode watch(ScratchCluster server, Object... options) {
        List<Object> arguments =
                new ArrayList<>(List.of("watch", "-d", server.connectionString() + " user=monitor", "--json"));
        // With limits that no disk reaches, the cause does not depend on how this one happens to behave.
        arguments.addAll(List.of("--disk-iops", "100000000", "--disk-throughput", "1000GB"));
        arguments.addAll(List.of(options));
        arguments.addAll(arguments.contains("--time") ? List.of() : List.of("--time", "5s"));
        return Launcher.call(arguments.toArray()).json();
    }

    private static List<String> causes(JsonNode result) {
        return ProveIT.strings(result.get("findings"), "cause");
    }
}
