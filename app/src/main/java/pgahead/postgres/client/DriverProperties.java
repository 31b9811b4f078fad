package pgahead.postgres.client;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.postgresql.PGProperty;
import pgahead.util.BadInputException;

/** Says in the driver's terms what libpq's parameters ask for. */
final class DriverProperties {
    static final String DATE_STYLE = StartupPacket.PROPERTY_PREFIX + "datestyle";
    static final String CLIENT_ENCODING = StartupPacket.PROPERTY_PREFIX + "client_encoding";

    /** libpq waits for ever, which here would look like a slow measurement. */
    private static final String CONNECT_SECONDS = "10";

    private static final Map<String, String> SETTINGS_BY_VARIABLE =
            Map.of("PGTZ", "timezone", "PGDATESTYLE", "datestyle", "PGGEQO", "geqo");
    /** Those of Debian, Red Hat, SUSE, and Alpine and the BSDs. */
    private static final List<String> SYSTEM_ROOTS = List.of(
            "/etc/ssl/certs/ca-certificates.crt",
            "/etc/pki/tls/certs/ca-bundle.crt",
            "/etc/ssl/ca-bundle.pem",
            "/etc/ssl/cert.pem");

    private DriverProperties() {}

    static String url(Target target, Endpoint endpoint) {
        String name = endpoint.isSocket() ? "localhost" : endpoint.certifiedName();
        return "jdbc:postgresql://" + (name.contains(":") ? "[" + name + "]" : name) + ":" + endpoint.port() + "/"
                + URLEncoder.encode(target.database(), StandardCharsets.UTF_8);
    }

    /** The address is one of the endpoint's. */
    static Properties of(Target target, Endpoint endpoint, String address) {
        Properties properties = new Properties();
        PGProperty.USER.set(properties, target.user());
        endpoint.password().ifPresent(password -> PGProperty.PASSWORD.set(properties, password));
        PGProperty.APPLICATION_NAME.set(
                properties, target.get(Keyword.APPLICATION_NAME).orElse("pgahead"));
        PGProperty.ASSUME_MIN_SERVER_VERSION.set(properties, "13");
        // No statement stays prepared, so a pooler may hand each transaction to another backend.
        PGProperty.PREPARE_THRESHOLD.set(properties, 0);
        target.get(Keyword.OPTIONS).ifPresent(options -> PGProperty.OPTIONS.set(properties, options));
        SETTINGS_BY_VARIABLE.forEach((variable, setting) -> target.variable(variable)
                .filter(value -> !value.equalsIgnoreCase("default"))
                .ifPresent(value -> properties.setProperty(StartupPacket.PROPERTY_PREFIX + setting, value)));
        String seconds =
                target.get(Keyword.CONNECT_TIMEOUT).orElse(CONNECT_SECONDS).strip();
        if (!seconds.matches("\\d{1,6}")) {
            throw new BadInputException("connect_timeout must be a whole number of seconds");
        }
        PGProperty.CONNECT_TIMEOUT.set(properties, seconds);
        // For the login only. The driver's loginTimeout would leave a thread and its socket behind on a server that
        // hangs.
        PGProperty.SOCKET_TIMEOUT.set(properties, seconds);
        PGProperty.CHANNEL_BINDING.set(
                properties, target.choice(Keyword.CHANNEL_BINDING, "prefer", "disable", "require"));
        // The driver's Kerberos needs a configuration of its own, and would not use the user's ticket.
        PGProperty.REQUIRE_AUTH.set(properties, target.get(Keyword.REQUIRE_AUTH).orElse("!gss,!sspi"));
        PGProperty.GSS_ENC_MODE.set(properties, "disable");
        PGProperty.SOCKET_FACTORY.set(properties, PlainSockets.class.getName());
        properties.setProperty(PlainSockets.ADDRESS, address);
        if (endpoint.isSocket()) {
            PGProperty.SSL_MODE.set(properties, "disable");
        } else {
            PGProperty.TCP_KEEP_ALIVE.set(properties, true);
            addTls(target, properties);
            addClientKey(target, properties);
        }
        return properties;
    }

    private static void addTls(Target target, Properties properties) {
        boolean systemRoots =
                target.get(Keyword.SSLROOTCERT).filter("system"::equals).isPresent();
        String mode = systemRoots
                ? target.choice(Keyword.SSLMODE, "verify-full")
                : target.choice(Keyword.SSLMODE, "prefer", "disable", "allow", "require", "verify-ca", "verify-full");
        PGProperty.SSL_MODE.set(properties, mode);
        PGProperty.SSL_FACTORY.set(properties, TlsSockets.class.getName());
        PGProperty.SSL_NEGOTIATION.set(properties, target.choice(Keyword.SSLNEGOTIATION, "postgres", "direct"));
        properties.setProperty(TlsSockets.PROTOCOLS, protocols(target));
        Path roots = systemRoots ? systemRoots(target) : target.tlsFile(Keyword.SSLROOTCERT, "root.crt");
        // libpq checks the certificate whenever it has roots to check it against.
        if (mode.startsWith("verify") || Files.exists(roots)) {
            properties.setProperty(TlsSockets.ROOTS, roots.toString());
        }
        target.get(Keyword.SSLCRLDIR)
                .ifPresent(directory -> properties.setProperty(TlsSockets.REVOCATION_DIRECTORY, directory));
        Path revoked = target.tlsFile(Keyword.SSLCRL, "root.crl");
        if (Files.exists(revoked)
                && (target.get(Keyword.SSLCRL).isPresent()
                        || target.get(Keyword.SSLCRLDIR).isEmpty())) {
            properties.setProperty(TlsSockets.REVOCATION_FILE, revoked.toString());
        }
    }

    private static Path systemRoots(Target target) {
        return target.variable("SSL_CERT_FILE")
                .or(() -> target.variable("SSL_CERT_DIR"))
                .map(Path::of)
                .or(() -> SYSTEM_ROOTS.stream()
                        .map(Path::of)
                        .filter(Files::exists)
                        .findFirst())
                .orElseThrow(
                        () -> new BadInputException(
                                "sslrootcert=system finds no certificate authorities on this system; install ca-certificates, or set SSL_CERT_FILE"));
    }

    /** Java has nothing older than 1.2. */
    private static String protocols(Target target) {
        String least = target.choice(Keyword.SSL_MIN_PROTOCOL_VERSION, "tlsv1.2", "tlsv1", "tlsv1.1", "tlsv1.3");
        String most = target.choice(Keyword.SSL_MAX_PROTOCOL_VERSION, "tlsv1.3", "tlsv1.2");
        if (least.compareTo(most) > 0) {
            throw new BadInputException("ssl_min_protocol_version is above ssl_max_protocol_version");
        }
        return least.equals("tlsv1.3") ? "TLSv1.3" : most.equals("tlsv1.2") ? "TLSv1.2" : "TLSv1.3,TLSv1.2";
    }

    private static void addClientKey(Target target, Properties properties) {
        Path certificate = target.tlsFile(Keyword.SSLCERT, "postgresql.crt");
        Path key = target.tlsFile(Keyword.SSLKEY, "postgresql.key");
        if (!target.choice(Keyword.SSLCERTMODE, "allow", "disable").equals("disable")
                && (Files.exists(certificate) || ClientKey.isPkcs12(key))) {
            PGProperty.SSL_CERT.set(properties, certificate.toString());
            PGProperty.SSL_KEY.set(properties, key.toString());
            target.get(Keyword.SSLPASSWORD).ifPresent(password -> PGProperty.SSL_PASSWORD.set(properties, password));
        }
    }
}
