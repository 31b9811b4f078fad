package pgahead.postgres.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgahead.postgres.scratch.NetworkServer;
import pgahead.postgres.scratch.Servers;
import pgahead.util.BadInputException;

class ConnectorIT {
    private static final String TLS_IN_USE = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

    @TempDir
    static Path home;

    private static NetworkServer server;

    @BeforeAll
    static void start() throws IOException {
        server = new NetworkServer(Servers.newest(), home);
    }

    @AfterAll
    static void stop() throws IOException {
        server.close();
    }

    @Test
    void connectsByUrlWithEscapesAndBySocket() throws IOException {
        assertThat(ask(
                        "postgresql://ann%20e:p%3Aw%40d%20%5C'%C3%A9@127.0.0.1:" + server.port
                                + "/d%3Ab%2F%C3%A9+%3F?options=-c%20work_mem%3D5MB",
                        Map.of(),
                        "SELECT current_user || current_database() || current_setting('work_mem')"))
                .isEqualTo("ann ed:b/é+?5MB");
        assertThat(askAsAnn("host=" + server.cluster.socketDirectory(), "SELECT inet_client_addr() IS NULL"))
                .isEqualTo("t");
    }

    @Test
    void usesThePasswordFileOnlyIfItIsPrivate() throws IOException {
        Path file = Files.writeString(home.resolve("passwords"), "127.0.0.1:*:*:ann e:p\\:w@d \\\\'é\n");
        Map<String, String> environment = Map.of("PGPASSFILE", file.toString());
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
        assertThat(ask(annAt("host=127.0.0.1"), environment, "SELECT 1")).isEqualTo("1");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
        assertThatThrownBy(() -> ask(annAt("host=127.0.0.1"), environment, "SELECT 1"))
                .hasMessageContaining("wants a password");
    }

    @Test
    void asksForAPasswordOnce() throws IOException {
        List<String> asked = new ArrayList<>();
        Connector connector = new Connector(target(annAt("host=127.0.0.1"), Map.of()), user -> {
            asked.add(user);
            return Optional.of(NetworkServer.PASSWORD);
        });
        connector.open().close();
        connector.open().close();
        assertThat(asked).containsExactly("ann e");
    }

    @Test
    void checksCertificatesAsFarAsAsked() throws IOException {
        String roots = " sslrootcert=" + server.certificate;
        assertThat(askAsAnn("host=127.0.0.1", TLS_IN_USE)).isEqualTo("t");
        assertThat(askAsAnn("host=127.0.0.1 sslmode=disable", TLS_IN_USE)).isEqualTo("f");
        assertThat(askAsAnn("host=127.0.0.1 sslmode=verify-ca channel_binding=require" + roots, TLS_IN_USE))
                .isEqualTo("t");
        assertThat(askAsAnn("host=localhost sslmode=verify-full" + roots, TLS_IN_USE))
                .isEqualTo("t");
        assertThatThrownBy(() -> askAsAnn("host=127.0.0.1 sslmode=verify-full" + roots, TLS_IN_USE))
                .hasMessageContaining("could not be verified");
        assertThatThrownBy(() -> askAsAnn("host=localhost sslrootcert=system", TLS_IN_USE))
                .hasMessageContaining("certification path");
        assertThatThrownBy(() -> askAsAnn("host=localhost sslmode=verify-ca", TLS_IN_USE))
                .hasMessageContaining("root.crt");
    }

    @Test
    void logsInWithAClientCertificate() throws IOException {
        assertThat(ask(
                        "host=127.0.0.1 port=" + server.port + " user=localhost dbname=postgres sslcert="
                                + server.certificate + " sslkey=" + server.key,
                        Map.of(),
                        "SELECT current_user"))
                .isEqualTo("localhost");
    }

    @Test
    void triesHostsInTurnForOneThatSuits() throws IOException {
        String hosts = "host=" + home + ",127.0.0.1 target_session_attrs=";
        assertThat(askAsAnn(hosts + "read-write", "SELECT 1")).isEqualTo("1");
        assertThat(askAsAnn(hosts + "prefer-standby", "SELECT 1")).isEqualTo("1");
        assertThatThrownBy(() -> askAsAnn(hosts + "standby", "SELECT 1"))
                .hasMessageContainingAll("no server has this socket", "is not standby");
    }

    @Test
    void namesWhatWentWrong() throws IOException {
        assertThatThrownBy(() -> askAsAnn("host=127.0.0.1 password=secret", ""))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("password authentication failed")
                .hasMessageNotContaining("secret");
        assertThatThrownBy(() -> askAsAnn("host=127.0.0.1 dbname=absent", ""))
                .hasMessageContaining("\"absent\" does not exist");
        assertThatThrownBy(() -> askAsAnn("host=127.0.0.1", "SELECT pg_terminate_backend(pg_backend_pid())"))
                .hasMessageContaining("was lost");
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertThatThrownBy(() -> askAsAnn("host=127.0.0.1 connect_timeout=1 port=" + silent.getLocalPort(), ""))
                    .hasMessageContaining("timed out");
        }
    }

    private static String annAt(String parameters) {
        return "user='ann e' dbname=postgres port=" + server.port + " " + parameters;
    }

    private static String askAsAnn(String parameters, String sql) throws IOException {
        return ask(annAt(parameters), Map.of("PGPASSWORD", NetworkServer.PASSWORD), sql);
    }

    private static String ask(String connection, Map<String, String> environment, String sql) throws IOException {
        try (Session session = new Connector(target(connection, environment), Connector.PasswordPrompt.NONE).open()) {
            return session.value(sql);
        }
    }

    private static Target target(String connection, Map<String, String> environment) {
        Map<String, String> all = new HashMap<>(environment);
        all.put("HOME", home.toString());
        return Target.resolve(connection, Map.of(), all, _ -> {});
    }
}
