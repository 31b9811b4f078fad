package pgahead.postgres.client;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import org.postgresql.PGProperty;
import org.postgresql.ssl.NonValidatingFactory;
import org.postgresql.ssl.WrappedFactory;

/** TLS with the checks and keys that libpq would use. The driver makes one only once a server has agreed to TLS. */
public final class TlsSockets extends WrappedFactory {
    /** Each is a file or a directory of files. With no roots, the server's certificate is not checked. */
    static final String ROOTS = "pgahead.roots";

    static final String REVOCATION_FILE = "pgahead.crl";
    static final String REVOCATION_DIRECTORY = "pgahead.crldir";
    /** Separated by commas. */
    static final String PROTOCOLS = "pgahead.protocols";

    private final Properties properties;

    /** Called by the driver. */
    public TlsSockets(Properties properties) throws GeneralSecurityException {
        this.properties = properties;
        Optional<Path> roots = path(ROOTS);
        TrustManager trust = roots.isEmpty()
                ? new NonValidatingFactory.NonValidatingTM()
                : TrustedRoots.read(
                        roots.get(),
                        Stream.of(REVOCATION_FILE, REVOCATION_DIRECTORY)
                                .flatMap(name -> path(name).stream())
                                .toList());
        KeyManager[] keys = path(PGProperty.SSL_KEY.getName()).stream()
                .map(key -> ClientKey.read(
                        key,
                        path(PGProperty.SSL_CERT.getName()),
                        Optional.ofNullable(PGProperty.SSL_PASSWORD.getOrDefault(properties))))
                .toArray(KeyManager[]::new);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys, new TrustManager[] {trust}, null);
        factory = context.getSocketFactory();
    }

    @Override
    public Socket createSocket(Socket plain, String host, int port, boolean closePlain) throws IOException {
        SSLSocket socket = (SSLSocket) super.createSocket(plain, host, port, closePlain);
        socket.setEnabledProtocols(
                Objects.requireNonNull(properties.getProperty(PROTOCOLS)).split(",", -1));
        return new TlsSocket(socket, properties);
    }

    private Optional<Path> path(String property) {
        return Optional.ofNullable(properties.getProperty(property)).map(Path::of);
    }
}
