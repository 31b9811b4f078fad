package pgahead.postgres.scratch;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.Target;

/** A scratch cluster as a user's server would be: on a port of the loopback interface, with TLS and passwords. */
public final class NetworkServer implements AutoCloseable {
    public static final String PASSWORD = "p:w@d \\'é";

    public final ScratchCluster cluster;
    public final int port;
    /** Self-signed, for the name localhost; it is also the certificate of the role of that name. */
    public final Path certificate;

    public final Path key;

    public NetworkServer(Installation installation, Path clientFiles) throws IOException {
        cluster = Servers.cluster(installation);
        certificate = clientFiles.resolve("server.crt");
        key = clientFiles.resolve("server.key");
        Programs.run(
                new ProcessBuilder(
                        "openssl",
                        "req",
                        "-x509",
                        "-newkey",
                        "rsa:2048",
                        "-nodes",
                        "-subj",
                        "/CN=localhost",
                        "-out",
                        certificate.toString(),
                        "-keyout",
                        key.toString()),
                Duration.ofMinutes(1));
        for (Path file : List.of(certificate, key)) {
            ServerAccount.NOBODY.giveTo(Files.copy(file, cluster.dataDirectory().resolve(file.getFileName())));
        }
        Files.writeString(cluster.dataDirectory().resolve("pg_hba.conf"), """
                local all pgahead trust
                local all all scram-sha-256
                hostssl all localhost 127.0.0.1/32 cert
                host all all 127.0.0.1/32 scram-sha-256
                """);
        cluster.start("fsync = off");
        Servers.sql(
                cluster,
                "SET password_encryption = 'scram-sha-256'",
                "CREATE ROLE localhost LOGIN",
                "CREATE ROLE \"ann e\" LOGIN PASSWORD $$" + PASSWORD + "$$",
                "CREATE DATABASE \"d:b/é+?\"");
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        restart("", "");
    }

    /** With further lines of configuration, and after a shell command such as ulimit. */
    public void restart(String configuration, String shell) throws IOException {
        // The last option on a command line wins, so a wrapper can undo the cluster's privacy.
        cluster.start(
                "ssl = on\nssl_ca_file = 'server.crt'\nport = " + port + "\n" + configuration,
                List.of("sh", "-c", shell + "\nexec \"$@\" -c listen_addresses=127.0.0.1", "-"));
    }

    /** For -d, as the superuser. */
    public String superuser() {
        return "host=" + cluster.socketDirectory() + " port=" + port + " user=pgahead dbname=postgres";
    }

    /** For -d, as a role without grants. */
    public String ann() {
        return "postgresql://ann%20e:p%3Aw%40d%20%5C'%C3%A9@127.0.0.1:" + port + "/postgres";
    }

    /** A directory that the server may use for a tablespace, and that goes with it. */
    public Path newLocation() throws IOException {
        Path location = Files.createDirectory(cluster.socketDirectory().resolve("space"));
        ServerAccount.NOBODY.giveTo(location);
        return location;
    }

    /** As the superuser. */
    public String sql(String... statements) throws IOException {
        try (Session session = connect()) {
            return Servers.sql(session, statements);
        }
    }

    public Session connect() throws IOException {
        return new Connector(Target.resolve(superuser(), Map.of(), Map.of(), _ -> {}), Connector.PasswordPrompt.NONE)
                .open();
    }

    @Override
    public void close() throws IOException {
        cluster.close();
    }
}
