package pgahead.tune.probe;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import pgahead.linux.Linux;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.Target;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.testkit.Needs;
import pgahead.tune.profile.DepthPoint;
import pgahead.util.LoadLimit;
import pgahead.util.Progress;

class SqlDepthCurveIT {
    private static final Path PGBOUNCER = Path.of("/usr/sbin/pgbouncer");
    private static final Probe.Request REQUEST = new Probe.Request(
            18, Duration.ofHours(1), OptionalLong.empty(), LoadLimit.UNLIMITED, true, OptionalInt.empty());
    private static final Progress QUIET = new Progress() {
        @Override
        public void update(String activity, double shareDone) {}

        @Override
        public void note(String message) {}
    };
    private static final List<DepthPoint> CURVE =
            List.of(new DepthPoint(1, 1200, 0, 0, 0, 0), new DepthPoint(16, 15_000, 0, 0, 0, 0));

    @Test
    void capsOnlyAPeakThatIsFarAboveTheSustainedRate() {
        SqlDepthCurve.Curve burst = SqlDepthCurve.capped(CURVE, 3000, 2);
        assertThat(burst.points()).extracting(DepthPoint::iops).containsExactly(1200.0, 3000.0);
        assertThat(burst.burstIops()).contains(15_000.0);
        assertThat(SqlDepthCurve.capped(CURVE, 12_000, 2))
                .isEqualTo(new SqlDepthCurve.Curve(CURVE, Optional.empty(), Optional.of(2.0)));
    }

    @Test
    void fetchesNothingAfterItsLimitAndDirtiesNothingOnTheNewestVersion() throws Exception {
        try (ScratchCluster cluster = loaded(19);
                Session session = cluster.connect()) {
            PageReads reads = new PageReads(session, ProbedTable.choose(session, Optional.empty()));
            long[] pages = {4, 40, 400};
            assertThat(reads.fetch(pages, reads.serverClockUs(), 0).fetches()).isEmpty();
            assertThat(reads.fetch(pages).reads()).isEqualTo(3);
            assertThat(reads.scan(1000, 1100, 19).reads()).isEqualTo(100);
        }
    }

    @Test
    void stopsAtTheDepthThatAPoolerAllows() throws Exception {
        Needs.that(Files.isExecutable(PGBOUNCER), "PgBouncer, which ./check installs");
        try (ScratchCluster cluster = loaded(18)) {
            Path pool = Files.createDirectory(cluster.socketDirectory().resolve("pool"));
            Files.setPosixFilePermissions(pool, PosixFilePermissions.fromString("rwxrwxrwx"));
            Path configuration =
                    Files.writeString(pool.resolve("pgbouncer.ini"), """
                    [databases]
                    postgres = host=%s user=pgahead
                    [pgbouncer]
                    unix_socket_dir = %s
                    listen_port = 5432
                    auth_type = any
                    pool_mode = transaction
                    default_pool_size = 5
                    ignore_startup_parameters = extra_float_digits
                    """.formatted(cluster.socketDirectory(), pool));
            // PgBouncer refuses to run as root.
            String user = Linux.userId() == 0 ? "nobody" : System.getProperty("user.name");
            Process pooler =
                    new ProcessBuilder(PGBOUNCER.toString(), "-q", "-u", user, configuration.toString()).start();
            try {
                while (pooler.isAlive() && !Files.exists(pool.resolve(".s.PGSQL.5432"))) {
                    Thread.sleep(10);
                }
                List<String> warnings = new ArrayList<>();
                assertThat(climb(pool, warnings)).extracting(DepthPoint::depth).containsExactly(1, 2, 4, 5);
                assertThat(warnings).singleElement().asString().contains("Only 5 of 8 connections", "pooler");
            } finally {
                pooler.destroyForcibly().waitFor();
            }
        }
    }

    /** Every read that misses shared buffers counts, so that the speed of the disk does not matter. */
    private static List<DepthPoint> climb(Path socketDirectory, List<String> warnings) throws IOException {
        Connector connector = new Connector(
                Target.privateSocket(socketDirectory, ScratchCluster.USER, "postgres"), Connector.PasswordPrompt.NONE);
        try (Session session = connector.open()) {
            ProbedTable table = ProbedTable.choose(session, Optional.empty());
            SqlProbe probe = new SqlProbe(connector, session, table, Optional.empty(), REQUEST, QUIET);
            try (SqlDepthCurve depths =
                    new SqlDepthCurve(probe, connector, table, new Uncached(-1), 1, warnings::add)) {
                return depths.climb(16, 100);
            }
        }
    }

    private static ScratchCluster loaded(int version) throws IOException {
        ScratchCluster cluster = Servers.cluster(version);
        cluster.start("fsync = off");
        Servers.sql(
                cluster,
                "CREATE TABLE wide WITH (fillfactor = 10) AS SELECT n, repeat('x', 500) FROM generate_series(1, 6000) n",
                "VACUUM ANALYZE wide");
        cluster.start("autovacuum = off");
        return cluster;
    }
}
