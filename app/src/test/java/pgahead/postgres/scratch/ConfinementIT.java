package pgahead.postgres.scratch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgahead.linux.ConfinedProcess;
import pgahead.linux.Confinement;
import pgahead.postgres.client.Session;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.datadir.PostmasterPid;
import pgahead.testkit.Needs;

/** What the kernel forbids a copy's server, with every check of pgahead's own passed by. */
class ConfinementIT {
    @TempDir
    Path directory;

    @BeforeAll
    static void needsLandlock() {
        Needs.that(Confinement.kernelsLandlockAbi() >= 1, "a kernel with Landlock");
    }

    @ParameterizedTest
    @ValueSource(ints = {13, 19})
    void aCopysServerWorksButCannotWriteOutsideOrConnect(int version) throws Exception {
        try (ScratchCluster original = Servers.cluster(version);
                ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            original.start("fsync = off\n");
            Servers.sql(original, "CREATE EXTENSION dblink", "CREATE TABLE t AS SELECT generate_series(1, 1000) AS n");
            Path work = Originals.directoryBeside(original, "work");
            original.stop();
            Originals.shell(original, work, "cp ../settings.conf .; cp -a $PGDATA copy; ln -s .. copy/out");
            original.start("fsync = off\n");
            long originalPid =
                    PostmasterPid.in(original.dataDirectory()).orElseThrow().pid();

            try (CopiedCluster copy =
                    new CopiedCluster(DataDirectory.at(work.resolve("copy")), Servers.installation(version))) {
                copy.start(Map.of());
                try (Session session = copy.connector(Optional.of(ScratchCluster.USER), Optional.of("postgres"))
                        .open()) {
                    session.execute("COPY t TO '" + work.resolve("copy/inside") + "'");
                    session.execute("SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0");
                    assertThat(Servers.sql(session, "EXPLAIN ANALYZE SELECT count(*) FROM t"))
                            .containsPattern("Workers Launched: [1-9]");
                    assertThat(session.value("SHOW track_counts")).isEqualTo("on");
                    for (String statement : List.of(
                            "COPY t TO '" + work.resolve("outside") + "'",
                            "COPY t TO '" + work.resolve("copy/out/outside") + "'",
                            "SELECT dblink_connect('" + original.connectionString() + "')")) {
                        assertThat(failureOf(session, statement)).as(statement).contains("Permission denied");
                    }
                    assertThat(failureOf(
                                    session,
                                    "SELECT dblink_connect('hostaddr=127.0.0.1 sslmode=disable user=u port="
                                            + listener.getLocalPort() + "')"))
                            .contains("could not establish connection");
                    listener.setSoTimeout(1);
                    assertThatThrownBy(listener::accept).isInstanceOf(SocketTimeoutException.class);
                    if (Confinement.kernelsLandlockAbi() >= 6) {
                        assertThat(failureOf(session, "COPY (SELECT) TO PROGRAM 'kill -0 " + originalPid + "'"))
                                .contains("failed");
                        assertThat(copy.warnings()).isEmpty();
                    }
                }
            }
            assertThat(work.resolve("outside")).doesNotExist();
        }
    }

    /** An older kernel is played by using no more than it has. */
    @ParameterizedTest
    @CsvSource({"0, true, writing outside", "1, false, truncating", "3, false, signalling"})
    void anOlderKernelForbidsWhatItCanAndTheRestIsSaid(int abi, boolean writes, String warning) throws Exception {
        Needs.that(Confinement.kernelsLandlockAbi() >= abi, "Landlock's ABI " + abi);
        Path inside = Files.createDirectory(directory.resolve("inside"));
        Path log = directory.resolve("log");
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            ConfinedProcess process = ConfinedProcess.start(
                    List.of(
                            "bash",
                            "-c",
                            "cd \"$0\"; touch inside/file outside; ls /proc/self/fd | xargs; : </dev/tcp/127.0.0.1/$1 || : </dev/udp/127.0.0.1/$1 || echo unconnected",
                            directory.toString(),
                            String.valueOf(listener.getLocalPort())),
                    System.getenv(),
                    log,
                    new Confinement(List.of(inside), false, abi));
            process.awaitEnd();

            assertThat(inside.resolve("file")).exists();
            assertThat(Files.exists(directory.resolve("outside"))).isEqualTo(writes);
            assertThat(Files.readAllLines(log)).contains("0 1 2 3", "unconnected");
            assertThat(CopiedCluster.warningOf(process.gaps()))
                    .contains(warning)
                    .doesNotContain("connections");
        }
    }

    @Test
    void aMissingProgramIsNamed() {
        assertThatThrownBy(() -> ConfinedProcess.start(
                        List.of(directory + "/absent"),
                        Map.of(),
                        directory.resolve("log"),
                        new Confinement(List.of(), false, 1)))
                .isInstanceOf(IOException.class)
                .hasMessageContaining("cannot run " + directory + "/absent");
    }

    /** With the server's detail, which pgahead's own messages leave out. */
    private static String failureOf(Session session, String statement) throws IOException {
        session.execute("""
                DO $do$ DECLARE detail text; BEGIN
                    EXECUTE $sql$%s$sql$;
                    PERFORM set_config('test.failure', 'none', false);
                EXCEPTION WHEN OTHERS THEN
                    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
                    PERFORM set_config('test.failure', SQLERRM || detail, false);
                END $do$""".formatted(statement));
        return session.value("SHOW test.failure");
    }
}
