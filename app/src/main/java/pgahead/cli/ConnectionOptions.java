package pgahead.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgahead.postgres.client.Connector;
import pgahead.postgres.client.Keyword;
import pgahead.postgres.client.Session;
import pgahead.postgres.client.Target;
import pgahead.postgres.datadir.DataDirectory;
import pgahead.postgres.live.LiveServer;
import pgahead.util.BadInputException;
import pgahead.util.Printable;
import picocli.CommandLine.Option;

/** psql's options for reaching a server. */
final class ConnectionOptions {
    /** It may hold a password. Whatever repeats a command line knows it by this type. */
    record ConnectionString(String text) {
        static final String PLACEHOLDER = "CONN";

        @Override
        public String toString() {
            return PLACEHOLDER;
        }
    }

    @Option(
            names = {"-d", "--dbname"},
            paramLabel = ConnectionString.PLACEHOLDER,
            description = "A database name, a URL or key=value pairs. PG* variables, .pgpass and services apply.")
    private @Nullable ConnectionString connectionString;

    @Option(
            names = {"-h", "--host"},
            paramLabel = "HOST",
            description = "The server's host, or its socket's directory.")
    private @Nullable String host;

    @Option(
            names = {"-p", "--port"},
            paramLabel = "PORT",
            description = "The server's port.")
    private @Nullable String port;

    @Option(
            names = {"-U", "--username"},
            paramLabel = "USER",
            description = "The role to connect as.")
    private @Nullable String user;

    @Option(
            names = {"-w", "--no-password"},
            description = "Never ask for a password.")
    private boolean neverAsk;

    boolean isGiven() {
        return connectionString != null || !flags().isEmpty();
    }

    Optional<String> user() {
        return Optional.ofNullable(user);
    }

    /** For a server that pgahead starts itself. */
    Optional<String> plainDatabase() {
        if (connectionString != null && connectionString.text().matches("(?s).*(=|://).*")) {
            throw new BadInputException("with -D, -d takes only the name of one of the copy's databases");
        }
        return Optional.ofNullable(connectionString).map(ConnectionString::text);
    }

    Optional<Connector> connectorIfGiven(PrintWriter err) {
        return isGiven() ? Optional.of(connector(err)) : Optional.empty();
    }

    /** Refuses any server but that directory's. */
    Session openTo(DataDirectory data, PrintWriter err) throws IOException {
        return LiveServer.connectTo(data, connector(err));
    }

    Connector connector(PrintWriter err) {
        return connector(Map.of(), err);
    }

    /** {@code defaults} stand for libpq's variables where those are not set. */
    Connector connector(Map<String, String> defaults, PrintWriter err) {
        Map<String, String> environment = new HashMap<>(defaults);
        environment.putAll(System.getenv());
        Target target = Target.resolve(
                connectionString == null ? "" : connectionString.text(),
                flags(),
                environment,
                warning -> err.println("pgahead: " + Printable.of(warning)));
        return new Connector(target, neverAsk ? Connector.PasswordPrompt.NONE : Terminal::askPassword);
    }

    private Map<Keyword, String> flags() {
        Map<Keyword, String> flags = new EnumMap<>(Keyword.class);
        Optional.ofNullable(host).ifPresent(value -> flags.put(Keyword.HOST, value));
        Optional.ofNullable(port).ifPresent(value -> flags.put(Keyword.PORT, value));
        Optional.ofNullable(user).ifPresent(value -> flags.put(Keyword.USER, value));
        return flags;
    }
}
