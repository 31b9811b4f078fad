package pgahead.postgres.client;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.postgresql.PGProperty;
import pgahead.util.BadInputException;

/** Says in the driver's terms what libpq's parameters ask for. */
final class DriverProperties {
    /** libpq waits for ever, which here would look like a slow measurement. */
    private static final String CONNECT_SECONDS = "10";

    private DriverProperties() {}

    static String url(Target target, Endpoint endpoint) {
        return "jdbc:postgresql://" + (endpoint.isSocket() ? "localhost" : endpoint) + "/"
                + URLEncoder.encode(target.database(), StandardCharsets.UTF_8);
    }

    static Properties of(Target target, Endpoint endpoint) {
        Properties properties = new Properties();
        PGProperty.USER.set(properties, target.user());
        endpoint.password().ifPresent(password -> PGProperty.PASSWORD.set(properties, password));
        PGProperty.APPLICATION_NAME.set(
                properties, target.get(Keyword.APPLICATION_NAME).orElse("pgahead"));
        PGProperty.ASSUME_MIN_SERVER_VERSION.set(properties, "13");
        // No statement stays prepared, so a pooler may hand each transaction to another backend.
        PGProperty.PREPARE_THRESHOLD.set(properties, 0);
        target.get(Keyword.OPTIONS).ifPresent(options -> PGProperty.OPTIONS.set(properties, options));
        target.get(Keyword.KRBSRVNAME).ifPresent(name -> PGProperty.KERBEROS_SERVER_NAME.set(properties, name));
        String seconds =
                target.get(Keyword.CONNECT_TIMEOUT).orElse(CONNECT_SECONDS).strip();
        if (!seconds.matches("\\d{1,6}")) {
            throw new BadInputException("connect_timeout must be a whole number of seconds");
        }
        PGProperty.CONNECT_TIMEOUT.set(properties, seconds);
        PGProperty.LOGIN_TIMEOUT.set(properties, seconds);
        PGProperty.CHANNEL_BINDING.set(
                properties, target.choice(Keyword.CHANNEL_BINDING, "prefer", "disable", "require"));
        if (endpoint.isSocket()) {
            PGProperty.SOCKET_FACTORY.set(properties, "org.newsclub.net.unix.AFUNIXSocketFactory$FactoryArg");
            PGProperty.SOCKET_FACTORY_ARG.set(properties, endpoint.socketFile().toString());
            PGProperty.SSL_MODE.set(properties, "disable");
            PGProperty.GSS_ENC_MODE.set(properties, "disable");
        } else {
            PGProperty.TCP_KEEP_ALIVE.set(properties, true);
            PGProperty.GSS_ENC_MODE.set(
                    properties,
                    target.choice(Keyword.GSSENCMODE, "prefer", "disable", "require")
                            .replace("prefer", "allow"));
            addTls(target, properties);
        }
        return properties;
    }

    private static void addTls(Target target, Properties properties) {
        String mode =
                target.choice(Keyword.SSLMODE, "prefer", "disable", "allow", "require", "verify-ca", "verify-full");
        if (target.get(Keyword.SSLROOTCERT).filter("system"::equals).isPresent()) {
            mode = target.choice(Keyword.SSLMODE, "verify-full");
            PGProperty.SSL_FACTORY.set(properties, "org.postgresql.ssl.DefaultJavaSSLFactory");
        } else {
            Path roots = target.tlsFile(Keyword.SSLROOTCERT, "root.crt");
            PGProperty.SSL_ROOT_CERT.set(properties, roots.toString());
            // libpq checks the certificate whenever it has roots to check it against.
            mode = mode.equals("require") && Files.exists(roots) ? "verify-ca" : mode;
        }
        PGProperty.SSL_MODE.set(properties, mode);
        PGProperty.SSL_NEGOTIATION.set(properties, target.choice(Keyword.SSLNEGOTIATION, "postgres", "direct"));
        Path certificate = target.tlsFile(Keyword.SSLCERT, "postgresql.crt");
        boolean hasCertificate = Files.exists(certificate);
        PGProperty.SSL_CERT.set(properties, hasCertificate ? certificate.toString() : "");
        PGProperty.SSL_KEY.set(
                properties,
                hasCertificate
                        ? target.tlsFile(Keyword.SSLKEY, "postgresql.key").toString()
                        : "");
        target.get(Keyword.SSLPASSWORD).ifPresent(password -> PGProperty.SSL_PASSWORD.set(properties, password));
    }
}
