package pgahead.postgres.client;

import java.io.IOException;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.postgresql.PGConnection;
import org.postgresql.PGProperty;
import pgahead.util.BadInputException;

/** Opens sessions on one server: the first of the target's endpoints that answers and suits. */
public final class Connector {
    /** Asks the user; empty if there is nobody to ask. */
    @FunctionalInterface
    public interface PasswordPrompt {
        PasswordPrompt NONE = _ -> Optional.empty();

        Optional<String> ask(String user) throws IOException;
    }

    private static final Pattern REFUSED_DATE_STYLE =
            Pattern.compile("DateStyle parameter was changed to \\w+, (\\w+)");

    /** Held, since a logger that is collected forgets its level. */
    private static final Logger DRIVER_LOG = Logger.getLogger("org.postgresql");

    private final Target target;
    private final PasswordPrompt prompt;
    /** Further sessions must reach the same server, and ask for no password again. */
    private @Nullable Endpoint reached;
    /** What it has been found to take to reach it. */
    private final Properties adjustments = new Properties();

    public Connector(Target target, PasswordPrompt prompt) {
        this.target = target;
        this.prompt = prompt;
        DRIVER_LOG.setLevel(Level.OFF);
        // The driver would otherwise read .pgpass again, by rules of its own.
        System.setProperty("org.postgresql.pgpassfile", "/dev/null");
    }

    /** Its first endpoint, whether or not that answers. */
    public String address() {
        return target.endpoints().getFirst().toString();
    }

    public String database() {
        return target.database();
    }

    public synchronized Session open() throws IOException {
        if (reached != null) {
            return open(List.of(reached), "any");
        }
        String wanted = target.choice(
                Keyword.TARGET_SESSION_ATTRS, "any", "read-write", "read-only", "primary", "standby", "prefer-standby");
        if (wanted.equals("prefer-standby")) {
            try {
                return open(target.endpoints(), "standby");
            } catch (IOException noStandby) {
                return open(target.endpoints(), "any");
            }
        }
        return open(target.endpoints(), wanted);
    }

    private Session open(List<Endpoint> endpoints, String wanted) throws IOException {
        List<String> problems = new ArrayList<>();
        for (Endpoint endpoint : endpoints) {
            try {
                Session session = logIn(endpoint);
                if (suits(session, wanted)) {
                    return session;
                }
                session.close();
                reached = null;
                problems.add(endpoint + ": the server is not " + wanted);
            } catch (UnknownHostException unknown) {
                problems.add(endpoint + ": no such host");
            } catch (SQLException failure) {
                causeOf(failure, BadInputException.class).ifPresent(refusal -> {
                    throw refusal;
                });
                if (target.get(Keyword.REQUIRE_AUTH).isEmpty()
                        && String.valueOf(failure.getMessage()).contains("requireAuth")) {
                    throw new BadInputException(
                            endpoint + " wants Kerberos (GSSAPI or SSPI) for " + target.user()
                                    + ", which pgahead does not use; connect as a role with a password or a certificate, or through the server's socket",
                            failure);
                }
                if (wantsPassword(failure)) {
                    throw new BadInputException(
                            endpoint + " wants a password for " + target.user()
                                    + "; put it in ~/.pgpass or PGPASSWORD, or run this on a terminal",
                            failure);
                }
                boolean absent = endpoint.isSocket() && Files.notExists(endpoint.socketFile());
                problems.add(endpoint + ": " + (absent ? "no server has this socket" : SqlFailure.reason(failure)));
                // As in libpq, a server that rejects the account or the database ends the search.
                if (String.valueOf(failure.getSQLState()).matches("28...|3D000")) {
                    throw new BadInputException("cannot connect to " + problems.getLast(), failure);
                }
            }
        }
        throw new IOException("cannot connect to " + String.join("; nor to ", problems));
    }

    private Session logIn(Endpoint endpoint) throws SQLException, IOException {
        if (endpoint.isSocket()) {
            PlainSockets.requireUnixSockets();
        }
        if (reached == null) {
            adjustments.clear();
        }
        List<String> addresses = endpoint.addresses();
        for (String address : addresses.subList(0, addresses.size() - 1)) {
            try {
                return logIn(endpoint, address);
            } catch (SQLException failure) {
                // 08001 is for a server that could not be reached, and the others for one that said no.
                if (!"08001".equals(failure.getSQLState())) {
                    throw failure;
                }
            }
        }
        return logIn(endpoint, addresses.getLast());
    }

    private Session logIn(Endpoint endpoint, String address) throws SQLException, IOException {
        Properties properties = DriverProperties.of(target, endpoint, address);
        properties.putAll(adjustments);
        try {
            Connection connection = new Driver().connect(DriverProperties.url(target, endpoint), properties);
            Objects.requireNonNull(connection).setNetworkTimeout(Runnable::run, 0);
            if ("SQL_ASCII".equals(connection.unwrap(PGConnection.class).getParameterStatus("server_encoding"))
                    && takeBytesAsTheyAre()) {
                connection.close();
                return logIn(endpoint, address);
            }
            Session session = new Session(connection, endpoint.toString());
            reached = endpoint;
            return session;
        } catch (SQLException failure) {
            if (adjust(failure, properties)) {
                return logIn(endpoint, address);
            }
            Optional<String> typed =
                    wantsPassword(failure) && endpoint.password().isEmpty()
                            ? prompt.ask(target.user())
                            : Optional.empty();
            if (typed.isEmpty()) {
                throw failure;
            }
            return logIn(endpoint.withPassword(typed.get()), address);
        }
    }

    /** Returns whether another try is worth making. */
    private boolean adjust(SQLException failure, Properties tried) {
        Matcher dateStyle = REFUSED_DATE_STYLE.matcher(String.valueOf(failure.getMessage()));
        if (dateStyle.find() && !adjustments.containsKey(DriverProperties.DATE_STYLE)) {
            // The driver insists on ISO for output. The order of day and month, by which input is read, is kept.
            adjustments.setProperty(DriverProperties.DATE_STYLE, "ISO, " + dateStyle.group(1));
            return true;
        }
        if (String.valueOf(failure.getMessage()).contains("MULE_INTERNAL") && takeBytesAsTheyAre()) {
            return true;
        }
        if ("prefer".equals(PGProperty.SSL_MODE.getOrDefault(tried))
                && causeOf(failure, SSLHandshakeException.class).isPresent()) {
            // That is what prefer means to libpq.
            PGProperty.SSL_MODE.set(adjustments, "disable");
            return true;
        }
        return false;
    }

    /**
     * A database in SQL_ASCII holds any bytes, and fails a statement whose result is not valid in the client's encoding. One in
     * MULE_INTERNAL refuses a client in UTF-8. Returns false if this has been done already.
     */
    private boolean takeBytesAsTheyAre() {
        PGProperty.ALLOW_ENCODING_CHANGES.set(adjustments, true);
        return adjustments.setProperty(DriverProperties.CLIENT_ENCODING, "SQL_ASCII") == null;
    }

    private static <T extends Throwable> Optional<T> causeOf(Throwable failure, Class<T> type) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .filter(type::isInstance)
                .map(type::cast)
                .findFirst();
    }

    private static boolean wantsPassword(SQLException failure) {
        return "08004".equals(failure.getSQLState())
                && String.valueOf(failure.getMessage()).matches("(?s).*(password|SCRAM).*");
    }

    private static boolean suits(Session session, String wanted) throws IOException {
        return switch (wanted) {
            case "read-write", "read-only" ->
                session.value("SHOW transaction_read_only").equals("on") == wanted.equals("read-only");
            case "primary", "standby" ->
                session.value("SELECT pg_is_in_recovery()").equals("t") == wanted.equals("standby");
            default -> true;
        };
    }
}
