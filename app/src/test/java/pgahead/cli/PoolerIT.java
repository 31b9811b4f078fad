package pgahead.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgahead.linux.Linux;
import pgahead.postgres.scratch.ScratchCluster;
import pgahead.postgres.scratch.Servers;
import pgahead.testkit.Needs;
import pgahead.testkit.PageCache;
import pgahead.util.Units;

/** Through a real PgBouncer, whose one server connection every client gets in turn. */
class PoolerIT {
    private static final String LEFT_BEHIND =
            "SELECT (SELECT string_agg(name, ',') FROM pg_settings WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding')),"
                    + " (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')";
    private static final Path SAVED = Path.of("src/test/resources/pgahead/result/tune-format-1.json");

    @TempDir
    Path directory;

    @Test
    void everyCommandLeavesNothingOrRefusesFirst() throws Exception {
        try (ScratchCluster server = Servers.cluster(18)) {
            server.start(
                    "fsync = off\nshared_buffers = 16MB\nshared_preload_libraries = pg_stat_statements\nrandom_page_cost = 1\n");
            Servers.sql(
                    server,
                    "CREATE EXTENSION pg_stat_statements",
                    "CREATE TABLE t AS SELECT n, repeat('x', 200) AS padding FROM generate_series(1, 400000) AS n",
                    "CREATE INDEX ON t (n)",
                    "SELECT count(*) FROM t WHERE n = 1");
            Process pooler = startPooler(server);
            try {
                String shared = "host=" + server.socketDirectory() + " port=6432 user=pgahead dbname=shared";
                Path queries = Files.writeString(
                        directory.resolve("q.sql"),
                        "SELECT count(*) FROM t WHERE n < 500; SELECT 1 / 0; SELECT pg_sleep(600);");
                for (List<Object> command : List.<List<Object>>of(
                        List.of("watch", "--time", "1s"),
                        List.of("tune", "--profile", SAVED),
                        List.of("prove", "--queries", queries, "--timeout", "2s"),
                        List.of("apply", SAVED, "--dry-run"),
                        List.of("warm", "status", "-D", server.dataDirectory()),
                        List.of("warm", "save", directory.resolve("snapshot"), "-D", server.dataDirectory()))) {
                    Launcher.Ended ended = Launcher.call(Stream.concat(command.stream(), Stream.of("-d", shared))
                            .toArray());
                    assertThat(ended.status())
                            .as("%s: %s", command, ended.err())
                            .isZero();
                    assertThat(leftBehind(server, shared)).as("%s", command).isEqualTo("|0|0");
                }
                // The probe picks its stretch of the table at random, and gives up on one that is in shared buffers.
                Servers.sql(
                        server,
                        "VACUUM (FREEZE) t",
                        "CHECKPOINT",
                        "CREATE EXTENSION pg_buffercache",
                        "SELECT pg_buffercache_evict_all()");
                PageCache.evict(
                        server.dataDirectory().resolve(Servers.sql(server, "SELECT pg_relation_filepath('t')")));
                Launcher.Ended probed = Launcher.call("tune", "--sql-only", "--time", "5s", "--json", "-d", shared);
                assertThat(probed.json().get("warnings").toString()).contains("behind a connection pooler");
                assertThat(leftBehind(server, shared)).isEqualTo("|0|0");
                Launcher.call("apply", SAVED, "--yes", "--undo-dir", directory, "-d", shared)
                        .assertRefused("connection pooler");
                assertThat(leftBehind(server, shared)).isEqualTo("|0|0");

                Launcher.Ended own =
                        Launcher.call("apply", SAVED, "--yes", "--undo-dir", directory, "-d", shared + " dbname=own");
                assertThat(own.out()).as(own.err()).contains("is in force");
            } finally {
                pooler.destroyForcibly().waitFor();
            }
        }
    }

    private static String leftBehind(ScratchCluster server, String connection) throws IOException {
        return server.run("psql", List.of("-XAt", "-d", connection, "-c", LEFT_BEHIND))
                .strip();
    }

    private static Process startPooler(ScratchCluster server) throws Exception {
        Path program = Path.of("/usr/sbin/pgbouncer");
        Needs.that(Files.isExecutable(program), "PgBouncer, which ./check installs");
        Path home = server.socketDirectory();
        Files.writeString(home.resolve("pgbouncer.ini"), Units.format("""
                [databases]
                shared = host=%1$s dbname=postgres user=pgahead pool_mode=transaction pool_size=1
                own = host=%1$s dbname=postgres user=pgahead pool_mode=session
                [pgbouncer]
                unix_socket_dir = %1$s
                auth_type = any
                """, home));
        List<String> command = new ArrayList<>(
                List.of(program.toString(), "-q", home.resolve("pgbouncer.ini").toString()));
        command.addAll(
                0,
                Linux.userId() == 0
                        ? List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
                        : List.of());
        Process pooler = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        while (pooler.isAlive() && Files.notExists(home.resolve(".s.PGSQL.6432"))) {
            Thread.sleep(20);
        }
        return pooler;
    }
}
