package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.linux.LinuxFile;
import pgahead.postgres.client.Session;
import pgahead.postgres.scratch.NetworkServer;
import pgahead.postgres.scratch.Servers;
import tools.jackson.databind.JsonNode;

class TuneServerIT {
    private static final String PROFILE = "src/test/resources/pgahead/result/tune-format-1.json";
    private static final String TABLE = "\"Big \"\"é\"\" t\"";
    private static final String FILL = "CREATE TABLE " + TABLE
            + " WITH (fillfactor = 10) AS SELECT n, hashint4(n) % 5000 AS k, repeat('x', 300) AS padding FROM generate_series(1, 20000) AS n";
    private static final String QUIET = "autovacuum = off\nshared_preload_libraries = pg_stat_statements\n";

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(ints = {13, 18, 19})
    void advisesFromWhatIsInForce(int version) throws Exception {
        try (NetworkServer server = new NetworkServer(Servers.installation(version), directory)) {
            server.restart(QUIET + "random_page_cost = 50", "");
            Launcher.call("tune", "-d", server.ann()).assertRefused("GRANT pg_monitor TO \"ann e\"");
            server.sql(
                    "GRANT pg_monitor TO \"ann e\"",
                    "CREATE EXTENSION pg_stat_statements",
                    FILL,
                    "CREATE INDEX ON " + TABLE + " (k)",
                    "ANALYZE",
                    "GRANT SELECT ON " + TABLE + " TO PUBLIC",
                    "SELECT max(padding) FROM " + TABLE + " WHERE k > 7",
                    "CREATE TABLESPACE \"a 'b\" LOCATION '" + server.newLocation() + "' WITH (random_page_cost = 77)",
                    "ALTER DATABASE \"d:b/é+?\" SET random_page_cost = 999");

            Launcher.Ended ended =
                    Launcher.run("tune", "-d", server.ann(), "--profile", PROFILE, "--cache-hit", "1", "--json");
            assertThat(ended.status()).as(ended.err()).isZero();
            JsonNode result = ended.json();
            assertThat(result.at("/advice/0/current").asString()).isEqualTo("50");
            assertThat(result.at("/advice/0/source").asString()).endsWith("settings.conf:6");
            assertThat(ProveIT.strings(result.get("advice"), "name").contains("io_workers"))
                    .isEqualTo(version == 18);
            assertThat(ProveIT.strings(result.at("/in_force/overrides"), "remedy"))
                    .containsExactly(
                            "ALTER TABLESPACE \"a 'b\" RESET (random_page_cost)",
                            "ALTER DATABASE \"d:b/é+?\" RESET random_page_cost");
            assertThat(result.get("notes").toString())
                    .contains("= 77 on tablespace", "= 999 on database", "not measured through this server");
            assertThat(result.at("/in_force/plan_changes/changes"))
                    .singleElement()
                    .satisfies(change -> {
                        assertThat(change.get("query").asString()).endsWith("WHERE k > $1");
                        assertThat(change.get("change").asString()).startsWith("Seq Scan on Big");
                    });
            assertThat(ended.out() + ended.err()).doesNotContain("p%3Aw", "w@d");

            assertThat(Launcher.call("tune", "-D", server.cluster.dataDirectory(), "--profile", PROFILE, "--json")
                            .json()
                            .at("/advice/0/source")
                            .asString())
                    .endsWith("settings.conf:6");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {15, 19})
    void whatWasSavedIsWhatIsPastedAndAppliedAndThenNothingIsLeft(int version) throws Exception {
        try (NetworkServer server = new NetworkServer(Servers.installation(version), directory)) {
            server.restart("seq_page_cost = 2\nrandom_page_cost = 2.2\nmaintenance_io_concurrency = 300", "");
            Path saved = directory.resolve("saved.json");
            Launcher.Ended first = Launcher.call(
                    "tune", "-d", server.superuser(), "--profile", PROFILE, "--cache-hit", "0.95", "--save", saved);
            assertThat(first.out()).contains("random_page_cost: 2.2 -> 8");
            assertThat(Launcher.call("tune", "--profile", saved).out()).isEqualTo(first.out());
            assertThat(Launcher.call("tune", "--profile", saved, "--format", "conf")
                            .out())
                    .contains(
                            "\nrandom_page_cost = 8\n",
                            version == 19 ? "\nio_min_workers = 16\n" : "\neffective_io_concurrency = 32\n")
                    .doesNotContain("maintenance_io_concurrency");

            Launcher.Ended applied =
                    Launcher.call("apply", saved, "-d", server.superuser(), "--undo-dir", directory, "--yes");
            assertThat(applied.out()).contains("random_page_cost = 8 is in force");
            assertThat(Launcher.call(
                                    "tune",
                                    "-d",
                                    server.superuser(),
                                    "--profile",
                                    PROFILE,
                                    "--cache-hit",
                                    "0.95",
                                    "--format",
                                    "sql")
                            .out())
                    .contains("No setting of the server needs changing")
                    .doesNotContain("ALTER");
        }
    }

    @Test
    void advisesFromTheServersValueAndNotTheRolesAndLeavesAPendingChangeAlone() throws Exception {
        try (NetworkServer server = new NetworkServer(Servers.installation(18), directory)) {
            server.restart("azure.extensions = ''\nmaintenance_io_concurrency = 1", "");
            server.sql(
                    "GRANT pg_monitor TO \"ann e\"",
                    "ALTER ROLE ALL SET random_page_cost = 33",
                    "ALTER SYSTEM SET io_method = sync",
                    "SELECT pg_reload_conf()");
            Launcher.Ended asSuperuser = Launcher.call("tune", "-d", server.superuser(), "--profile", PROFILE);
            assertThat(asSuperuser.out())
                    .contains(
                            "random_page_cost: 4 (the default) -> 6", "awaits a restart", "Azure", "has no timed reads")
                    .doesNotContain("maintenance_io_concurrency:");
            assertThat(Launcher.call("tune", "-d", server.ann(), "--profile", PROFILE)
                            .out())
                    .contains("hides the server's")
                    .doesNotContain("random_page_cost:");
        }
    }

    @Test
    void anIdleHandTunedServerKeepsItsValuesUntilItsDataOutgrowsTheMemory() throws Exception {
        try (NetworkServer server = new NetworkServer(Servers.installation(18), directory)) {
            server.restart("random_page_cost = 1.1\neffective_io_concurrency = 2\nautovacuum = off", "");
            Path table = server.cluster
                    .dataDirectory()
                    .resolve(server.sql(FILL, "CHECKPOINT", "SELECT pg_relation_filepath('" + TABLE + "')"));
            evict(table);
            JsonNode fits = Launcher.call("tune", "-d", server.superuser(), "--profile", PROFILE, "--json")
                    .json();
            assertThat(fits.get("outcome").asString()).isEqualTo("keep");
            assertThat(fits.at("/facts/data_size/largest_table_bytes").asLong())
                    .as("though it was never analysed")
                    .isBetween(
                            Files.size(table),
                            fits.at("/facts/data_size/total_bytes").asLong());
            assertThat(Launcher.call("tune", "-D", server.cluster.dataDirectory(), "--profile", PROFILE)
                            .out())
                    .startsWith("Change nothing");

            // A file with a hole counts towards the database's size, and takes no room.
            try (RandomAccessFile large =
                    new RandomAccessFile(table.resolveSibling("99999").toFile(), "rw")) {
                large.setLength(2 * fits.at("/facts/data_size/memory_bytes").asLong());
            }
            assertThat(Launcher.call("tune", "-d", server.superuser(), "--profile", PROFILE)
                            .out())
                    .contains("do not fit", "random_page_cost: 1.1 -> 6");
        }
    }

    @Test
    void aBusyServerWhoseReadsAreAllFromTheKernelsCacheKeepsItsPageCost() throws Exception {
        try (NetworkServer server = new NetworkServer(Servers.newest(), directory);
                ExecutorService client = Executors.newSingleThreadExecutor()) {
            server.restart("random_page_cost = 1.1\nshared_buffers = 1MB\nautovacuum = off", "");
            server.sql(FILL, "VACUUM FREEZE");
            AtomicBoolean busy = new AtomicBoolean(true);
            Future<?> load = client.submit(() -> {
                try (Session session = server.connect()) {
                    while (busy.get()) {
                        session.execute("SELECT count(*) FROM " + TABLE);
                    }
                }
                return null;
            });
            JsonNode result;
            try {
                result = Launcher.call("tune", "-d", server.superuser(), "--profile", PROFILE, "--json")
                        .json();
            } finally {
                busy.set(false);
            }
            load.get();
            assertThat(result.at("/in_force/cache_hit_estimate/basis").asString())
                    .startsWith("In a sample");
            assertThat(result.at("/cache_hit").asDouble()).isEqualTo(1);
            assertThat(result.get("advice"))
                    .filteredOn(advice -> advice.get("name").asString().matches("random_page_cost|io_.*"))
                    .allMatch(advice -> advice.get("value").equals(advice.get("current")));
        }
    }

    @Test
    void measuresTheServersOwnDiskOnItsHost() throws Exception {
        try (NetworkServer server = new NetworkServer(Servers.newest(), directory)) {
            server.restart(QUIET, "");
            Path table = server.cluster
                    .dataDirectory()
                    .resolve(server.sql(FILL, "CHECKPOINT", "SELECT pg_relation_filepath('" + TABLE + "')"));
            Launcher.call("tune", "/dev/shm", "-d", server.superuser()).assertRefused("not on the disk of the server");

            Launcher.Ended scratch =
                    Launcher.run("tune", "-d", server.superuser(), "--time", "2s", "--size", "16MB", "--json");
            assertThat(scratch.err()).contains("the server is on this host");
            assertThat(scratch.json().at("/machine/directory").asString())
                    .isEqualTo(server.cluster.dataDirectory().toString());
            assertThat(scratch.json().at("/storage/conditions/gentle").asBoolean())
                    .isTrue();

            evict(table);
            Launcher.Ended readOnly =
                    Launcher.run("tune", "-d", server.superuser(), "--read-only", "--time", "2s", "--json");
            assertThat(readOnly.status()).as(readOnly.err()).isZero();
            assertThat(readOnly.json().at("/storage/conditions/file_bytes").asLong())
                    .isEqualTo(Files.size(table));
            assertThat(readOnly.json().at("/storage/depth_curve")).hasSizeGreaterThan(1);
            try (LinuxFile file = LinuxFile.openForReading(table, false)) {
                assertThat(file.residentShare(0, Files.size(table))).isZero();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {13, 18})
    void measuresThroughSqlWithoutWriting(int version) throws Exception {
        try (NetworkServer server = new NetworkServer(Servers.installation(version), directory)) {
            server.restart(QUIET, "");
            Path table = server.cluster
                    .dataDirectory()
                    .resolve(server.sql(
                            "GRANT pg_monitor TO \"ann e\"",
                            FILL,
                            "CHECKPOINT",
                            "SELECT pg_relation_filepath('" + TABLE + "')"));
            Launcher.call("tune", "-d", server.ann(), "--sql-only")
                    .assertRefused("GRANT SELECT ON public." + TABLE + " TO \"ann e\"");
            server.sql("GRANT SELECT ON " + TABLE + " TO PUBLIC");
            Launcher.call("tune", "-d", server.ann(), "--table", "absent; x").assertRefused("absent; x does not exist");

            // No VACUUM has followed the writes, so a scan would dirty every page.
            assertMeasuresEvictedWithoutWriting(server, table);

            server.sql(
                    "VACUUM (FREEZE, ANALYZE)",
                    "CREATE EXTENSION pg_prewarm",
                    "SELECT pg_prewarm('" + TABLE + "')",
                    "CHECKPOINT");
            Launcher.Ended cached = Launcher.run("tune", "-d", server.ann(), "--table", "Big \"é\" t", "--time", "5s");
            assertThat(cached.status()).as(cached.err()).isEqualTo(3);
            assertThat(cached.out()).contains("The storage could not be seen");

            assertMeasuresEvictedWithoutWriting(server, table);
        }
    }

    private static void assertMeasuresEvictedWithoutWriting(NetworkServer server, Path table) throws Exception {
        server.restart(QUIET, "");
        evict(table);
        FileTime written = Files.getLastModifiedTime(table);
        Launcher.Ended ended = Launcher.run("tune", "-d", server.ann(), "--sql-only", "--time", "5s", "--json");
        server.sql("CHECKPOINT");

        // Whether the figures can be trusted depends on this machine's load. ContentionTest covers that judgement.
        assertThat(Files.getLastModifiedTime(table)).isEqualTo(written);
        JsonNode storage = ended.json().path("storage");
        assertThat(storage.at("/conditions/via").asString()).isEqualTo("sql");
        assertThat(storage.at("/conditions/reached_device").asDouble()).isGreaterThan(0.5);
        assertThat(ProveIT.strings(ended.json().get("advice"), "name")).doesNotContain("read_ahead_kb");
    }

    @Test
    void printsEachFormat() throws Exception {
        assertThat(snippet("patroni")).contains("\npostgresql:\n  parameters:\n    random_page_cost: \"");
        assertThat(snippet("cnpg")).contains("\nspec:\n  postgresql:\n    parameters:\n      random_page_cost: \"");
        assertThat(snippet("parameters")).contains("\neffective_cache_size=2228224\n");
    }

    private static String snippet(String name) throws Exception {
        return Launcher.call("tune", "--profile", PROFILE, "--format", name).out();
    }

    private static void evict(Path table) throws IOException {
        try (LinuxFile file = LinuxFile.openForReading(table, false)) {
            file.sync();
            file.evict(0, 0);
        }
    }
}
