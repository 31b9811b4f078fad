package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.host.SystemFiles;
import pgahead.linux.Linux;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.ServerProcess;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.postgres.scratch.Standbys;
import pgahead.testkit.Needs;
import pgahead.testkit.PageCache;
import pgahead.util.Units;

/**
 * Real servers and their real pages, on a slow disk, since a fast one may answer before a backend can be seen waiting. A scan counts as helped
 * if the kernel says that its backend read under half of it from the disk.
 */
@Isolated("on a busy host the disk looks saturated, and the follower yields")
class IndexFollowIT {
    private static final String SETTINGS =
            "fsync = off\nautovacuum = off\nshared_buffers = 1MB\nmax_connections = 10\nmax_wal_senders = 2\nenable_seqscan = off\nenable_bitmapscan = off\nenable_sort = off\njit = off\nmax_parallel_workers_per_gather = 0\n";

    /** A row fills a page. {@code few} has posting lists. */
    private static final String[] TABLE = {
        "CREATE TABLE t WITH (fillfactor = 10) AS SELECT md5(n::text) AS k, abs(hashint4(n)) % 20 AS few, n, repeat('x', 500) AS padding FROM generate_series(1, 1500) AS n",
        "CREATE INDEX t_k ON t (k)",
        "CREATE INDEX t_few ON t (few)",
        "CREATE INDEX t_n ON t (n)",
        "VACUUM (FREEZE, ANALYZE) t",
        "CHECKPOINT"
    };

    private static final String COUNT = "SELECT count(n)";
    private static final String FORWARD = COUNT + " FROM (SELECT n FROM t ORDER BY k) AS ordered";
    private static final String BACKWARD = COUNT + " FROM (SELECT n FROM t ORDER BY few DESC) AS ordered";

    /** A follower that helps only now and then does not pass. */
    private static final int LEAST_HELPED = 2;

    /** The first scans teach it. Scans in which it was kept from a processor are not counted. */
    private static final int MOST_UNHELPED = 2;

    private static final double MOST_SHARE_KEPT_WAITING = 0.1;
    private static final int MOST_SCANS = 60;

    private static final List<String> WITHOUT_PTRACE =
            List.of("setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace");

    private static Path home;
    private static Path mount;
    private static LoopDisk disk;

    private Launcher follower;

    @BeforeAll
    static void mountDisk() throws Exception {
        home = Files.createTempDirectory(Servers.PARENT, "pgahead-slow");
        Files.setPosixFilePermissions(home, PosixFilePermissions.fromString("rwxr-xr-x"));
        mount = Files.createDirectory(home.resolve("mount"));
        disk = LoopDisk.slow(home.resolve("image"), "3G", mount);
    }

    @AfterAll
    static void removeDisk() throws Exception {
        if (disk != null) {
            disk.close();
        }
        Launcher.output("rm", "-rf", "--one-file-system", home.toString());
    }

    @AfterEach
    void stop() {
        if (follower != null) {
            follower.process.destroyForcibly();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {13, 14, 15, 16, 17, 18, 19})
    void followsScansInBothDirections(int version) throws Exception {
        try (ScratchCluster server = Servers.cluster(version, mount)) {
            follower = new Launcher(List.of(), "index", "follow", "-D", server.dataDirectory());
            server.start(SETTINGS);
            Servers.sql(server, TABLE);
            // The first scan marks these entries dead, and later ones skip them.
            Servers.sql(server, "DELETE FROM t WHERE n % 10 = 0", FORWARD, BACKWARD, "CHECKPOINT");
            assertHelped(server, FORWARD, 1350);
            assertHelped(server, BACKWARD, 1350);
            follower.process.destroy();
            Launcher.Ended ended = follower.await();
            assertThat(ended.status()).isZero();
            assertThat(ended.err()).contains("stopped; in all, removed about");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {13, 19})
    void followsJoinsAndToastAndKeepsTheirValuesToItself(int version) throws Exception {
        try (ScratchCluster server = Servers.cluster(version, mount)) {
            server.start(SETTINGS + "enable_hashjoin = off\nenable_mergejoin = off\n");
            Servers.sql(server, TABLE);
            Servers.sql(
                    server,
                    "CREATE TABLE u WITH (fillfactor = 10) AS SELECT md5(n::text) AS k, repeat('x', 500) AS padding"
                            + " FROM generate_series(1, 1500) AS n ORDER BY hashint4(n)",
                    "CREATE UNIQUE INDEX ON u (k)",
                    "CREATE TABLE document (rank int, unread text, body text)",
                    "ALTER TABLE document ALTER unread SET STORAGE EXTERNAL, ALTER body SET STORAGE EXTERNAL",
                    "INSERT INTO document SELECT hashint4(n), repeat('u', 7900), repeat('b', 7900) FROM generate_series(1, 1000) AS n",
                    "CREATE INDEX ON document (rank)",
                    "VACUUM (FREEZE, ANALYZE)",
                    "CHECKPOINT");
            follower = new Launcher(List.of(), "index", "follow", "-D", server.dataDirectory(), "--metrics", 0);
            follower.awaitProgress("watching");
            // Following the outer scan alone would leave half.
            assertHelped(
                    server,
                    COUNT
                            + ", sum(length(u.padding)) FROM (SELECT k, n FROM t ORDER BY few OFFSET 0) AS t JOIN u USING (k)",
                    1500);
            assertHelped(
                    server, "SELECT sum(length(md5(body))) FROM (SELECT * FROM document ORDER BY rank) AS d", 1000);
            while (!follower.metrics().matches("(?s).*kind=\"toast\"} (0\\.0*)?[1-9].*")) {
                Thread.sleep(50);
            }
            String metrics = follower.metrics();
            assertThat(metrics)
                    .containsPattern("pgahead_index_saved_by_kind_seconds_total\\{kind=\"join\"} (0\\.0*)?[1-9]")
                    .contains("pgahead_index_waited_seconds_total{reason=\"recognition\"}");
            follower.process.destroy();
            assertThat(follower.await().err() + metrics).doesNotContainPattern("[0-9a-f]{32}|xxxx|bbbb");
        }
    }

    @Test
    void followsPartitionsWorkersAndLeavesThroughChanges() throws Exception {
        try (ScratchCluster server = Servers.cluster(18, mount)) {
            server.start(SETTINGS + "allow_in_place_tablespaces = on\n");
            Servers.sql(server, TABLE);
            Servers.sql(
                    server,
                    "CREATE TABLESPACE other LOCATION ''",
                    "ALTER TABLE t SET TABLESPACE other",
                    "CREATE TABLE whole (LIKE t) PARTITION BY RANGE (n)",
                    "ALTER TABLE whole ATTACH PARTITION t DEFAULT",
                    // Keys that arrive in no order leave the leaves in none.
                    "CREATE TABLE wide (k text COLLATE \"C\")",
                    "CREATE INDEX wide_k ON wide (k)",
                    "INSERT INTO wide SELECT md5(n::text) || repeat('x', 60) FROM generate_series(1, 60000) AS n",
                    "VACUUM FREEZE wide",
                    "CHECKPOINT");
            follower = new Launcher(
                    List.of(),
                    "index",
                    "follow",
                    "-D",
                    server.dataDirectory(),
                    "-d",
                    server.connectionString(),
                    "--relation",
                    "whole",
                    "--metrics",
                    0);
            follower.awaitProgress("learned index public.t_k");
            assertHelped(server, FORWARD.replace("FROM t", "FROM whole"), 1500);
            assertHelped(server, "SELECT count(*) FROM wide WHERE k > ''", 950);
            assertThat(follower.errSoFar()).doesNotContain("t_n");

            // A row does not hold an expression's value, so this index has to be learned.
            Servers.sql(server, "CREATE INDEX t_reversed ON t (reverse(k))", "CHECKPOINT");
            assertHelped(server, FORWARD.replace("ORDER BY k", "ORDER BY reverse(k)"), 1500);
            Servers.sql(server, "REINDEX INDEX t_k", "CHECKPOINT");
            String parallel = COUNT + " FROM t WHERE k > ''";
            for (String setting : List.of(
                    "max_parallel_workers_per_gather = 2",
                    "min_parallel_index_scan_size = 0",
                    "min_parallel_table_scan_size = 0",
                    "cpu_tuple_cost = 10")) {
                Servers.sql(server, "ALTER DATABASE postgres SET " + setting);
            }
            assertThat(Servers.sql(server, "EXPLAIN " + parallel)).contains("Parallel Index Scan");
            assertHelped(server, parallel, 1500);
            assertThat(follower.metrics())
                    .contains("pgahead_index_state{state=\"watching_processes\"} 1")
                    .containsPattern("pgahead_index_blocks_prefetched_total [1-9]");
            Servers.sql(server, "DROP TABLE whole, wide", "CHECKPOINT");
            ServerProcess process = new ServerProcess(follower.process.pid(), SystemFiles.REAL);
            while (process.descriptors().stream()
                    .map(process::pathOf)
                    .anyMatch(path -> path.startsWith(server.dataDirectory().toString()))) {
                Thread.sleep(50);
            }
            server.kill();
            follower.awaitProgress("waiting for the server to start");
            while (!follower.metrics().contains("pgahead_index_state{state=\"waiting\"} 1")) {
                Thread.sleep(50);
            }
            assertThat(follower.errSoFar()).doesNotContain("cannot see");
        }
    }

    @ParameterizedTest
    @CsvSource({"17, vector, 1536", "18, vector, 2000", "18, halfvec, 768"})
    void followsSearchesOfAnHnswIndex(int version, String type, int dimensions) throws Exception {
        try (ScratchCluster server = Servers.cluster(version, mount)) {
            server.start(SETTINGS + "maintenance_work_mem = 256MB\n");
            Needs.that(
                    !Servers.sql(server, "SELECT name FROM pg_available_extensions WHERE name = 'vector'")
                            .isEmpty(),
                    "pgvector, which ./check installs");
            Servers.sql(
                    server,
                    "CREATE EXTENSION vector",
                    "CREATE FUNCTION sample(n int) RETURNS " + type
                            + " IMMUTABLE LANGUAGE sql AS 'SELECT array_agg(hashint4(n * 4096 + d) / 1e9::real)::"
                            + type + " FROM generate_series(1, " + dimensions + ") AS d'",
                    "CREATE TABLE item AS SELECT n, sample(n)::" + type + "(" + dimensions
                            + ") AS v FROM generate_series(1, 2500) AS n",
                    "CREATE INDEX item_v ON item USING hnsw (v " + type
                            + "_l2_ops) WITH (m = 12, ef_construction = 24)",
                    "CHECKPOINT");
            follower = new Launcher(List.of(), "index", "follow", "-D", server.dataDirectory(), "--metrics", 0);
            follower.awaitProgress("watching");
            String search = "SELECT n FROM item ORDER BY v <-> sample(-1) LIMIT 10";
            try (Session session = server.connect()) {
                for (int tries = 0;
                        !follower.metrics().matches("(?s).*pgahead_index_blocks_used_total [1-9][0-9]{2}.*");
                        tries++) {
                    assertThat(tries).as(follower.errSoFar()).isLessThan(MOST_SCANS);
                    scanCold(server, session, search);
                }
            }
            follower.process.destroy();
            assertThat(follower.await().err())
                    .containsPattern("Read [0-9,]+ pages ahead|read [0-9,]+ pages ahead")
                    .doesNotContain("died");
        }
    }

    @Test
    void followsAStandbyAndIdlesUnderDirectIo() throws Exception {
        try (ScratchCluster primary = Servers.cluster(17)) {
            primary.start(SETTINGS);
            Servers.sql(primary, TABLE);
            try (ScratchCluster standby = Standbys.of(primary, mount)) {
                follower = new Launcher(List.of(), "index", "follow", "-D", standby.dataDirectory());
                follower.awaitProgress("waiting for the server");
                standby.start(SETTINGS + "debug_io_direct = data\n" + Standbys.settings(primary));
                follower.awaitProgress("uses direct I/O");
                standby.start(SETTINGS + Standbys.settings(primary));
                assertHelped(standby, FORWARD, 1500);
                follower.process.destroy();
                follower.await();
                try (Session session = standby.connect()) {
                    assertThat(scanCold(standby, session, FORWARD).blocksRead())
                            .as("with no follower")
                            .isGreaterThan(1400);
                }
            }
        }
    }

    @Test
    void withoutTheRightToSeeReadsItSaysWhatToGrantOrUsesPgAios() throws Exception {
        Needs.that(Linux.userId() == 0, "root, to give up the right to see another user's processes");
        try (ScratchCluster server = Servers.cluster(18, mount)) {
            server.start(SETTINGS);
            Servers.sql(server, TABLE);
            Servers.sql(server, "CREATE ROLE monitor LOGIN IN ROLE pg_monitor");
            follower = new Launcher(WITHOUT_PTRACE, "index", "follow", "-D", server.dataDirectory());
            follower.awaitProgress("CAP_SYS_PTRACE");
            stop();
            follower = new Launcher(
                    WITHOUT_PTRACE,
                    "index",
                    "follow",
                    "-D",
                    server.dataDirectory(),
                    "-d",
                    server.connectionString() + " user=monitor");
            follower.awaitProgress("watching pg_aios");
            assertHelped(server, FORWARD, 1500);
        }
    }

    /** {@code keptWaitingShare} is the time for which the follower was ready to run and had no processor, over the scan's. */
    private record ColdScan(long blocksRead, double keptWaitingShare) {}

    private void assertHelped(ScratchCluster server, String sql, int blocks) throws Exception {
        List<ColdScan> scans = new ArrayList<>();
        int helped = 0;
        int unhelped = 0;
        try (Session session = server.connect()) {
            while (helped < LEAST_HELPED && unhelped <= MOST_UNHELPED && scans.size() < MOST_SCANS) {
                scans.add(scanCold(server, session, sql));
                if (scans.getLast().blocksRead() < blocks / 2) {
                    helped++;
                } else if (scans.getLast().keptWaitingShare() <= MOST_SHARE_KEPT_WAITING) {
                    unhelped++;
                }
            }
        }
        assertThat(helped).as("%s: %s%n%s", sql, scans, follower.errSoFar()).isEqualTo(LEAST_HELPED);
    }

    private ColdScan scanCold(ScratchCluster server, Session session, String sql) throws Exception {
        try (Stream<Path> tree = Files.walk(server.dataDirectory())) {
            for (Path file : tree.filter(path -> path.toFile().length() > 2 * Units.MB
                            && !path.toString().contains("pg_wal"))
                    .toList()) {
                PageCache.evict(file);
                assertThat(PageCache.residentShare(file)).isLessThan(0.1);
            }
        }
        ServerProcess backend = new ServerProcess(session.backendPid(), SystemFiles.REAL);
        long bytesBefore = backend.bytesReadByServer().orElseThrow();
        long waitedBefore = nanosKeptWaiting();
        long startNanos = System.nanoTime();
        session.execute(sql);
        double keptWaitingShare =
                (double) (nanosKeptWaiting() - waitedBefore) / (double) (System.nanoTime() - startNanos);
        // A worker's count passes to the postmaster only once it has been reaped.
        while (backend.parent().children().stream()
                .map(pid -> new ServerProcess(pid, SystemFiles.REAL))
                .anyMatch(child -> !child.isAlive() || child.title().contains("parallel worker"))) {
            Thread.sleep(5);
        }
        return new ColdScan(
                (backend.bytesReadByServer().orElseThrow() - bytesBefore) / Units.BLOCK_BYTES, keptWaitingShare);
    }

    private long nanosKeptWaiting() {
        return SystemFiles.list(Path.of("/proc/" + follower.process.pid() + "/task")).stream()
                .flatMap(thread -> SystemFiles.words(SystemFiles.read(thread.resolve("schedstat"))).stream()
                        .skip(1)
                        .limit(1))
                .mapToLong(Long::parseLong)
                .sum();
    }
}
